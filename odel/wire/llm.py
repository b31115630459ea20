"""OpenAI's chat completions, as llm and vision speak them."""

import time
import uuid
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from odel.wire.common import Seed

LARGEST_SCHEMA = 32_000

FinishReason = Literal["stop", "length"]
StopString = Annotated[str, Field(min_length=1, max_length=200)]


class TextPart(BaseModel):
    type: Literal["text"] = "text"
    text: str


class ImageUrl(BaseModel):
    url: str


class ImagePart(BaseModel):
    type: Literal["image_url"] = "image_url"
    image_url: ImageUrl


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[Annotated[TextPart | ImagePart, Field(discriminator="type")]]

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(part.text for part in self.content if isinstance(part, TextPart))

    @property
    def image_urls(self) -> list[str]:
        parts = [] if isinstance(self.content, str) else self.content
        return [part.image_url.url for part in parts if isinstance(part, ImagePart)]


class NamedSchema(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)

    name: str = "response"
    schema_: dict[str, Any] = Field(alias="schema")


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: NamedSchema | None = None


class StreamOptions(BaseModel):
    include_usage: bool = False


class CompletionOptions(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    model: str | None = None
    stream: bool = False
    stream_options: StreamOptions | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)
    repeat_penalty: float | None = Field(None, gt=0, le=2)
    seed: Seed | None = None
    stop: StopString | Annotated[list[StopString], Field(max_length=16)] | None = None
    response_format: ResponseFormat | None = None
    n: Literal[1] | None = None

    @property
    def token_limit(self) -> int | None:
        return self.max_completion_tokens or self.max_tokens

    @property
    def stop_strings(self) -> list[str]:
        return [self.stop] if isinstance(self.stop, str) else self.stop or []


class CompletionRequest(CompletionOptions):
    messages: list[Message] = Field(min_length=1)
    tools: Annotated[list[Any], Field(max_length=0)] | None = None
    """Refused, because ignoring it would look like a model that never calls anything."""


class Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0

    @classmethod
    def of(cls, prompt_tokens: int, completion_tokens: int) -> "Usage":
        total = prompt_tokens + completion_tokens
        return cls(prompt_tokens=prompt_tokens, completion_tokens=completion_tokens, total_tokens=total)


class Delta(BaseModel):
    role: str | None = None
    content: str | None = None


class ChunkChoice(BaseModel):
    index: int = 0
    delta: Delta = Delta()
    finish_reason: str | None = None


class Choice(BaseModel):
    index: int = 0
    message: Message
    finish_reason: str | None = None


class _Response(BaseModel):
    id: str = Field(default_factory=lambda: f"chatcmpl-{uuid.uuid4().hex}")
    created: int = Field(default_factory=lambda: int(time.time()))
    model: str = ""
    usage: Usage | None = None


class CompletionChunk(_Response):
    object: str = "chat.completion.chunk"
    choices: list[ChunkChoice] = []

    @property
    def text(self) -> str:
        return "".join(choice.delta.content or "" for choice in self.choices)


class Completion(_Response):
    object: str = "chat.completion"
    choices: list[Choice] = Field(min_length=1)


class TokenizeRequest(BaseModel):
    texts: list[str]


class TokenCounts(BaseModel):
    counts: list[int]
    """One for each text, without the chat template's own tokens."""
    context_length: int
