"""Clients of the six services, and of any further language models."""

import asyncio

from odel.errors import InvalidInput
from odel.services import SERVICES, ServiceName, env_prefix
from odel.wire.gateway import UpstreamHealth
from odel_gateway.settings import Endpoint, GatewaySettings
from odel_gateway.upstream.client import Upstream
from odel_gateway.upstream.llm import Llm
from odel_gateway.upstream.media import Imagegen, Stt, Tts, Vision
from odel_gateway.upstream.rag import Rag

DEFAULT_BACKEND = "default"

# A slow CPU reads some ten tokens a second, and is silent for the 14 minutes that 8,192 of them take.
_STALL_TIMEOUT_S = 900
# The others' silence grows with the size of a recording, a document or a picture, so no default would be safe.
_BOUNDED_WORK = ("llm", "vision", "tts")


class Services:
    def __init__(self, settings: GatewaySettings) -> None:
        own = {name: _service(name, settings) for name in SERVICES}
        # A backend may be anyone's server, so it gets its own key and never the service token.
        backends = {
            name: Upstream(
                f"llm:{name}",
                _with_stall_limit(endpoint),
                f"ODEL_BACKENDS__{name.upper()}__",
                settings.health_timeout_s,
            )
            for name, endpoint in settings.backends.items()
        }
        self.upstreams = {upstream.name: upstream for upstream in [*own.values(), *backends.values()]}
        self.llm = Llm(own["llm"])
        self.backends = {DEFAULT_BACKEND: self.llm} | {name: Llm(upstream) for name, upstream in backends.items()}
        self.vision = Vision(own["vision"])
        self.imagegen = Imagegen(own["imagegen"])
        self.tts = Tts(own["tts"])
        self.stt = Stt(own["stt"])
        self.rag = Rag(own["rag"])

    def enabled(self, name: ServiceName) -> bool:
        return self.upstreams[name].enabled

    async def backend(self, name: str | None) -> Llm:
        """By its name, or by its model's, which is what a `start` event tells."""
        if llm := self.backends.get((name or DEFAULT_BACKEND).lower()):
            return llm
        for llm in self.backends.values():
            if name == (llm.upstream.model or (await llm.upstream.health()).model):
                return llm
        raise InvalidInput(f"There is no llm backend '{name}'. Choose from {', '.join(self.backends)}.", param="model")

    async def health(self) -> dict[str, UpstreamHealth]:
        healths = await asyncio.gather(*(upstream.health(thorough=True) for upstream in self.upstreams.values()))
        return dict(zip(self.upstreams, healths, strict=True))

    def watch(self) -> None:
        for upstream in self.upstreams.values():
            if upstream.enabled:
                upstream.pool.watch()

    async def close(self) -> None:
        for upstream in self.upstreams.values():
            await upstream.pool.close()


def _service(name: ServiceName, settings: GatewaySettings) -> Upstream:
    endpoint = settings.upstream(name)
    endpoint = endpoint.model_copy(update={"api_key": endpoint.api_key or settings.shared.service_token})
    limited = _with_stall_limit(endpoint) if name in _BOUNDED_WORK else endpoint
    return Upstream(name, limited, env_prefix(name), settings.health_timeout_s)


def _with_stall_limit(endpoint: Endpoint) -> Endpoint:
    if endpoint.stall_timeout_s is not None:
        return endpoint
    return endpoint.model_copy(update={"stall_timeout_s": _STALL_TIMEOUT_S})
