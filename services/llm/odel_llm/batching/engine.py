"""The thread that runs the batcher, and the requests' side of it. The runtimes let go of the GIL as they compute."""

import logging
import queue
import threading
from collections.abc import Generator

from transformers import PreTrainedTokenizerBase

from odel.errors import OdelError
from odel_llm.batching.batcher import Batcher
from odel_llm.batching.draft import Draft
from odel_llm.batching.network import Network
from odel_llm.batching.request import Request
from odel_llm.engine import Generation
from odel_llm.sampling import Samplers

logger = logging.getLogger(__name__)

_CANCEL_POLL_S = 0.02


class BatchingEngine:
    def __init__(self, device: str, network: Network, draft: Draft | None, tokenizer: PreTrainedTokenizerBase) -> None:
        self.device = device
        self._samplers = Samplers(tokenizer, network.vocabulary_size)
        self._arrivals: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, args=[Batcher(network, draft)], name="batcher", daemon=True)
        self._thread.start()

    def generate(self, generation: Generation, cancelled: threading.Event) -> Generator[int, None, None]:
        self._arrivals.put(request := Request(generation, self._samplers.of(generation)))
        try:
            while not cancelled.is_set():
                try:
                    item = request.outbox.get(timeout=_CANCEL_POLL_S)
                except queue.Empty:
                    continue
                if isinstance(item, OdelError):
                    raise item
                if item is None:
                    return
                yield item
        finally:
            request.abandoned = True

    def close(self) -> None:
        self._arrivals.put(None)
        self._thread.join()

    def _run(self, batcher: Batcher) -> None:
        while True:
            while not (batcher.busy and self._arrivals.empty()):
                if (request := self._arrivals.get()) is None:
                    return batcher.give_up("the service is stopping")
                batcher.add(request)
            try:
                batcher.step()
            except Exception as error:
                logger.exception("A pass of the model failed")
                batcher.give_up(cause_of(error))


def cause_of(error: Exception) -> str:
    """OpenVINO names each source file that an error passed through, and last what happened."""
    return (str(error).strip() or type(error).__name__).splitlines()[-1].rstrip(".")
