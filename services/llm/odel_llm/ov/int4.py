"""From a converted model's 8-bit weights to calibrated 4-bit ones. Each pass then has about half as much to read."""

import gc
import math
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import openvino
import psutil
from openvino import opset13
from threadpoolctl import threadpool_limits

from odel.errors import Unavailable
from odel.memory import release_freed_memory
from odel.models.derived import convert_once
from odel.models.progress import Report
from odel_llm.batching.engine import cause_of
from odel_llm.ov.calibration import record_inputs
from odel_llm.ov.gptq import Rounded, rounded
from odel_llm.ov.graph import last_product
from odel_llm.ov.network import GROUP
from odel_llm.prompting import Prompter

# Each takes up to a gigabyte.
_MOST_WORKERS = 4
# Of the largest layer's size.
_SMALL = 1 / 8


def in_four_bits(name: str, checkpoint: Path, in_int8: Path, prompter: Prompter, cache: Path, report: Report) -> Path:
    compress = partial(_compress, in_int8, prompter=prompter, report=report)
    try:
        return convert_once(name, checkpoint, cache / "openvino-int4", compress)
    except (RuntimeError, np.linalg.LinAlgError) as error:
        raise Unavailable(f"Its weights could not be rounded to four bits: {cause_of(error)}.") from error


def _compress(source: Path, target: Path, prompter: Prompter, report: Report) -> None:
    model = openvino.Core().read_model(source / "openvino_model.xml")
    target.mkdir()
    fed_alike = _layers_by_input(model)
    workers = min(_MOST_WORKERS, psutil.cpu_count(logical=False) or 1)
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        files = {layers[0].get_friendly_name(): Path(scratch, str(number)) for number, layers in enumerate(fed_alike)}
        record_inputs(source, prompter, files, report)
        # The network that has just run holds gigabytes, in a reference cycle.
        gc.collect()
        release_freed_memory()
        with threadpool_limits(1), ThreadPoolExecutor(workers) as pool:
            weights = [[_stored_weights(layer) for layer in layers] for layers in fed_alike]
            for number, result in enumerate(pool.map(_rounded_together, weights, files.values())):
                report(f"rounding the weights to four bits, once ({number / len(files):.0%})")
                _replace_weights(fed_alike[number], result)
    openvino.save_model(model, target / "openvino_model.xml", compress_to_fp16=False)


def _layers_by_input(model: openvino.Model) -> list[list[openvino.Node]]:
    """The last layer and the small ones, which make keys and values, suffer most from fewer bits. They keep eight."""
    found, last = defaultdict(list), last_product(model).get_name()
    products = [node for node in model.get_ordered_ops() if node.get_type_name() == "MatMul"]
    layers = [node for node in products if node.get_name() != last and _stored_weights(node)]
    sizes = [math.prod(layer.input_value(1).shape) for layer in layers]
    for layer, size in zip(layers, sizes, strict=True):
        if size > _SMALL * max(sizes) and layer.input_value(1).shape[1] % GROUP == 0:
            found[layer.input_value(0).get_node().get_name(), layer.input_value(0).get_index()].append(layer)
    return list(found.values())


def _stored_weights(layer: openvino.Node) -> list[np.ndarray]:
    """Codes, zero points and scales. Nothing, unless the product is with weights in the converter's 8-bit form."""

    def constants(node: openvino.Node) -> list[np.ndarray]:
        if node.get_type_name() == "Constant":
            return [node.data]
        if node.get_type_name() not in ("Convert", "Subtract", "Multiply"):
            raise LookupError
        return [array for value in node.input_values() for array in constants(value.get_node())]

    try:
        found = constants(layer.input_value(1).get_node())
    except LookupError:
        return []
    return found if len(found) == 3 and found[0].ndim == 2 and layer.get_attributes()["transpose_b"] else []


def _rounded_together(stored: list[list[np.ndarray]], file: Path) -> Rounded:
    weights = np.vstack([(codes.astype(np.float32) - zeros) * scales for codes, zeros, scales in stored])
    inputs = np.fromfile(file, np.float16).reshape(-1, weights.shape[1]).astype(np.float32)
    file.unlink()
    return rounded(weights, inputs, GROUP)


def _replace_weights(layers: list[openvino.Node], weights: Rounded) -> None:
    start = 0
    for layer in layers:
        shape = list(layer.input_value(1).shape)
        rows = slice(start, start := start + shape[0])
        codes = openvino.Tensor(openvino.Type.i4, weights.codes[rows].shape)
        nibbles = weights.codes[rows].reshape(-1).view(np.uint8) & 15
        codes.data.view(np.uint8)[:] = nibbles[::2] | nibbles[1::2] << 4
        values = opset13.convert(opset13.constant(codes), np.float16)
        values = opset13.multiply(values, opset13.constant(weights.scales[rows].astype(np.float16)))
        values = opset13.convert(opset13.reshape(values, np.array(shape), special_zero=False), np.float32)
        layer.input(1).replace_source_output(values.output(0))
