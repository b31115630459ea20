"""App factories."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Response
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, ProcessCollector, generate_latest
from starlette.middleware import Middleware
from starlette.types import Lifespan

from odel.serving.bodies import StrictJsonRoute
from odel.serving.draining import Drain, RefuseWhileDraining
from odel.serving.errors import install_error_handlers
from odel.serving.jobs import JobQueue
from odel.serving.limits import BodyLimit
from odel.serving.loading import ModelSlot
from odel.serving.logs import RequestLog
from odel.serving.middleware import CatchAll, RequireToken
from odel.settings import SharedSettings
from odel.wire.common import ErrorBody, ModelCard, ModelList, ServiceHealth


def create_base_app(
    title: str,
    shared: SharedSettings,
    lifespan: Lifespan[FastAPI],
    *,
    guards: Sequence[Middleware] = (),
    drain: Drain | None = None,
    registry: CollectorRegistry | None = None,
) -> FastAPI:
    """The error shape, the limits, draining, the log and /metrics. `guards` may refuse a request, outermost first."""
    drain, registry = drain or Drain(shared.drain_s), registry or CollectorRegistry()
    ProcessCollector(registry=registry)
    requests = Counter("odel_requests", "Requests that have ended", ["route", "status"], registry=registry)
    app = FastAPIOffline(
        title=title,
        version=version("odel"),
        lifespan=lifespan,
        redoc_url=None,
        responses={"4XX": {"model": ErrorBody}, "5XX": {"model": ErrorBody}},
        middleware=[
            Middleware(RequestLog, requests),
            *guards,
            Middleware(CatchAll),
            Middleware(RefuseWhileDraining, drain),
            Middleware(BodyLimit, shared),
        ],
        # FastAPI's own log records quote what they were raised over, which may be a user's text.
        telemetry={"auto_configure": shared.tracing, "logs": False, "operation_spans": False},
    )
    app.state.shared, app.state.drain = shared, drain
    app.router.route_class = StrictJsonRoute
    install_error_handlers(app)

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app


def create_service_app(shared: SharedSettings, slot: ModelSlot[Any], *queues: JobQueue) -> FastAPI:
    """A model service: it starts loading at once, and answers /health from the first moment."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        slot.start()
        yield
        slot.close()

    guards = [Middleware(RequireToken, shared.service_token)] if shared.service_token else []
    app = create_base_app(f"Odel {slot.service}", shared, lifespan, guards=guards, registry=_gauges_of(queues))

    @app.get("/health")
    async def health() -> ServiceHealth:
        if app.state.drain.begun:
            return ServiceHealth(status="unavailable", model=slot.health.model, detail="It is shutting down.")
        return slot.health.model_copy(update={"queue_full": all(queue.full for queue in queues) and bool(queues)})

    @app.get("/ready", status_code=204)
    async def ready() -> None:
        """For probes, which read only the status and hold no token."""
        slot.model_name()

    @app.get("/v1/models")
    async def models() -> ModelList:
        return ModelList(data=[ModelCard(id=slot.model_name())])

    return app


def _gauges_of(queues: Sequence[JobQueue]) -> CollectorRegistry:
    registry = CollectorRegistry()
    readings: list[tuple[str, str, Callable[[JobQueue], int]]] = [
        ("odel_jobs_running", "Jobs that hold a slot", lambda queue: queue.running),
        ("odel_jobs_waiting", "Jobs that wait for a slot", lambda queue: queue.waiting),
        ("odel_queue_depth", "Jobs running or waiting", lambda queue: queue.running + queue.waiting),
    ]
    for name, meaning, read in readings:
        gauge = Gauge(name, meaning, ["queue"], registry=registry)
        for queue in queues:
            gauge.labels(queue.name).set_function(partial(read, queue))
    return registry
