import os
import platform
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from odel.cli.doctor.cards import cards, shares
from odel.cli.doctor.finding import Finding
from odel.errors import Unavailable
from odel.models.progress import readable_size
from odel.profiles import detect_profile
from odel.services import GATEWAY
from odel.serving.server import listen
from odel.settings import Address, SharedSettings
from odel.systems import require_a_system_that_serves

_ROOM_TO_WORK_BYTES = 10**9


def hardware(shared: SharedSettings, services: Collection[str]) -> Iterator[Finding]:
    yield Finding("processor", f"{platform.machine()}, {psutil.cpu_count()} threads, on {platform.system()}")
    try:
        require_a_system_that_serves(models=bool(services))
    except Unavailable as error:
        yield Finding("system", error.message, "problem")
    memory = psutil.virtual_memory()
    yield Finding("memory", f"{readable_size(memory.total)}, of which {readable_size(memory.available)} are free")
    yield from cards()
    suited = detect_profile()
    if shared.profile != suited and (shared.profile == "gpu" or (shared.profile, suited) == ("cpu", "small")):
        yield Finding("profile", f"{shared.profile} is too much for this machine. Set ODEL_PROFILE={suited}.", "note")
    else:
        yield Finding("profile", shared.profile)
    yield from shares(shared.profile, services)


def disks(shared: SharedSettings, downloads: Mapping[Path, int]) -> Iterator[Finding]:
    yield _folder("data", shared.data_dir, _ROOM_TO_WORK_BYTES, "ODEL_DATA_DIR")
    # A download is converted before its first use, which takes about as much room again.
    yield _folder("cache", shared.cache_dir, _ROOM_TO_WORK_BYTES + sum(downloads.values()), "ODEL_CACHE_DIR")
    for folder, size in downloads.items():
        yield _folder("downloads", folder, size, "HF_HOME")


def _folder(subject: str, folder: Path, needed: int, setting: str) -> Finding:
    # Unlike Path.exists, this does not raise for a folder that may not be entered.
    nearest = next(path for path in [folder, *folder.parents] if os.access(path, os.F_OK))
    if needed and not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return Finding(subject, f"{folder} cannot be written. Fix its permissions, or set {setting}.", "problem")
    free = shutil.disk_usage(nearest).free
    text = f"{folder} has {readable_size(free)} free"
    if free < needed:
        return Finding(subject, f"{text} and needs {readable_size(needed)}. Free some, or set {setting}.", "problem")
    return Finding(subject, text)


def port(name: str) -> Finding:
    number = Address.of(name)[1]
    try:
        listen(name).close()
    except Unavailable as error:
        return (
            Finding(name, f"{number} is held by Odel") if is_running(name) else Finding(name, error.message, "problem")
        )
    return Finding(name, f"{number} is free")


def is_running(name: str) -> bool:
    """Whether that process of Odel's, and no other program, holds its port on this machine."""
    with suppress(httpx.HTTPError, ValueError, LookupError, TypeError):
        response = httpx.get(f"{Address.local_url(name)}/openapi.json", headers=service_headers(), trust_env=False)
        if response.status_code == 401:
            return "ODEL_SERVICE_TOKEN" in response.text
        return bool(response.json()["info"]["title"] == ("Odel" if name == GATEWAY else f"Odel {name}"))
    return False


def service_headers(key: str | None = None) -> dict[str, str]:
    key = key or SharedSettings().service_token
    return {"Authorization": f"Bearer {key}"} if key else {}
