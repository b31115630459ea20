"""Which engine suits this machine. docs/performance.md has the figures behind the choice."""

from typing import Literal

from odel.errors import BadSetting
from odel_llm.processor import suits_llama_cpp
from odel_llm.settings import LlmSettings

EngineName = Literal["openvino", "llama.cpp", "transformers"]


def engines_to_try(settings: LlmSettings, device: str) -> list[EngineName]:
    """The best first."""
    if settings.is_gguf:
        if settings.engine not in ("auto", "llama.cpp") or settings.quantization != "none":
            raise BadSetting(
                "A GGUF file runs as it is, in llama.cpp. Unset ODEL_LLM_ENGINE and ODEL_LLM_QUANTIZATION."
            )
        return ["llama.cpp"]
    if settings.quantization == "int4" and settings.engine == "transformers":
        raise BadSetting("int4 is for OpenVINO and llama.cpp. With transformers, set ODEL_LLM_QUANTIZATION=nf4.")
    if settings.engine != "auto":
        return [settings.engine]
    quick: list[EngineName] = ["llama.cpp"] if suits_llama_cpp() else []
    if settings.quantization == "int4":
        return [*quick, "openvino"]
    if settings.quantization == "nf4" or device not in ("cpu", "mps"):
        return ["transformers"]
    return [*quick, "openvino", "transformers"] if device == "cpu" else [*quick, "transformers"]
