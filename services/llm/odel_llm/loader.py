"""Choosing the model and the engine."""

import importlib.util
from pathlib import Path

from transformers import AutoConfig, AutoTokenizer, GenerationConfig, PreTrainedTokenizerBase, TokenizersBackend

from odel.errors import BadSetting, Unavailable
from odel.models.choice import choose_model
from odel.models.devices import pick_device
from odel.models.progress import Report
from odel.serving.jobs import JobContext
from odel.serving.loading import Loaded
from odel.wire.llm import CompletionRequest, Message, ResponseFormat
from odel_llm.chat_model import ChatModel
from odel_llm.engine import OPENVINO_DEVICE, Engine
from odel_llm.ov.blocks import BLOCK_TOKENS
from odel_llm.ov.conversion import converted_model
from odel_llm.prompting import Prompter
from odel_llm.settings import LlmSettings

_UNGATED_GEMMA = "Or set ODEL_LLM_MODEL=google/gemma-4-E2B-it, which needs no token (10 GB)."
# OpenVINO's paged attention is one fused operation, with no place for a cap on the scores.
_UNCAPPED = (
    "OpenVINO leaves out this model's attention soft-capping, so replies may differ a little. "
    "ODEL_LLM_ENGINE=transformers keeps it, and is slower."
)


def load(requested: LlmSettings, report: Report) -> Loaded[ChatModel]:
    choice = choose_model(requested, report)
    settings, folder = choice.settings, choice.found[0]
    tokenizer = AutoTokenizer.from_pretrained(folder)
    if not isinstance(tokenizer, TokenizersBackend):
        raise Unavailable(f"{settings.model} has no tokenizer.json. Set ODEL_LLM_MODEL to a model that has one.")
    Prompter(tokenizer)  # Refuses a model without a chat template before minutes go into converting it.
    device = pick_device(settings.device)
    if device == "cpu":
        # Four-bit weights that a profile chose were meant for a GPU, and would rule out the fast engine here.
        settings = settings.model_copy(update={"quantization": requested.quantization})
    engine, engine_remark = _open_engine(settings, device, choice.found, tokenizer, report)
    config = AutoConfig.from_pretrained(folder).get_text_config()
    limits = [settings.context_length, getattr(config, "max_position_embeddings", settings.context_length)]
    if engine.device == OPENVINO_DEVICE:
        limits.append(settings.cache_tokens - 2 * BLOCK_TOKENS)
        engine_remark = _UNCAPPED if getattr(config, "attn_logit_softcapping", None) else None
    model = ChatModel(
        engine,
        tokenizer,
        context_length=min(limits),
        default_max_tokens=settings.default_max_tokens,
        stop_tokens=_configured_stop_tokens(folder),
    )
    report("warming up")
    _warm_up(model)
    # On a GPU, the profile has taken it already if it fits.
    suggests_gemma = choice.fallback_reason and "gemma" not in settings.model and not device.startswith("cuda")
    gemma_remark = _UNGATED_GEMMA if suggests_gemma else None
    detail = " ".join(filter(None, [choice.fallback_reason, gemma_remark, engine_remark]))
    return Loaded(model, settings.model, engine.device, detail or None, engine.close, model.prompter.family is not None)


def _open_engine(
    settings: LlmSettings, device: str, folders: list[Path], tokenizer: PreTrainedTokenizerBase, report: Report
) -> tuple[Engine, str | None]:
    """The engine and, if it is not the one that suits the device, why."""
    remark = None
    suits_openvino = device == "cpu" and settings.quantization == "none"
    if settings.engine == "openvino" or (settings.engine == "auto" and suits_openvino):
        try:
            return _open_openvino(settings, folders, tokenizer, report), None
        except Unavailable as error:
            if settings.engine == "openvino":
                raise
            remark = f"{error.message} The slower transformers engine runs instead."
    report(f"loading {settings.model}")
    # Its model classes take seconds to import, which the OpenVINO engine should not pay.
    from odel_llm.transformers_engine import TransformersEngine

    return TransformersEngine(folders[0], tokenizer, device, settings), remark


def _open_openvino(
    settings: LlmSettings, folders: list[Path], tokenizer: PreTrainedTokenizerBase, report: Report
) -> Engine:
    if importlib.util.find_spec("openvino") is None:
        raise Unavailable("OpenVINO is not installed on this platform.")
    from odel_llm.ov.engine import OpenVinoEngine

    if len(folders) > 1 and AutoTokenizer.from_pretrained(folders[1]).get_vocab() != tokenizer.get_vocab():
        raise BadSetting(f"{settings.draft} has another vocabulary than {settings.model}. Change ODEL_LLM_DRAFT.")
    converted = [
        converted_model(download.name, folder, settings.shared.cache_dir, settings.converter_dir, report)
        for download, folder in zip(settings.downloads(), folders, strict=True)
    ]
    report(f"loading {settings.model}")
    return OpenVinoEngine(converted[0], next(iter(converted[1:]), None), tokenizer, settings.cache_tokens)


def _configured_stop_tokens(folder: Path) -> list[int]:
    if not (folder / "generation_config.json").exists():
        return []
    tokens = GenerationConfig.from_pretrained(folder).eos_token_id
    return [tokens] if isinstance(tokens, int) else tokens or []


def _warm_up(model: ChatModel) -> None:
    """The first request prepares kernels and the grammar for plain JSON."""
    request = CompletionRequest(
        messages=[Message(role="user", content="Hello")],
        max_tokens=2,
        response_format=ResponseFormat(type="json_object"),
    )
    model.complete(model.prepare(request), request, JobContext())
