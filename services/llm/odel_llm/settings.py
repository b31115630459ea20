import importlib.util
from typing import Literal

from pydantic import Field
from pydantic_settings import SettingsConfigDict

from odel.memory import usable_memory
from odel.models.download import Download
from odel.models.progress import Report
from odel.settings import Folder, ServiceSettings
from odel_llm.processor import suits_llama_cpp

# Of the machine's memory. The other services' models need their room too.
_CACHE_SHARE = 1 / 25
# The cache is handed out in blocks, and a text may need part of one at each end.
_SPARE_TOKENS = 128


class LlmSettings(ServiceSettings):
    model_config = SettingsConfigDict(env_prefix="ODEL_LLM_")
    service = "llm"

    engine: Literal["auto", "openvino", "llama.cpp", "transformers"] = "auto"
    quantization: Literal["none", "nf4", "int4"] = "none"
    """nf4 is for the transformers engine. int4 is for the other two, which otherwise run eight bits."""
    draft: str = "none"
    """A far smaller model whose guesses speed up the OpenVINO engine."""
    context_length: int = Field(8192, ge=128)
    """An upper limit; the model's own may be lower."""
    cache_tokens: int | None = Field(None, ge=256)
    """The key-value cache, shared by running requests and remembered prefixes. None: as suits the memory."""
    max_streams: int = Field(8, ge=1)
    default_max_tokens: int = Field(1024, ge=1)
    converter_dir: Folder | None = None
    """Where the OpenVINO converter's libraries are kept, if not in the cache folder."""

    @property
    def is_gguf(self) -> bool:
        return self.model.lower().endswith(".gguf")

    @property
    def _may_use_openvino(self) -> bool:
        return self.engine in ("auto", "openvino") and not self.is_gguf

    def tokens_to_cache(self, token_bytes: float) -> int:
        """Enough for one whole context, and no more than every stream could fill."""
        affordable = int(_CACHE_SHARE * usable_memory() / token_bytes)
        least = self.context_length + _SPARE_TOKENS
        return self.cache_tokens or max(least, min(affordable, self.max_streams * self.context_length))

    def downloads(self) -> list[Download]:
        return [Download(self.model, files=())] if self.is_gguf else super().downloads()

    def optional_downloads(self) -> list[Download]:
        return [Download(self.draft)] if self.draft != "none" and self._may_use_openvino else []

    def install_tools(self, report: Report) -> None:
        uses_llama_cpp = self.engine == "llama.cpp" or (self.engine == "auto" and suits_llama_cpp())
        if uses_llama_cpp and not self.is_gguf:
            from odel_llm.llama.conversion import llama_cpp_source

            llama_cpp_source(self.shared.cache_dir, report)
        if self._may_use_openvino and importlib.util.find_spec("openvino"):
            from odel_llm.ov.conversion import install_converter

            install_converter(self.converter_dir or self.shared.cache_dir, report)
