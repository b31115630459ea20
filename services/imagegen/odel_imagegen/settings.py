from typing import Literal

from pydantic import Field
from pydantic_settings import SettingsConfigDict

from odel.models.download import Download
from odel.settings import MediaSettings

LORA_FILE = "pytorch_lora_weights.safetensors"
_DESCRIPTIONS = ["*.json", "*/*.txt"]


class ImagegenSettings(MediaSettings):
    """`model` may also be one .safetensors file. Whatever is unset is left to the checkpoint and to diffusers."""

    model_config = SettingsConfigDict(env_prefix="ODEL_IMAGEGEN_")
    service = "imagegen"

    base_model: str = "stable-diffusion-v1-5/stable-diffusion-v1-5"
    """A single file holds only weights. This gives it its architecture, its tokenizer and its safety checker."""
    variant: str | None = None
    lora: str | None = None
    autoencoder: str = "own"
    """Or a tiny one to take its place. On a CPU, the model's own takes as long as three steps."""
    scheduler: Literal["dpm", "lcm"] | None = None
    steps: int | None = Field(None, ge=1)
    guidance: float | None = Field(None, ge=0)
    safety_checker: bool = True
    """Use the model's own, if it has one."""
    previews: bool = True

    @property
    def single_file(self) -> bool:
        return _is_weights_file(self.model)

    def downloads(self) -> list[Download]:
        return list(self.parts().values())

    def parts(self) -> dict[str, Download]:
        if self.single_file:
            checker = self._weights("safety_checker") if self.safety_checker else []
            parts = {"model": Download(self.model, []), "base": Download(self.base_model, _DESCRIPTIONS + checker)}
        else:
            parts = {"model": Download(self.model, _DESCRIPTIONS + self._weights("*"), self.revision)}
        if self.lora:
            parts["lora"] = Download(self.lora, [] if _is_weights_file(self.lora) else [LORA_FILE])
        if self.autoencoder != "own":
            parts["autoencoder"] = Download(self.autoencoder, ["config.json", "diffusion_pytorch_model.safetensors"])
        return parts

    def _weights(self, folder: str) -> list[str]:
        variant = f".{self.variant}" if self.variant else ""
        return [f"{folder}/*model{variant}.safetensors", f"{folder}/*model{variant}-0*.safetensors"]


def _is_weights_file(name: str) -> bool:
    return name.lower().endswith(".safetensors")
