"""What compressed weights cost in quality, and the limit that memory sets on their speed."""

import math
import re
import statistics
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import torch

from benchmarks.speed.llama_cpp import LlamaCpp
from benchmarks.speed.plain import Plain
from odel.settings import SharedSettings
from odel_llm.batching.network import Reading
from odel_llm.ov.blocks import Context
from odel_llm.ov.conversion import converted_model
from odel_llm.ov.int4 import in_four_bits
from odel_llm.ov.network import OpenVinoNetwork

_TOKENS_IN_A_PASS = 8
_CHUNKS, _CHUNK_TOKENS = 4, 512


def _in_int8(plain: Plain) -> Path:
    return converted_model(plain.model_name, plain.folder, SharedSettings().cache_dir, None, print)


def _in_int4(plain: Plain) -> Path:
    cache = SharedSettings().cache_dir
    return in_four_bits(plain.model_name, plain.folder, _in_int8(plain), plain.prompter, cache, print)


def beside_float32(plain: Plain, paragraphs: list[str]) -> str:
    request = plain.prompt("Write a paragraph for an encyclopedia.")
    texts = [(request + plain.tokens_of(text), len(request)) for text in paragraphs]
    exact = [score for tokens, start in texts for score in plain.log_probs(tokens, start)]
    full, own = _perplexity(exact), _perplexity(_log_probs(_in_int8(plain), texts))
    return f"Perplexity over {len(exact):,} tokens: float32 {full:.3f} and int8 {own:.3f} ({own / full - 1:+.2%})"


def beside_the_peer(plain: Plain, paragraphs: list[str], precisions: Iterable[str]) -> Iterator[str]:
    """On the very tokens that llama-perplexity scores: the second half of each chunk."""
    text = plain.cut("\n\n".join(paragraphs[:200]), (_CHUNKS + 1) * _CHUNK_TOKENS)
    texts = [(chunk, _CHUNK_TOKENS // 2 + 1) for chunk in plain.chunks(text, _CHUNK_TOKENS)[:_CHUNKS]]
    yield "Perplexity"
    for name, weights in (("OpenVINO int8", _in_int8), ("OpenVINO int4", _in_int4)):
        yield f"  {name:16}{_perplexity(_log_probs(weights(plain), texts)):.3f}"
    llama, options = LlamaCpp(), ["-c", str(_CHUNK_TOKENS), "--chunks", str(_CHUNKS), "--no-escape"]
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        print(text, file=file, flush=True)
        for name in precisions:
            model = llama.converted(plain.model_name, plain.folder, name)
            (found,) = re.findall(
                r"PPL = ([\d.]+)", llama.run("llama-perplexity", "-m", model, "-f", file.name, *options)
            )
            yield f"  {name:16}{float(found):.3f}"


def memory_speed() -> str:
    """Each pass reads all the weights once. The speed is that of reading a gigabyte on all cores."""
    block, rates = torch.ones(2**28), []
    for _ in range(5):
        began = time.perf_counter()
        block.sum()
        rates.append(block.nbytes / (time.perf_counter() - began))
    return f"{max(rates) / 1e9:.1f} GB/s"


def _perplexity(log_probs: list[float]) -> float:
    return math.exp(-statistics.fmean(log_probs))


def _log_probs(weights: Path, texts: list[tuple[list[int], int]]) -> list[float]:
    """From the network as the service opens it, 8-bit cache included, a few tokens in a pass as in a reply."""
    network, found = OpenVinoNetwork(weights, lambda _: 2048), []
    for tokens, start in texts:
        network.read([Reading(context := Context(), tokens[: start - 1])])
        for place in range(start, len(tokens), _TOKENS_IN_A_PASS):
            following = tokens[place : place + _TOKENS_IN_A_PASS]
            (logits,) = network.read([Reading(context, [tokens[place - 1], *following[:-1]], len(following))])
            found += torch.tensor(logits).log_softmax(-1)[range(len(following)), following].tolist()
        network.cache.release(context)
    return found
