import base64
import io
import math
import secrets
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import diffusers
import torch
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from odel.errors import InvalidInput
from odel.serving.jobs import JobContext
from odel.wire.common import SEED_LIMIT, Notice
from odel.wire.imagegen import (
    LARGEST_SIDE,
    SMALLEST_SIDE,
    EditRequest,
    GeneratedImage,
    ImageProgress,
    ImageRequest,
    parse_size,
)
from odel_imagegen.previews import Previews
from odel_imagegen.settings import ImagegenSettings

_FEWEST_EDIT_STEPS = 4


class DiffusersPainter:
    def __init__(self, pipeline: Any, settings: ImagegenSettings) -> None:
        self._pipeline = pipeline
        self._settings = settings

    def paint(self, request: ImageRequest, job: JobContext[ImageProgress]) -> GeneratedImage:
        width, height = parse_size(request.size) if request.size else (None, None)
        steps = request.steps or self._settings.steps
        return self._run(self._pipeline, request, job, width=width, height=height, num_inference_steps=steps)

    def edit(self, request: EditRequest, original: Image.Image, job: JobContext[ImageProgress]) -> GeneratedImage:
        size = parse_size(request.size) if request.size else self._workable_size(original)
        steps = request.steps or self._settings.steps
        # diffusers runs only the last `strength` of the steps, which of an LCM's four could be none.
        steps = steps and max(steps, math.ceil(min(steps, _FEWEST_EDIT_STEPS) / request.strength))
        image = ImageOps.fit(original, size, Image.Resampling.LANCZOS)
        return self._run(self._editor, request, job, image=image, strength=request.strength, num_inference_steps=steps)

    @cached_property
    def _editor(self) -> Any:
        """It shares the pipeline's weights, which `from_pipe` would cast to float32 unless told their type."""
        pipelines: Any = diffusers.AutoPipelineForImage2Image
        editor = pipelines.from_pipe(self._pipeline, dtype=self._pipeline.dtype)
        editor.set_progress_bar_config(disable=True)
        return editor

    def _workable_size(self, original: Image.Image) -> tuple[int, int]:
        """The original's shape, with the area that the model was trained on."""
        side = self._pipeline.unet.config.sample_size * self._pipeline.vae_scale_factor
        scale = side / math.sqrt(original.width * original.height)
        width, height = (min(LARGEST_SIDE, max(SMALLEST_SIDE, 8 * round(n * scale / 8))) for n in original.size)
        return width, height

    def _run(
        self, pipeline: Any, request: ImageRequest, job: JobContext[ImageProgress], **options: Any
    ) -> GeneratedImage:
        seed = secrets.randbelow(SEED_LIMIT) if request.seed is None else request.seed
        options |= {"negative_prompt": request.negative_prompt, "guidance_scale": self._settings.guidance}
        notices: list[Notice] = []
        # A latent consistency model has only the 50 steps that it was distilled from.
        schedule = pipeline.scheduler.config
        most = schedule.get("original_inference_steps") or schedule.get("num_train_timesteps")
        if most and (options["num_inference_steps"] or 0) > most:
            options["num_inference_steps"] = most
            message = f"The picture model takes at most {most} steps, so it drew in that many."
            notices.append(Notice(code="steps_reduced", message=message))
        previews = Previews(pipeline) if request.stream and request.previews and self._settings.previews else None

        def after_step(pipeline: Any, step: int, _: object, tensors: dict[str, Any]) -> dict[str, Any]:
            job.raise_if_cancelled()
            done, steps = step + 1, pipeline.num_timesteps
            preview = previews.of(tensors["latents"]) if previews and done < steps else None
            job.emit(ImageProgress(step=done, steps=steps, preview=preview))
            return tensors

        output = pipeline(
            request.prompt,
            # Noise is drawn on the CPU, so a seed starts from the same noise on every device.
            generator=torch.Generator("cpu").manual_seed(seed),
            callback_on_step_end=after_step,
            **{name: value for name, value in options.items() if value is not None},
        )
        # The pipeline returns a black square in place of a picture that it flags.
        if any(getattr(output, "nsfw_content_detected", None) or []):
            raise InvalidInput(
                "The model's safety filter withheld the picture. Reword the prompt or try another seed.",
                code="image_filtered",
            )
        description = PngInfo()
        description.add_text("prompt", request.prompt)
        description.add_text("seed", str(seed))
        if request.negative_prompt:
            description.add_text("negative_prompt", request.negative_prompt)
        png = io.BytesIO()
        output.images[0].save(png, "PNG", pnginfo=description)
        notices += self._notices(request, guided=getattr(pipeline, "do_classifier_free_guidance", True))
        return GeneratedImage(b64_json=base64.b64encode(png.getvalue()).decode(), seed=seed, notices=notices)

    def _notices(self, request: ImageRequest, *, guided: bool) -> Iterator[Notice]:
        tokenizer = self._pipeline.tokenizer
        for name, text in [("prompt", request.prompt), ("negative prompt", request.negative_prompt or "")]:
            length, limit = len(tokenizer.encode(text, verbose=False)), tokenizer.model_max_length
            if length > limit:
                message = f"The picture model read only the first {limit} of the {name}'s {length} tokens."
                yield Notice(code="prompt_cut", message=message)
        if request.negative_prompt and not guided:
            message = "The negative prompt had no effect. It needs ODEL_IMAGEGEN_GUIDANCE above 1."
            yield Notice(code="parameter_ignored", message=message)
