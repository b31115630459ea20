"""A GGUF file in llama.cpp: one pass reads new tokens of any number of texts."""

import ctypes
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import llama_cpp
import numpy as np
import psutil

from odel_llm.batching.network import Reading
from odel_llm.llama.sequences import Context, Sequences
from odel_llm.saved_prefixes import SavedPrefixes

_SEQUENCES = 64
_MOST_TOKENS_IN_A_PASS = 512
_NO_ROOM = 1
_ALL_LAYERS = -1
_BYTES = ctypes.POINTER(ctypes.c_uint8)
# Keys and values, each of 16 bits.
_BYTES_OF_A_DIMENSION = 4


class LlamaNetwork:
    # Unlike OpenVINO, it reads the cache as it lies, whether for one token or for several.
    tokens_as_large_as_weights = math.inf

    def __init__(self, file: Path, cache_tokens: Callable[[float], int], prefixes: Path, *, may_use_gpu: bool) -> None:
        """`cache_tokens` is told how many bytes a token takes."""
        llama_cpp.llama_backend_init()
        self.on_gpu = may_use_gpu and bool(llama_cpp.llama_supports_gpu_offload())
        self.cheap_tokens, self.token_cost = (16, 0.05) if self.on_gpu else (4, 0.55)
        loading = llama_cpp.llama_model_default_params()
        loading.n_gpu_layers = _ALL_LAYERS if self.on_gpu else 0
        model = llama_cpp.llama_model_load_from_file(bytes(file), loading)
        if not model:
            raise RuntimeError("the file is damaged, or of an architecture that this llama.cpp does not know")
        if llama_cpp.llama_model_is_recurrent(model) or llama_cpp.llama_model_is_hybrid(model):
            raise RuntimeError("it has recurrent layers. Run it in llama-server, and set ODEL_LLM_URL")
        vocabulary = llama_cpp.llama_model_get_vocab(model)
        self.vocabulary_size: int = llama_cpp.llama_vocab_n_tokens(vocabulary)
        self.stop_tokens = [
            token for token in range(self.vocabulary_size) if llama_cpp.llama_vocab_is_eog(vocabulary, token)
        ]
        self.context_length: int = llama_cpp.llama_model_n_ctx_train(model)
        shared_heads = llama_cpp.llama_model_n_head(model) / llama_cpp.llama_model_n_head_kv(model)
        dimensions = llama_cpp.llama_model_n_layer(model) * llama_cpp.llama_model_n_embd(model) / shared_heads

        running = llama_cpp.llama_context_default_params()
        running.n_ctx, running.n_seq_max = cache_tokens(dimensions * _BYTES_OF_A_DIMENSION), _SEQUENCES
        running.n_batch = running.n_ubatch = _MOST_TOKENS_IN_A_PASS
        running.n_threads = running.n_threads_batch = psutil.cpu_count(logical=False) or 1
        # With these, texts share their common start, and a model with a sliding window can go back to any token.
        running.kv_unified = running.swa_full = True
        self._runtime = llama_cpp.llama_init_from_model(model, running)
        if not self._runtime:
            raise RuntimeError("there is no memory for its cache. Lower ODEL_LLM_CACHE_TOKENS")
        self._memory = llama_cpp.llama_get_memory(self._runtime)
        self._batch = llama_cpp.llama_batch_init(_MOST_TOKENS_IN_A_PASS, 0, 1)
        self.cache = Sequences(running.n_ctx, _SEQUENCES, self)
        layout = [llama_cpp.__version__, self.on_gpu, str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns]
        self._saved = SavedPrefixes(prefixes, repr(layout))

    def read(self, readings: Sequence[Reading]) -> list[np.ndarray]:
        batch, rows = self._batch, []
        if sum(len(reading.tokens) for reading in readings) > _MOST_TOKENS_IN_A_PASS:
            raise RuntimeError(f"a pass holds at most {_MOST_TOKENS_IN_A_PASS} tokens")
        batch.n_tokens = 0
        for reading in readings:
            past, sequence = len(reading.context), self.cache.extend(reading.context, reading.tokens)
            end = batch.n_tokens + len(reading.tokens)
            rows.append(scored := range(end - reading.scored, end))
            for position, token in enumerate(reading.tokens, past):
                row = batch.n_tokens
                batch.token[row], batch.pos[row], batch.logits[row] = token, position, row in scored
                batch.n_seq_id[row], batch.seq_id[row][0] = 1, sequence
                batch.n_tokens += 1
        while status := llama_cpp.llama_decode(self._runtime, batch):
            if status != _NO_ROOM or not self.cache.evict():
                raise RuntimeError(f"llama.cpp ended a pass with status {status}")
        return [np.array([self._logits(row) for row in scored]) for scored in rows]

    def forget(self) -> None:
        llama_cpp.llama_memory_clear(self._memory, False)
        self.cache = Sequences(self.cache.capacity, _SEQUENCES, self)

    def share(self, source: int, target: int, length: int) -> None:
        llama_cpp.llama_memory_seq_cp(self._memory, source, target, 0, length)

    def remove(self, sequence: int, start: int) -> None:
        llama_cpp.llama_memory_seq_rm(self._memory, sequence, start, -1)

    def save(self, context: Context, length: int) -> None:
        """llama.cpp writes a sequence whole, so the start is first shared with one of its own."""
        if not self._saved.has(tokens := context.tokens[:length]):
            self.cache.resume(start := Context(), tokens)
            state = np.empty(llama_cpp.llama_state_seq_get_size(self._runtime, start.sequence), np.uint8)
            llama_cpp.llama_state_seq_get_data(self._runtime, state.ctypes.data_as(_BYTES), len(state), start.sequence)
            self.cache.release(start)
            self._saved.write(tokens, [state])

    def restore(self, tokens: list[int]) -> None:
        tokens = self._saved.longest_start(tokens)
        if self.cache.known(tokens) < len(tokens) and (saved := self._saved.read(tokens)):
            sequence, state = self.cache.extend(start := Context(), tokens), saved[0].ctypes.data_as(_BYTES)
            while not llama_cpp.llama_state_seq_set_data(self._runtime, state, len(saved[0]), sequence):
                if not self.cache.evict():
                    self.cache.cut(start, 0)
                    break
            self.cache.release(start)

    def _logits(self, row: int) -> np.ndarray:
        return np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(self._runtime, row), (self.vocabulary_size,))
