"""One 512-pixel picture as the cpu profile draws it, beside diffusers' 50 guided float32 steps.

The model is Stable Diffusion 1.5 at full size with random weights, which take as long as real ones.
"""

import itertools
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import diffusers
import torch
import transformers
from diffusers.pipelines.stable_diffusion.safety_checker import StableDiffusionSafetyChecker

from odel.profiles import default_choices
from odel.serving.jobs import JobContext
from odel.wire.imagegen import ImageRequest
from odel_imagegen.loader import load
from odel_imagegen.settings import ImagegenSettings

_USUAL_STEPS, _TIMED_STEPS, _ROUNDS = 50, 3, 3
_DIFFUSERS: Any = diffusers
_TRANSFORMERS: Any = transformers


def random_model() -> Any:
    text = {"hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12}
    sight = {"hidden_size": 1024, "intermediate_size": 4096, "num_attention_heads": 16, "num_hidden_layers": 24}
    checker_config = _TRANSFORMERS.CLIPConfig(vision_config=sight | {"patch_size": 14}, projection_dim=768)
    checker = StableDiffusionSafetyChecker(checker_config)
    return _DIFFUSERS.StableDiffusionPipeline(
        vae=_DIFFUSERS.AutoencoderKL(
            down_block_types=["DownEncoderBlock2D"] * 4,
            up_block_types=["UpDecoderBlock2D"] * 4,
            block_out_channels=(128, 256, 512, 512),
            layers_per_block=2,
            sample_size=512,
        ),
        unet=_DIFFUSERS.UNet2DConditionModel(sample_size=64, cross_attention_dim=768),
        text_encoder=_TRANSFORMERS.CLIPTextModel(_TRANSFORMERS.CLIPTextConfig(**text)),
        tokenizer=_TRANSFORMERS.CLIPTokenizer({"<|startoftext|>": 0, "<|endoftext|>": 1}, [], model_max_length=77),
        scheduler=_DIFFUSERS.DDIMScheduler(steps_offset=1, clip_sample=False),
        safety_checker=checker,
        feature_extractor=_TRANSFORMERS.CLIPImageProcessor(),
    )


def usual_seconds(pipeline: Any) -> float:
    """A few steps are timed, and the rest are taken to last as long as the quickest."""
    ends: list[float] = []

    def after_step(*arguments: Any) -> Any:
        ends.append(time.perf_counter())
        return arguments[-1]

    pipeline.set_progress_bar_config(disable=True)
    began = time.perf_counter()
    pipeline("a fox", num_inference_steps=_TIMED_STEPS, callback_on_step_end=after_step)
    step = min(later - earlier for earlier, later in itertools.pairwise(ends))
    return time.perf_counter() - began + (_USUAL_STEPS - _TIMED_STEPS) * step


def main() -> None:
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        model, tiny = Path(folder, "model"), Path(folder, "tiny")
        (pipeline := random_model()).save_pretrained(model)
        _DIFFUSERS.AutoencoderTiny().save_pretrained(tiny)
        usual = usual_seconds(pipeline)
        del pipeline
        print(f"diffusers, {_USUAL_STEPS} guided steps: {usual:.0f} s")
        # The profile's LoRA is fused into the weights when they load, so it costs a picture nothing.
        own = {"model": str(model), "autoencoder": str(tiny), "variant": None, "lora": None, "device": "cpu"}
        painter = load(ImagegenSettings.model_validate(default_choices("cpu", "imagegen")[0] | own), print).backend
        for previews in (False, True):
            seconds = []
            for _ in range(_ROUNDS):
                began = time.perf_counter()
                painter.paint(ImageRequest(prompt="a fox", stream=True, previews=previews), JobContext())
                seconds.append(time.perf_counter() - began)
            median, spread = statistics.median(seconds), f"{min(seconds):.1f} to {max(seconds):.1f}"
            print(f"Odel, previews {previews}: {median:.1f} s ({spread}), {usual / median:.1f} times as fast")


if __name__ == "__main__":
    main()
