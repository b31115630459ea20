import re
import secrets
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor, TextStreamer

from odel.errors import InvalidInput, TooLarge, first_line
from odel.models.choice import choose_model
from odel.models.devices import cpu_has, loading_options, pick_device
from odel.models.progress import Report
from odel.serving.completions import Generated
from odel.serving.jobs import JobContext
from odel.serving.loading import Loaded
from odel.wire.common import SEED_LIMIT
from odel.wire.llm import CompletionRequest, Message, TextPart, Usage
from odel_vision.paligemma import tasks_for
from odel_vision.settings import VisionSettings


def load(requested: VisionSettings, report: Report) -> Loaded["TransformersViewer"]:
    choice = choose_model(requested, report)
    device = pick_device(choice.settings.device)
    report(f"loading {choice.settings.model}")
    viewer = TransformersViewer(choice.found[0], choice.settings, device)
    return Loaded(viewer, choice.settings.model, device, choice.fallback_reason)


def _suits_bfloat16(folder: Path) -> bool:
    """Weights that are stored so then take half the memory. A CPU without such products would be far slower."""
    return AutoConfig.from_pretrained(folder).dtype == torch.bfloat16 and cpu_has("avx512_bf16")


class TransformersViewer:
    def __init__(self, folder: Path, settings: VisionSettings, device: str) -> None:
        self._processor: Any = AutoProcessor.from_pretrained(folder)  # type: ignore[no-untyped-call]
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            self._processor.image_processor.do_image_splitting = settings.tiles
        options = loading_options(device, settings.quantization)
        if device == "cpu" and _suits_bfloat16(folder):
            options["dtype"] = torch.bfloat16
        self._model: Any = AutoModelForImageTextToText.from_pretrained(folder, **options)
        self._context_length: int = self._model.config.get_text_config().max_position_embeddings
        self._default_max_tokens = settings.default_max_tokens
        added = [token for token in self._processor.tokenizer.get_added_vocab() if len(token.strip()) > 2]
        self._control_tokens = re.compile("|".join(map(re.escape, added)))
        self._encoding = threading.Lock()

    def prepare(
        self, request: CompletionRequest, pictures: list[Image.Image]
    ) -> Callable[[JobContext[str]], Generated]:
        try:
            with self._encoding:
                prompts = self._encode(request.messages, pictures)
        except ValueError as error:
            raise InvalidInput(f"The model refuses this request: {first_line(error)}.", param="messages") from error
        room = self._context_length - max(inputs["input_ids"].shape[1] for inputs in prompts)
        if room < 1:
            message = f"The messages are over the model's {self._context_length:,} tokens. Shorten them."
            raise TooLarge(message, code="context_length_exceeded", param="messages")
        return partial(self._generate, request, prompts, min(room, request.token_limit or self._default_max_tokens))

    def _encode(self, messages: list[Message], pictures: list[Image.Image]) -> list[Any]:
        """The prompts whose answers make up the reply."""
        if self._model.config.model_type == "paligemma":
            return [self._encode_task(task, pictures) for task in tasks_for(self._defuse(messages[-1].text))]
        remaining = iter(pictures)
        chat = [{"role": message.role, "content": list(self._parts(message, remaining))} for message in messages]
        options = {"add_generation_prompt": True, "tokenize": True, "return_dict": True, "return_tensors": "pt"}
        return [self._processor.apply_chat_template(chat, **options)]

    def _encode_task(self, task: str, pictures: list[Image.Image]) -> Any:
        inputs = self._processor(text="<image>" * len(pictures) + task, images=[pictures], return_tensors="pt")
        inputs.pop("labels", None)
        return inputs

    def _parts(self, message: Message, pictures: Iterator[Image.Image]) -> Iterator[dict[str, object]]:
        for part in [TextPart(text=message.content)] if isinstance(message.content, str) else message.content:
            if isinstance(part, TextPart):
                yield {"type": "text", "text": self._defuse(part.text)}
            else:
                yield {"type": "image", "image": next(pictures)}

    def _defuse(self, text: str) -> str:
        """Break control tokens with a space. transformers' own sanitising raises in SmolVLM's processor."""
        return self._control_tokens.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)

    def _generate(
        self, request: CompletionRequest, prompts: list[Any], max_tokens: int, job: JobContext[str]
    ) -> Generated:
        sampling: dict[str, Any] = {"do_sample": False, "repetition_penalty": request.repeat_penalty or 1.0}
        if request.temperature:
            torch.manual_seed(secrets.randbelow(SEED_LIMIT) if request.seed is None else request.seed)
            sampling |= {
                "do_sample": True,
                "temperature": max(request.temperature, 1e-3),
                "top_p": request.top_p or 1.0,
            }
        streamer = _Streamer(self._processor.tokenizer, job)
        read = written = 0
        share, cut = max(1, max_tokens // len(prompts)), False
        for inputs in prompts[-max_tokens:]:
            inputs = inputs.to(self._model.device, dtype=self._model.dtype)
            streamer.start_paragraph()
            output = self._model.generate(**inputs, **sampling, max_new_tokens=share, streamer=streamer)
            length = output.shape[1] - inputs["input_ids"].shape[1]
            read, written, cut = read + inputs["input_ids"].shape[1], written + length, cut or length == share
        return Generated(streamer.text, "length" if cut else "stop", Usage.of(read, written))


class _Streamer(TextStreamer):
    """Called after every token, so it is also where a cancelled job stops."""

    def __init__(self, tokenizer: Any, job: JobContext[str]) -> None:
        super().__init__(tokenizer, skip_prompt=True, skip_special_tokens=True)
        self.text = ""
        self._job = job

    def start_paragraph(self) -> None:
        self.on_finalized_text("\n")

    def on_finalized_text(self, text: str, stream_end: bool = False) -> None:
        self._job.raise_if_cancelled()
        if text := text if self.text else text.lstrip():
            self.text += text
            self._job.emit(text)
