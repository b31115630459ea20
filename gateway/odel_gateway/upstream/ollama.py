"""What Ollama tells only on its own routes, beside OpenAI's."""

from typing import Any

from pydantic import BaseModel


class OllamaModel(BaseModel):
    """Of `/api/show`."""

    details: dict[str, Any]
    capabilities: list[str] | None = None
    """Old versions do not say."""

    def has(self, capability: str) -> bool:
        return capability in (self.capabilities or ())

    def lacks(self, capability: str) -> bool:
        return bool(self.capabilities) and not self.has(capability)


class _LoadedModel(BaseModel):
    name: str
    context_length: int | None = None


class LoadedModels(BaseModel):
    """Of `/api/ps`."""

    models: list[_LoadedModel]

    def context_length_of(self, name: str) -> int | None:
        return next((model.context_length for model in self.models if same_model(model.name, name)), None)


def same_model(listed: str | None, asked: str) -> bool:
    """Ollama takes a name without its `latest` tag, and in any case."""
    return listed == asked or (listed is not None and ":" in listed and _tagged(asked) == listed.lower())


def _tagged(name: str) -> str:
    return name.lower() if ":" in name.rpartition("/")[2] else f"{name.lower()}:latest"
