"""One step of a conversion, run as a process of its own."""

import errno
import os
import re
import signal
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

from odel.errors import Unavailable
from odel.models.progress import Report

# Python prints a chain of exceptions with the root first, each as the first line at the margin below its traceback.
_ROOT_EXCEPTION = re.compile(r"^Traceback \(most recent call last\):\n(?:\s.*\n)+(.+)", re.MULTILINE)
# uv prints one error, and its causes indented below it.
_INSTALLER_ERROR = re.compile(r"^(?:error:|\s*\u00d7) (.+(?:\n +.+)*)", re.MULTILINE)
_LONGEST_CAUSE = 400


def run_step(command: list[str], environment: Mapping[str, str], activity: str, log: Path, report: Report) -> None:
    """What it prints goes to `log`, which is kept only if it fails."""
    started = time.monotonic()
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w+", encoding="utf-8", errors="replace") as output:
        process = subprocess.Popen(command, env={**os.environ, **environment}, stdout=output, stderr=output)
        while process.poll() is None:
            report(f"{activity} ({time.monotonic() - started:.0f} s)")
            time.sleep(0.5)
        output.seek(0)
        printed = output.read()
    if process.returncode == 0:
        return log.unlink(missing_ok=True)
    if os.strerror(errno.ENOSPC) in printed:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    raise Unavailable(f"Failed while {activity}: {_cause(process.returncode, printed)}. The log is {log}.")


def _cause(status: int, printed: str) -> str:
    if status == -signal.SIGKILL:
        return "it was killed, probably for lack of memory"
    if status < 0:
        return f"it was stopped by a signal ({signal.strsignal(-status)})"
    found = _ROOT_EXCEPTION.search(printed) or _INSTALLER_ERROR.search(printed)
    cause = found[1] if found else printed.strip().rpartition("\n")[2]
    return " ".join(cause.split())[:_LONGEST_CAUSE].rstrip(".") or f"it ended with status {status}"
