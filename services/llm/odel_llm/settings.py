import importlib.util
from typing import Literal

from pydantic import Field
from pydantic_settings import SettingsConfigDict

from odel.models.download import Download
from odel.models.progress import Report
from odel.settings import Folder, ServiceSettings


class LlmSettings(ServiceSettings):
    model_config = SettingsConfigDict(env_prefix="ODEL_LLM_")
    service = "llm"

    engine: Literal["auto", "openvino", "transformers"] = "auto"
    quantization: Literal["none", "nf4"] = "none"
    """For the transformers engine; OpenVINO always runs int8."""
    draft: str = "none"
    """A far smaller model with the same vocabulary, whose guesses speed up the OpenVINO engine."""
    context_length: int = Field(8192, ge=128)
    """An upper limit; the model's own may be lower."""
    cache_tokens: int = Field(16384, ge=256)
    """The key-value cache, shared by running requests and remembered prefixes."""
    max_streams: int = Field(8, ge=1)
    default_max_tokens: int = Field(1024, ge=1)
    converter_dir: Folder | None = None
    """Where the OpenVINO converter's libraries are kept, if not in the cache folder."""

    def downloads(self) -> list[Download]:
        drafts = self.draft != "none" and self.engine != "transformers"
        return [*super().downloads(), *([Download(self.draft)] if drafts else [])]

    def install_tools(self, report: Report) -> None:
        if self.engine != "transformers" and importlib.util.find_spec("openvino"):
            from odel_llm.ov.conversion import install_converter

            install_converter(self.converter_dir or self.shared.cache_dir, report)
