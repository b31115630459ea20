"""Opening a model in each of the runtimes. Each is imported only when it is wanted, since that takes seconds."""

import importlib.util
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from transformers import AutoConfig, AutoTokenizer, GenerationConfig, TokenizersBackend

from odel.errors import BadSetting, DiskFull, Unavailable
from odel.models.download import Download
from odel.models.hub import fetch_model
from odel.models.progress import Report
from odel_llm.batching.draft import Draft
from odel_llm.batching.engine import BatchingEngine, cause_of
from odel_llm.batching.translated_draft import TranslatedDraft
from odel_llm.engine import Engine
from odel_llm.llama.conversion import converted_file
from odel_llm.ov.blocks import BLOCK_TOKENS
from odel_llm.ov.conversion import converted_model
from odel_llm.processor import has_llama_cpp
from odel_llm.prompting import Prompter
from odel_llm.settings import LlmSettings

# OpenVINO's paged attention is one fused operation, with no place for a cap on the scores.
_UNCAPPED = (
    "OpenVINO leaves out this model's attention soft-capping, so replies may differ a little. "
    "ODEL_LLM_ENGINE=transformers keeps it, and is slower."
)


@dataclass(frozen=True)
class Opened:
    engine: Engine
    context_length: int
    stop_tokens: Sequence[int]
    remarks: Sequence[str] = ()


def in_transformers(
    settings: LlmSettings, folder: Path, tokenizer: TokenizersBackend, report: Report, device: str
) -> Opened:
    from odel_llm.transformers_engine import TransformersEngine

    report(f"loading {settings.model}")
    engine = TransformersEngine(folder, tokenizer, device, settings)
    return Opened(engine, _context_length(settings, folder), _stop_tokens(folder))


def in_openvino(settings: LlmSettings, folder: Path, tokenizer: TokenizersBackend, report: Report) -> Opened:
    """Four bits and a draft model only save time, so it runs without either if it must, and says so."""
    if importlib.util.find_spec("openvino") is None:
        raise Unavailable("OpenVINO is not installed on this platform.")
    from odel_llm.ov.int4 import in_four_bits
    from odel_llm.ov.network import OpenVinoNetwork

    cache, precision, open_draft, remarks = settings.shared.cache_dir, "int8", None, []
    weights = converted_model(settings.model, folder, cache, settings.converter_dir, report)
    try:
        if settings.quantization == "int4":
            weights = in_four_bits(settings.model, folder, weights, Prompter(tokenizer), cache, report)
            precision = "int4"
    except (Unavailable, DiskFull) as error:
        remarks.append(f"It runs more slowly, in eight bits. {error.message}")
    try:
        if settings.draft != "none":
            open_draft = _prepared_draft(settings, tokenizer, report)
    except (Unavailable, DiskFull) as error:
        remarks.append(f"It runs more slowly without its draft model. {error.message}")
    report(f"loading {settings.model}")
    try:
        # Much of opening a model takes one core alone.
        with ThreadPoolExecutor(1) as pool:
            opening = pool.submit(OpenVinoNetwork, weights, settings.tokens_to_cache)
            draft, context_length = open_draft() if open_draft else None, _context_length(settings, folder)
            network = opening.result()
    except RuntimeError as error:
        raise Unavailable(f"OpenVINO cannot load the model: {cause_of(error)}.") from error
    if getattr(AutoConfig.from_pretrained(folder).get_text_config(), "attn_logit_softcapping", None):
        remarks.append(_UNCAPPED)
    return Opened(
        BatchingEngine(f"cpu (OpenVINO {precision})", network, draft, tokenizer),
        min(context_length, (network.cache.capacity - 2) * BLOCK_TOKENS),
        _stop_tokens(folder),
        remarks,
    )


def in_llama_cpp(settings: LlmSettings, path: Path, tokenizer: TokenizersBackend, report: Report) -> Opened:
    """`path` is a GGUF file, or a checkpoint to make one from."""
    if not has_llama_cpp():
        raise Unavailable("llama.cpp is not installed. Install Odel's 'gguf' extra, which takes a C++ compiler.")
    from odel_llm.llama.network import LlamaNetwork

    logging.getLogger("llama-cpp-python").setLevel(logging.ERROR)
    cache, runtime = settings.shared.cache_dir, "llama.cpp"
    if not settings.is_gguf:
        precision = "Q4_K_M" if settings.quantization == "int4" else "Q8_0"
        path, runtime = converted_file(settings.model, path, precision, cache, report), f"llama.cpp {precision}"
    report(f"loading {settings.model}")
    try:
        network = LlamaNetwork(
            path, settings.tokens_to_cache, cache / "gguf-prefixes", may_use_gpu=settings.device != "cpu"
        )
    except RuntimeError as error:
        raise Unavailable(f"llama.cpp cannot load {path.name}: {error}.") from error
    return Opened(
        BatchingEngine(f"{'gpu' if network.on_gpu else 'cpu'} ({runtime})", network, None, tokenizer),
        min(settings.context_length, network.context_length, network.cache.capacity),
        network.stop_tokens,
    )


def _prepared_draft(settings: LlmSettings, tokenizer: TokenizersBackend, report: Report) -> Callable[[], Draft]:
    """What opens it, once it is downloaded and converted. It keeps eight bits, since fewer would spoil its guesses."""
    from odel_llm.ov.network import OpenVinoNetwork

    folder = fetch_model(Download(settings.draft), report)
    converted = converted_model(settings.draft, folder, settings.shared.cache_dir, settings.converter_dir, report)

    def open_draft() -> Draft:
        # It is used for one or two replies at a time, so one context is room enough.
        network = OpenVinoNetwork(converted, lambda _: settings.context_length + 2 * BLOCK_TOKENS)
        own = AutoTokenizer.from_pretrained(folder)
        if own.get_vocab() == tokenizer.get_vocab():
            return Draft(network)
        if not (isinstance(own, TokenizersBackend) and own.chat_template):
            raise BadSetting(f"{settings.draft} needs a tokenizer.json and a chat template. Change ODEL_LLM_DRAFT.")
        return TranslatedDraft(network, own, tokenizer)

    return open_draft


def _context_length(settings: LlmSettings, folder: Path) -> int:
    config = AutoConfig.from_pretrained(folder).get_text_config()
    return min(settings.context_length, getattr(config, "max_position_embeddings", settings.context_length))


def _stop_tokens(folder: Path) -> list[int]:
    if not (folder / "generation_config.json").exists():
        return []
    tokens = GenerationConfig.from_pretrained(folder).eos_token_id
    return [tokens] if isinstance(tokens, int) else tokens or []
