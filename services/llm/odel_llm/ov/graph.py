"""Changes to a converted model's graph, made as it is opened."""

import numpy as np
import openvino
from openvino import opset13

SCORED = "scored_positions"


def last_product(model: openvino.Model) -> openvino.Node:
    node: openvino.Node = model.get_results()[0]
    while node.get_type_name() != "MatMul":
        node = node.input_value(0).get_node()
    return node


def score_only_where_asked(model: openvino.Model) -> None:
    """The last product, with the whole vocabulary, is wasted on a prompt: a fifth of the work in Gemma."""
    head = last_product(model)
    positions = opset13.parameter([-1], np.int64, name=SCORED)
    positions.output(0).set_names({SCORED})
    head.input(0).replace_source_output(opset13.gather(head.input_value(0), positions, 0).output(0))
    model.add_parameters([positions])
    model.validate_nodes_and_infer_types()


def attend_in_bfloat16(model: openvino.Model) -> None:
    """Where the CPU has such products, attention behind a long prompt takes a third less time."""
    for node in model.get_ops():
        if node.get_type_name() == "PagedAttentionExtension":
            readers = list(node.output(0).get_target_inputs())
            # Queries, keys and values.
            for port in node.inputs()[:3]:
                port.replace_source_output(opset13.convert(port.get_source_output(), openvino.Type.bf16).output(0))
            widened = opset13.convert(node.output(0), np.float32)
            for reader in readers:
                reader.replace_source_output(widened.output(0))
    model.validate_nodes_and_infer_types()
