"""Converting a checkpoint to OpenVINO, once.

The converter needs an older transformers than the service runs, so its libraries are installed in a folder of their
own and put ahead of the service's for that one process. torch and OpenVINO, the large ones, are shared, and for that
reason the package's own requirements name their exact releases.
"""

import hashlib
import os
import shutil
import sys
from pathlib import Path

import uv

from odel.models.derived import build_once, convert_once
from odel.models.disk import require_space
from odel.models.progress import Report
from odel_llm.ov.text_checkpoint import read_config, stage
from odel_llm.steps import run_step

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
        # uv reads none of pip's settings, and a machine with a mirror has usually told only pip.
        mirror = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("PIP_INDEX_URL")
        environment = {"UV_DEFAULT_INDEX": mirror} if mirror else {}
        command += ["--no-deps", *requirements]
        run_step(command, environment, "installing the model converter", folder.with_suffix(".log"), report)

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
        environment["HF_HUB_OFFLINE"] = "1"
        run_step(command, environment, f"converting {name} to int8, once", folder.with_suffix(".log"), report)
        shutil.rmtree(scratch)

    return convert_once(name, source, cache / "openvino-int8", convert)
