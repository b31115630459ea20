"""Choosing the model and the engine."""

import struct
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from transformers import AutoTokenizer, TokenizersBackend

from odel.errors import Unavailable, first_line
from odel.models.choice import choose_model
from odel.models.devices import pick_device
from odel.models.progress import Report
from odel.serving.jobs import JobContext
from odel.serving.loading import Loaded
from odel.wire.llm import CompletionRequest, Message, ResponseFormat
from odel_llm import runtimes
from odel_llm.chat_model import ChatModel
from odel_llm.engine_choice import EngineName, engines_to_try
from odel_llm.prompting import Prompter
from odel_llm.settings import LlmSettings

_UNGATED_GEMMA = "Or set ODEL_LLM_MODEL=google/gemma-4-E2B-it, which needs no token (10 GB)."


def load(requested: LlmSettings, report: Report) -> Loaded[ChatModel]:
    choice = choose_model(requested, report)
    settings = choice.settings
    tokenizer = _tokenizer(settings, choice.found[0])
    Prompter(tokenizer)  # Refuses a model without a chat template before minutes go into converting it.
    device = pick_device(settings.device)
    if device == "cpu" or settings.is_gguf:
        # A profile's nf4 is meant for transformers on a GPU.
        settings = settings.model_copy(update={"quantization": requested.quantization})
    engine_name, opened = _open(settings, device, choice.found[0], tokenizer, report)
    model = ChatModel(
        opened.engine,
        tokenizer,
        context_length=opened.context_length,
        default_max_tokens=settings.default_max_tokens,
        stop_tokens=opened.stop_tokens,
    )
    report("warming up")
    _warm_up(model)
    # On a GPU, the profile has taken it already if it fits.
    suggests_gemma = choice.fallback_reason and "gemma" not in settings.model and not device.startswith("cuda")
    gemma_remark = _UNGATED_GEMMA if suggests_gemma else None
    wastes_draft = requested.draft != "none" and engine_name != "openvino"
    draft_remark = f"The {engine_name} engine does not use ODEL_LLM_DRAFT." if wastes_draft else None
    detail = " ".join(filter(None, [choice.fallback_reason, gemma_remark, *opened.remarks, draft_remark]))
    engine, has_tool_format = opened.engine, model.prompter.family is not None
    return Loaded(model, settings.model, engine.device, detail or None, engine.close, has_tool_format)


def _tokenizer(settings: LlmSettings, path: Path) -> TokenizersBackend:
    if settings.is_gguf:
        try:
            tokenizer = TokenizersBackend.from_pretrained(path.parent, gguf_file=path.name)
        except (ValueError, KeyError, IndexError, struct.error) as error:
            raise Unavailable(f"{path.name} is no whole GGUF file of a chat model ({first_line(error)}).") from error
    else:
        tokenizer = AutoTokenizer.from_pretrained(path)
    if not isinstance(tokenizer, TokenizersBackend):
        raise Unavailable(f"{settings.model} has no tokenizer.json. Set ODEL_LLM_MODEL to a model that has one.")
    return tokenizer


def _open(
    settings: LlmSettings, device: str, path: Path, tokenizer: TokenizersBackend, report: Report
) -> tuple[EngineName, runtimes.Opened]:
    """With the best engine that works."""
    openers: dict[EngineName, Callable[..., runtimes.Opened]] = {
        "llama.cpp": runtimes.in_llama_cpp,
        "openvino": runtimes.in_openvino,
        "transformers": partial(runtimes.in_transformers, device=device),
    }
    engines, failures = engines_to_try(settings, device), []
    while True:
        engine = engines.pop(0)
        try:
            opened = openers[engine](settings, path, tokenizer, report)
        except Unavailable as error:
            if not engines:
                raise
            failures.append(f"{error.message} The slower {engines[0]} engine runs instead.")
        else:
            return engine, replace(opened, remarks=[*failures, *opened.remarks])


def _warm_up(model: ChatModel) -> None:
    """The first request prepares kernels and the grammar for plain JSON."""
    request = CompletionRequest(
        # Without a system message, a template may add a long one of its own.
        messages=[Message(role="system", content="Be brief."), Message(role="user", content="Hello")],
        max_tokens=2,
        response_format=ResponseFormat(type="json_object"),
    )
    model.complete(model.prepare(request), request, JobContext())
