"""Converting a checkpoint to OpenVINO int8, once.

The converter needs an older transformers than the service runs, so its libraries are installed in a folder of their
own and put ahead of the service's for that one process. torch and OpenVINO, the large ones, are shared.
"""

import errno
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

import uv

from odel.errors import Unavailable
from odel.models.derived import build_once, convert_once
from odel.models.disk import require_space
from odel.models.progress import Report
from odel_llm.ov.text_checkpoint import read_config, stage

_REQUIREMENTS = Path(__file__).with_name("converter-requirements.txt")
# The converter takes Gemma 4 only with this release, and Gemma 2 and 3 only with the one in its requirements.
_GEMMA_4_TRANSFORMERS = "transformers==5.5.0"
_EXPORT_SCRIPT = Path(__file__).with_name("export.py")
_CONVERTER_BYTES = 10**9


def install_converter(parent: Path, report: Report = print) -> tuple[Path, Path]:
    """Its libraries, and those to put ahead of them for Gemma 4."""
    usual = _install(_REQUIREMENTS.read_text().splitlines(), parent, report)
    return usual, _install([_GEMMA_4_TRANSFORMERS], parent, report)


def _install(requirements: list[str], parent: Path, report: Report) -> Path:
    identity = hashlib.sha256(repr([requirements, sys.implementation.cache_tag]).encode()).hexdigest()[:12]

    def install(folder: Path) -> None:
        require_space(parent, _CONVERTER_BYTES, purpose="The model converter", setting="ODEL_CACHE_DIR")
        command = [uv.find_uv_bin(), "pip", "install", "--python", sys.executable, "--target", str(folder)]
        _run([*command, "--no-deps", *requirements], {}, "installing the model converter", report)

    return build_once(parent / f"converter-{identity}", install)


def converted_model(name: str, source: Path, cache: Path, converter_dir: Path | None, report: Report) -> Path:
    def convert(folder: Path) -> None:
        usual, for_gemma_4 = install_converter(converter_dir or cache, report)
        libraries = [for_gemma_4, usual] if read_config(source)["model_type"].startswith("gemma4") else [usual]
        # The converter keeps a full-size copy in the temporary folder, which belongs on the disk that was checked.
        scratch = folder / "scratch"
        stage(source, scratch / "checkpoint")
        environment = {"PYTHONPATH": os.pathsep.join(map(str, libraries)), "TMPDIR": str(scratch)}
        command = [sys.executable, "-P", str(_EXPORT_SCRIPT), str(scratch / "checkpoint"), str(folder)]
        _run(command, environment | {"HF_HUB_OFFLINE": "1"}, f"converting {name} to int8, once", report)
        shutil.rmtree(scratch)

    return convert_once(name, source, cache / "openvino-int8", convert)


def _run(command: list[str], environment: Mapping[str, str], activity: str, report: Report) -> None:
    started = time.monotonic()
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(command, env={**os.environ, **environment}, stdout=output, stderr=output)
        while process.poll() is None:
            report(f"{activity} ({time.monotonic() - started:.0f} s)")
            time.sleep(0.5)
        output.seek(0)
        lines = output.read().strip().splitlines()
    if process.returncode == 0:
        return
    if any(os.strerror(errno.ENOSPC) in line for line in lines):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    cause = "it was killed, probably for lack of memory" if process.returncode < 0 or not lines else lines[-1].strip()
    raise Unavailable(f"Failed while {activity}: {cause.rstrip('.')}.")
