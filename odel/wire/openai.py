"""OpenAI's requests as the gateway takes them, which is more than a service does."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, field_validator
from pydantic_core import PydanticCustomError

from odel.wire.common import AnySeed, NullMeansDefault
from odel.wire.imagegen import ImageOptions, ImageSize
from odel.wire.llm import CompletionOptions, ImagePart, TextPart
from odel.wire.llm import Function as Function
from odel.wire.llm import FunctionCall as FunctionCall
from odel.wire.llm import FunctionTool as FunctionTool
from odel.wire.llm import ToolCall as ToolCall
from odel.wire.rag import EmbeddingRequest
from odel.wire.stt import TranscriptFormat
from odel.wire.tts import SpeechRequest


class InputAudio(BaseModel):
    data: str
    """Base64."""


class AudioPart(BaseModel):
    type: Literal["input_audio"] = "input_audio"
    input_audio: InputAudio


Part = Annotated[TextPart | ImagePart | AudioPart, Field(discriminator="type")]


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[Part] | None = None
    tool_calls: list[ToolCall] | None = None
    tool_call_id: str | None = None

    @property
    def parts(self) -> list[Part]:
        return [TextPart(text=self.content)] if isinstance(self.content, str) else self.content or []

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if isinstance(part, TextPart))


class ChatCompletionRequest(CompletionOptions):
    messages: list[ChatMessage] = Field(min_length=1, max_length=2000)
    seed: AnySeed = None
    modalities: list[Literal["text"]] | None = None
    """A spoken reply comes from /v1/audio/speech."""
    logprobs: Literal[False] | None = None
    logit_bias: dict[str, float] | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None


class OpenAiEmbeddingRequest(NullMeansDefault, EmbeddingRequest):
    encoding_format: Literal["float", "base64"] = "float"
    dimensions: int | None = None

    @field_validator("input", mode="before")
    @classmethod
    def _is_no_token_ids(cls, given: Any) -> Any:
        first = given[0] if isinstance(given, list) and given else None
        if isinstance(first[0] if isinstance(first, list) and first else first, int):
            raise PydanticCustomError(
                "token_ids",
                "Token ids belong to another model's tokenizer, so send text. "
                "In LangChain, give OpenAIEmbeddings check_embedding_ctx_length=False",
            )
        return given


class OpenAiSpeechRequest(NullMeansDefault, SpeechRequest):
    pass


class OpenAiImageRequest(NullMeansDefault, ImageOptions):
    seed: AnySeed = None
    size: Annotated[ImageSize | None, BeforeValidator(lambda size: None if size == "auto" else size)] = None
    n: int | None = Field(None, ge=1, le=10)
    response_format: Literal["b64_json", "url"] | None = None
    output_format: Literal["png"] | None = None
    background: Literal["auto", "opaque"] | None = None
    partial_images: int | None = Field(None, ge=0, le=3)


class TranscriptionFields(BaseModel):
    """What comes with the `file` part."""

    model: str | None = None
    language: str | None = None
    prompt: str | None = None
    response_format: TranscriptFormat = "json"
    timestamp_granularities: list[Literal["word", "segment"]] = Field([], alias="timestamp_granularities[]")
    stream: bool = False
