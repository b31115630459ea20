"""A converted model with a paged key-value cache: one pass reads new tokens of any number of texts."""

import itertools
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import openvino
from openvino._offline_transformations import paged_attention_transformation

from odel.memory import release_freed_memory, release_mapped_file
from odel_llm.batching.network import Reading
from odel_llm.ov.blocks import BLOCK_TOKENS, BlockTree, Context
from odel_llm.ov.graph import SCORED, attend_in_bfloat16, score_only_where_asked
from odel_llm.processor import has_bfloat16, has_vnni, is_x86
from odel_llm.saved_prefixes import SavedPrefixes

# So many inputs share a scale. Weights in smaller groups than the activations' would lose the quick kernels.
GROUP = 128
_CACHES = ("key_cache.", "value_cache.")
_LAYOUT = ("past_lens", "subsequence_begins", "block_indices", "block_indices_begins", "max_context_len")
# In float32 the products are of 8-bit integers, twice as fast as in the bfloat16 that some processors default to. And
# Gemma overflows float16, the default on ARM.
_PROPERTIES = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": GROUP}


class OpenVinoNetwork:
    def __init__(self, folder: Path, cache_tokens: Callable[[float], int]) -> None:
        """`cache_tokens` is told how many bytes a token takes."""
        core = openvino.Core()
        model = core.read_model(folder / "openvino_model.xml")
        self._adapt(model)
        # Capped on a CPU that has VNNI, OpenVINO would still ask for 8-bit products, and fail.
        properties = _PROPERTIES | ({} if has_vnni() or not is_x86() else {"DYNAMIC_QUANTIZATION_GROUP_SIZE": 0})
        compiled = core.compile_model(model, "CPU", properties)
        self.vocabulary_size: int = compiled.output(0).partial_shape[-1].get_length()
        self.cheap_tokens, self.token_cost = (16, 0.05) if has_vnni() else (4, 0.3)
        self._request = compiled.create_infer_request()
        ports = [port for port in compiled.inputs if any(name.startswith(_CACHES) for name in port.names)]
        for port in compiled.inputs:
            if port not in ports and not port.names & {"input_ids", "position_ids", SCORED, *_LAYOUT}:
                raise RuntimeError(f"it needs the input {port.any_name}")
        shapes = [[size.get_length() for size in list(port.partial_shape)[1:]] for port in ports]
        sizes = (math.prod(shape) * port.element_type.size for port, shape in zip(ports, shapes, strict=True))
        token_bytes = sum(sizes) / BLOCK_TOKENS
        self.cache = BlockTree(cache_tokens(token_bytes) // BLOCK_TOKENS, self._copy_block)
        self._pages = []
        for port, shape in zip(ports, shapes, strict=True):
            self._request.set_tensor(port, tensor := openvino.Tensor(port.element_type, [self.cache.capacity, *shape]))
            self._pages.append(tensor.data)
        layout = [openvino.get_version(), core.get_property("CPU", "FULL_DEVICE_NAME"), properties, shapes]
        self._saved = SavedPrefixes(folder / "prefixes", repr(layout))
        self.tokens_as_large_as_weights = (folder / "openvino_model.bin").stat().st_size / token_bytes
        # The first pass lays the weights out afresh for this processor, and from then on they are in memory twice.
        self.read([Reading(Context(), [0], scored=1)])
        self.forget()
        release_mapped_file(folder / "openvino_model.bin")
        release_freed_memory()

    def forget(self) -> None:
        self.cache = BlockTree(self.cache.capacity, self._copy_block)

    def read(self, readings: Sequence[Reading]) -> list[np.ndarray]:
        pasts = [len(reading.context) for reading in readings]
        for reading in readings:
            self.cache.extend(reading.context, reading.tokens)
        ends = list(itertools.accumulate(len(reading.tokens) for reading in readings))
        scored = [
            place for end, reading in zip(ends, readings, strict=True) for place in range(end - reading.scored, end)
        ]
        contexts = [reading.context for reading in readings]
        tokens = {
            "input_ids": [token for reading in readings for token in reading.tokens],
            "position_ids": [
                place for past, each in zip(pasts, contexts, strict=True) for place in range(past, len(each))
            ],
            SCORED: scored or [0],
        }
        layout = [
            pasts,
            [0, *ends],
            [block.index for context in contexts for block in context.blocks],
            [0, *itertools.accumulate(len(context.blocks) for context in contexts)],
            max(map(len, contexts)),
        ]
        inputs = {name: np.array(values, np.int64) for name, values in tokens.items()}
        inputs |= {name: np.array(values, np.int32) for name, values in zip(_LAYOUT, layout, strict=True)}
        logits = self._request.infer(inputs, share_inputs=True, share_outputs=True)[0].reshape(-1, self.vocabulary_size)
        return np.split(logits, np.cumsum([reading.scored for reading in readings]))[:-1]

    def save(self, context: Context, length: int) -> None:
        blocks = context.blocks[: length // BLOCK_TOKENS]
        tokens = [token for block in blocks for token in block.tokens]
        if tokens and not self._saved.has(tokens):
            self._saved.write(tokens, [pages[[block.index for block in blocks]] for pages in self._pages])

    def restore(self, tokens: list[int]) -> None:
        tokens = self._saved.longest_start(tokens)
        known_blocks = self.cache.known(tokens) // BLOCK_TOKENS
        if known_blocks * BLOCK_TOKENS < len(tokens) and (layers := self._saved.read(tokens)):
            self.cache.resume(context := Context(), tokens[: known_blocks * BLOCK_TOKENS])
            self.cache.extend(context, tokens[known_blocks * BLOCK_TOKENS :])
            for pages, saved in zip(self._pages, layers, strict=True):
                pages[[block.index for block in context.blocks[known_blocks:]]] = saved[known_blocks:]
            self.cache.release(context)

    def _adapt(self, model: openvino.Model) -> None:
        paged_attention_transformation(model)
        score_only_where_asked(model)
        if has_bfloat16():
            attend_in_bfloat16(model)

    def _copy_block(self, source: int, target: int) -> None:
        for pages in self._pages:
            pages[target] = pages[source]
