"""What Prometheus and the log learn of turns."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from odel.errors import explain
from odel.serving.logs import log_fields
from odel.wire.events import Event, TextEvent, ToolCallEvent, ToolResultEvent
from odel_gateway.core.workspace import TurnRecord
from odel_gateway.upstream import Services
from odel_gateway.upstream.pool import Pool

logger = logging.getLogger(__name__)

_SECONDS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120)
_TOKENS_A_SECOND = (1, 2, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256)


class Metrics:
    def __init__(self, services: Services) -> None:
        self.registry = registry = CollectorRegistry()
        self._running = Gauge("odel_turns_running", "Turns in progress", registry=registry)
        self._turns = Counter("odel_turns", "Turns that have ended", ["status"], registry=registry)
        self._tools = Counter("odel_tool_calls", "Tool calls that have ended", ["tool", "outcome"], registry=registry)
        self._first_token = Histogram(
            "odel_first_token_seconds", "From a turn's start to its first text", buckets=_SECONDS, registry=registry
        )
        self._speed = Histogram(
            "odel_tokens_per_second", "Of a reply, after its first token", buckets=_TOKENS_A_SECOND, registry=registry
        )
        depth = Gauge("odel_queue_depth", "Calls to a service, running or waiting", ["queue"], registry=registry)
        ready = Gauge("odel_replicas_ready", "Replicas that last said so", ["service"], registry=registry)
        for name, upstream in services.upstreams.items():
            if upstream.enabled:
                depth.labels(name).set_function(partial(_calls, upstream.pool))
                ready.labels(name).set_function(partial(_ready, upstream.pool))

    async def observed(
        self, events: AsyncGenerator[Event, None], record: TurnRecord, turn_id: str | None = None
    ) -> AsyncGenerator[Event, None]:
        began, status, error_code = time.monotonic(), "completed", None
        first_text = last_text = 0.0
        tools: dict[str, str] = {}
        try:
            with self._running.track_inprogress():
                async with aclosing(events):
                    async for event in events:
                        if isinstance(event, TextEvent):
                            last_text = time.monotonic()
                            if not first_text:
                                first_text = last_text
                                self._first_token.observe(first_text - began)
                        elif isinstance(event, ToolCallEvent):
                            tools[event.call_id] = event.name
                        elif isinstance(event, ToolResultEvent) and event.call_id in tools:
                            self._tools.labels(tools.pop(event.call_id), "ok" if event.ok else "failed").inc()
                        yield event
        except (asyncio.CancelledError, GeneratorExit):
            status = "cancelled"
            raise
        except Exception as error:
            status, error_code = "failed", explain(error).code
            raise
        finally:
            self._turns.labels(status).inc()
            for name in tools.values():
                self._tools.labels(name, status).inc()
            tokens = record.usage.completion_tokens
            if tokens > 1 and last_text > first_text:
                self._speed.observe((tokens - 1) / (last_text - first_text))
            duration_ms = round(1000 * (time.monotonic() - began))
            log_fields(
                logger, "turn", turn_id=turn_id, status=status, error=error_code, tokens=tokens, duration_ms=duration_ms
            )


def _calls(pool: Pool) -> int:
    return sum(replica.calls for replica in pool.replicas)


def _ready(pool: Pool) -> int:
    return sum(replica.is_ready for replica in pool.replicas)
