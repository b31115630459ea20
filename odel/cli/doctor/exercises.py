"""One small piece of real work for each running service."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import httpx

from odel.cli.doctor.finding import Finding
from odel.cli.doctor.machine import is_running, service_headers
from odel.cli.wav import as_wav
from odel.errors import first_line
from odel.services import GATEWAY, env_prefix
from odel.settings import Address, StackSettings
from odel.wire.common import ErrorBody
from odel.wire.imagegen import ImageResponse
from odel.wire.llm import Completion
from odel.wire.stt import Transcription

_PATIENCE = httpx.Timeout(300, connect=5)
_SENTENCE = "Hello, can you hear me?"
_ONE_PIXEL = "data:image/gif;base64,R0lGODdhAQABAIAAAP8AAAAAACwAAAAAAQABAAACAkQBADs="


def run_all() -> Iterator[Finding]:
    exercises = _Exercises()
    for name in (GATEWAY, "llm", "vision", "imagegen", "tts", "stt", "rag"):
        remote = os.environ.get(f"{env_prefix(name)}URL") if name != GATEWAY else None
        if not remote and name not in [GATEWAY, *StackSettings().services]:
            continue
        if remote or is_running(name):
            for url in filter(str.strip, (remote or Address.local_url(name)).split(",")):
                yield exercises.run(name, url.strip().rstrip("/").removesuffix("/v1"))
        else:
            yield Finding(name, "is not running. `odel up` starts it.", "note")


class _Exercises:
    def __init__(self) -> None:
        self._speech = as_wav(bytes(32_000), 16_000)  # Silence, in case tts is not running.

    def run(self, name: str, url: str) -> Finding:
        prefix, began = env_prefix(name), time.monotonic()
        headers = {} if name == GATEWAY else service_headers(os.environ.get(f"{prefix}API_KEY"))
        # Another maker's server needs to be told a model, and Odel's own ignore it.
        model = {"model": os.environ.get(f"{prefix}MODEL", "")}
        try:
            with httpx.Client(base_url=url, headers=headers, timeout=_PATIENCE, trust_env=False) as http:
                outcome = getattr(self, f"_{name}")(http, model)
        except httpx.HTTPStatusError as error:
            return _refusal(name, error.response)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError) as error:
            return Finding(name, f"{url} gave no usable answer ({first_line(error)}). Check {prefix}URL.", "problem")
        return Finding(name, f"{outcome} in {time.monotonic() - began:.1f} s")

    def _gateway(self, http: httpx.Client, _: dict[str, str]) -> str:
        return f"reported {http.get('/health').raise_for_status().json()['status']}"

    def _llm(self, http: httpx.Client, model: dict[str, str], content: Any = "Say hello.") -> str:
        body = {**model, "messages": [{"role": "user", "content": content}], "max_tokens": 8, "temperature": 0}
        answer = http.post("/v1/chat/completions", json=body).raise_for_status()
        return f"said {Completion.model_validate_json(answer.content).choices[0].message.text!r}"

    def _vision(self, http: httpx.Client, model: dict[str, str]) -> str:
        picture = {"type": "image_url", "image_url": {"url": _ONE_PIXEL}}
        return self._llm(http, model, [picture, {"type": "text", "text": "What colour is this?"}])

    def _imagegen(self, http: httpx.Client, model: dict[str, str]) -> str:
        body = {**model, "prompt": "a lighthouse", "size": "128x128", "steps": 2, "seed": 0}
        ImageResponse.model_validate_json(http.post("/v1/images/generations", json=body).raise_for_status().content)
        return "drew a small picture"

    def _tts(self, http: httpx.Client, model: dict[str, str]) -> str:
        body = {**model, "input": _SENTENCE, "response_format": "wav"}
        self._speech = http.post("/v1/audio/speech", json=body).raise_for_status().content
        return f"spoke {_SENTENCE!r}"

    def _stt(self, http: httpx.Client, model: dict[str, str]) -> str:
        answer = http.post("/v1/audio/transcriptions", data=model, files={"file": ("speech.wav", self._speech)})
        return f"heard {Transcription.model_validate_json(answer.raise_for_status().content).text!r}"

    def _rag(self, http: httpx.Client, model: dict[str, str]) -> str:
        answer = http.post("/v1/embeddings", json={**model, "input": _SENTENCE}).raise_for_status()
        return f"embedded a sentence in {len(answer.json()['data'][0]['embedding'])} dimensions"


def _refusal(name: str, response: httpx.Response) -> Finding:
    with suppress(ValueError):
        error = ErrorBody.model_validate_json(response.content).error
        # A picture this small is mostly noise, which the filter sometimes flags. It was drawn all the same.
        return Finding(name, error.message, "note" if error.code in ("model_loading", "image_filtered") else "problem")
    return Finding(name, f"answered HTTP {response.status_code}. See its log.", "problem")
