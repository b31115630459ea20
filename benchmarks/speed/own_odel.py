"""An Odel of the benchmark's own, with an empty data folder and without imagegen."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from odel.client import Odel
from odel.errors import Unavailable
from odel.services import SERVICES, env_prefix
from odel.settings import Address

NAMES: list[str] = [name for name in SERVICES if name != "imagegen"]
_POLL_S = 0.25


@contextmanager
def started(folder: Path, settings: Mapping[str, str] | None = None) -> Iterator[subprocess.Popen[bytes]]:
    own = {"ODEL_DATA_DIR": str(folder / "data"), "ODEL_SERVICES": ",".join(NAMES), "ODEL_WRITE_TITLES": "false"}
    command, environment = [sys.executable, "-m", "odel", "up"], {**os.environ, **own, **(settings or {})}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as stack:
        try:
            yield stack
        finally:
            stack.send_signal(signal.SIGTERM)


def beside_another() -> dict[str, str]:
    """Settings for a second Odel, which has its own gateway and language model and shares the other services."""
    shared = {f"{env_prefix(name)}URL": Address.local_url(name) for name in NAMES if name != "llm"}
    return shared | {"ODEL_PORT": str(free_port()), "ODEL_LLM_PORT": str(free_port())}


def gigabytes(stack: subprocess.Popen[bytes]) -> float:
    """Shared pages are counted once."""
    process = psutil.Process(stack.pid)
    return sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)]) / 1e9


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port: int = free.getsockname()[1]
        return port


def until_loaded(odel: Odel, stack: subprocess.Popen[bytes], names: Sequence[str]) -> None:
    while stack.poll() is None:
        with suppress(Unavailable):
            services = odel.health().services
            if failed := [services[name].detail for name in names if services[name].status == "unavailable"]:
                raise SystemExit(failed[0])
            if all(services[name].status in ("ready", "idle") for name in names):
                return
        time.sleep(_POLL_S)
    raise SystemExit("`odel up` ended. Is another Odel running?")
