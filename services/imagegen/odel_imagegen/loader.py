"""Putting a diffusers pipeline together from the settings."""

from pathlib import Path
from typing import Any

import diffusers
import torch

from odel.models.choice import choose_model
from odel.models.devices import pick_device
from odel.models.progress import Report
from odel.serving.loading import Loaded
from odel_imagegen.diffusers_painter import DiffusersPainter
from odel_imagegen.settings import LORA_FILE, ImagegenSettings

_SCHEDULERS = {"dpm": "DPMSolverMultistepScheduler", "lcm": "LCMScheduler"}
_PIPELINES: Any = diffusers.DiffusionPipeline


def load(requested: ImagegenSettings, report: Report) -> Loaded[DiffusersPainter]:
    choice = choose_model(requested, report)
    settings = choice.settings
    paths = dict(zip(settings.parts(), choice.found, strict=True))
    device = pick_device(settings.device)
    report(f"loading {settings.model}")
    dtype = torch.float16 if device.startswith("cuda") else torch.float32
    parts: dict[str, Any] = {}
    if "autoencoder" in paths:
        tiny: Any = diffusers.AutoencoderTiny
        parts["vae"] = tiny.from_pretrained(paths["autoencoder"], dtype=dtype)
    if settings.single_file:
        pipeline = _from_single_file(paths["model"], paths["base"], settings, dtype, parts)
    else:
        if _has_checker(paths["model"]) and not settings.safety_checker:
            parts["safety_checker"] = None
        pipeline = _PIPELINES.from_pretrained(paths["model"], variant=settings.variant, dtype=dtype, **parts)
    if settings.scheduler:
        scheduler = getattr(diffusers, _SCHEDULERS[settings.scheduler])
        pipeline.scheduler = scheduler.from_config(pipeline.scheduler.config)
    if settings.lora:
        lora = paths["lora"] if paths["lora"].is_file() else paths["lora"] / LORA_FILE
        pipeline.load_lora_weights(lora.parent, weight_name=lora.name)
        pipeline.fuse_lora()
        pipeline.unload_lora_weights()
    pipeline.to(device).set_progress_bar_config(disable=True)
    return Loaded(DiffusersPainter(pipeline, settings), settings.model, device, choice.fallback_reason)


def _from_single_file(
    file: Path, base: Path, settings: ImagegenSettings, dtype: torch.dtype, parts: dict[str, Any]
) -> Any:
    from diffusers.pipelines.stable_diffusion.safety_checker import StableDiffusionSafetyChecker

    # `from_single_file` would leave the checker out without a word.
    if settings.safety_checker and _has_checker(base):
        checkers: Any = StableDiffusionSafetyChecker
        parts["safety_checker"] = checkers.from_pretrained(
            base / "safety_checker", variant=settings.variant, dtype=dtype
        )
    pipelines = getattr(diffusers, _PIPELINES.load_config(base)["_class_name"])
    return pipelines.from_single_file(str(file), config=str(base), local_files_only=True, dtype=dtype, **parts)


def _has_checker(folder: Path) -> bool:
    return any(_PIPELINES.load_config(folder).get("safety_checker", []))
