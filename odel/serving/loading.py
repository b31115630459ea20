"""A model that loads in the background, so that its service can say how far it is."""

import importlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from odel.errors import OdelError, explain, first_line, not_ready
from odel.memory import release_freed_memory
from odel.models.progress import Report
from odel.wire.common import ServiceHealth

logger = logging.getLogger(__name__)
Backend = TypeVar("Backend")

_PROGRESS_LOG_INTERVAL_S = 10

MAY_LOAD = threading.Event()
"""`odel up` clears it in a service that leaves the processor to the language model until chat is ready."""
MAY_LOAD.set()


@dataclass(frozen=True)
class Loaded(Generic[Backend]):
    backend: Backend
    model: str
    device: str
    detail: str | None = None
    close: Callable[[], None] | None = None
    native_tools: bool = False
    shared_storage: bool = False


Loader = Callable[[Report], Loaded[Backend]]


def deferred(module: str, settings: object) -> Loader[Any]:
    """That module's `load(settings, report)`, imported only when called: model libraries take seconds to import."""

    def load(report: Report) -> Loaded[Any]:
        loaded: Loaded[Any] = importlib.import_module(module).load(settings, report)
        return loaded

    return load


class ModelSlot(Generic[Backend]):
    def __init__(self, service: str, load: Loader[Backend]) -> None:
        self.service = service
        self.health = ServiceHealth(status="loading", detail="starting")
        self._load = load
        self._loaded: Loaded[Backend] | None = None
        self._last_logged = 0.0

    def start(self) -> None:
        # A daemon, so that Ctrl-C does not wait for a download.
        threading.Thread(target=self._run, name=f"load-{self.service}", daemon=True).start()

    def close(self) -> None:
        if self._loaded and self._loaded.close:
            self._loaded.close()

    def get(self) -> Loaded[Backend]:
        if self._loaded:
            return self._loaded
        raise not_ready(self.service, self.health)

    async def use(self) -> Loaded[Backend]:
        """As `get`, but a slot that loads on demand does so now."""
        return self.get()

    def model_name(self) -> str:
        """Refuses unless the service can take work."""
        return self.get().model

    def _run(self) -> None:
        if not MAY_LOAD.is_set():
            self._report("waiting for llm to load")
            MAY_LOAD.wait()
        with self._failure_as_health():
            self._loaded = loaded = self._load(self._report)
            self.health = ServiceHealth(
                status="ready",
                model=loaded.model,
                device=loaded.device,
                detail=loaded.detail,
                native_tools=loaded.native_tools,
                shared_storage=loaded.shared_storage,
            )
            logger.info("ready: %s on %s. %s", loaded.model, loaded.device, loaded.detail or "")
        release_freed_memory()

    @contextmanager
    def _failure_as_health(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.health = ServiceHealth(status="unavailable", detail=self._reason(error))
            logger.info("unavailable: %s", self.health.detail)

    def _report(self, progress: str) -> None:
        # A download's progress bar reports once more when it is garbage-collected, which may be long after.
        if self.health.status != "loading":
            return
        self.health = ServiceHealth(status="loading", detail=progress)
        if time.monotonic() - self._last_logged > _PROGRESS_LOG_INTERVAL_S:
            self._last_logged = time.monotonic()
            logger.info("%s", progress)

    def _reason(self, error: Exception) -> str:
        if type(explained := explain(error)) is not OdelError:
            return explained.message
        logger.exception("Loading failed")
        if isinstance(error, ImportError):
            return f"A library is missing ({first_line(error)}). Install Odel's '{self.service}' extra."
        if isinstance(error, PermissionError):
            return f"{error.filename} may not be written. Fix its permissions, or choose another folder."
        return f"The model failed to load ({first_line(error)}). Check ODEL_{self.service.upper()}_MODEL."
