"""A model that is in memory only while it is in use. Its files are still downloaded at start."""

import asyncio
import gc
import importlib
import sys
import threading
import time

from odel.memory import release_freed_memory
from odel.serving.jobs import JobQueue
from odel.serving.loading import Backend, Loaded, Loader, ModelSlot
from odel.settings import MediaSettings
from odel.wire.common import ServiceHealth

_IDLE_POLL_S = 1.0


def media_slot(settings: MediaSettings, load: Loader[Backend], queue: JobQueue) -> ModelSlot[Backend]:
    return OnDemandSlot(settings, load, queue) if settings.unload_after_s else ModelSlot(settings.service, load)


class OnDemandSlot(ModelSlot[Backend]):
    def __init__(self, settings: MediaSettings, load: Loader[Backend], queue: JobQueue) -> None:
        super().__init__(settings.service, load)
        self._settings = settings
        self._queue = queue
        self._idle: ServiceHealth | None = None
        self._loading: asyncio.Task[None] | None = None
        self._last_used = 0.0

    def start(self) -> None:
        threading.Thread(target=self._download, name=f"download-{self.service}", daemon=True).start()

    async def use(self) -> Loaded[Backend]:
        if self._idle and not self._loaded:
            # A load that failed, perhaps for lack of memory, is tried again by the next request.
            if self._loading is None or self._loading.done():
                self.health = self._idle.model_copy(update={"status": "loading", "detail": "on demand"})
                self._loading = asyncio.create_task(self._load_until_idle())
            await asyncio.shield(self._loading)
        self._last_used = time.monotonic()
        return self.get()

    def model_name(self) -> str:
        return self._idle.model if self._idle and self._idle.model else super().model_name()

    def _download(self) -> None:
        with self._failure_as_health():
            choice = importlib.import_module("odel.models.choice").choose_model(self._settings, self._report)
            idle = ServiceHealth(status="idle", model=choice.settings.model, detail=choice.fallback_reason)
            self.health = self._idle = idle

    async def _load_until_idle(self) -> None:
        await asyncio.to_thread(self._run)
        self._last_used = time.monotonic()
        if self._loaded:
            self._check_again()

    def _check_again(self) -> None:
        delay = min(_IDLE_POLL_S, self._settings.unload_after_s)
        asyncio.get_running_loop().call_later(delay, self._unload_if_idle)

    def _unload_if_idle(self) -> None:
        if self._queue.running or self._queue.waiting:
            self._last_used = time.monotonic()
        if time.monotonic() - self._last_used < self._settings.unload_after_s:
            return self._check_again()
        self.close()
        self._loaded = None
        _give_memory_back()
        self.health = self._idle or self.health


def _give_memory_back() -> None:
    gc.collect()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()
    release_freed_memory()
