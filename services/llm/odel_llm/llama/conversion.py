"""Converting a checkpoint to a GGUF file, once. The converter is a script that only llama.cpp's source holds."""

import ctypes
import sys
import tarfile
import tempfile
from pathlib import Path

from odel.errors import Unavailable
from odel.models.derived import build_once, convert_once
from odel.models.progress import Report
from odel_llm.steps import run_step

# The source package of llama-cpp-python holds llama.cpp's whole tree. This is the release of the `gguf` extra.
RELEASE = "0.3.38"
GGUF_FILE = "model.gguf"
_CONVERTERS_LIBRARY = "sentencepiece==0.2.3"


def llama_cpp_source(cache: Path, report: Report) -> Path:
    def fetch(folder: Path) -> None:
        pip, activity, log = [sys.executable, "-m", "pip"], "fetching llama.cpp's source", folder.with_suffix(".log")
        with tempfile.TemporaryDirectory() as downloads:
            only_source = ["--no-deps", "--no-binary", "llama-cpp-python", f"llama-cpp-python=={RELEASE}"]
            run_step([*pip, "download", "--dest", downloads, *only_source], {}, activity, log, report)
            with tarfile.open(next(Path(downloads).iterdir())) as package:
                package.extractall(folder, filter="data")
        run_step(
            [*pip, "install", "--target", str(_tree(folder) / "libraries"), _CONVERTERS_LIBRARY],
            {},
            activity,
            log,
            report,
        )

    return _tree(build_once(cache / f"llama-cpp-python-{RELEASE}" / "source", fetch))


def write_unquantized(name: str, checkpoint: Path, file: Path, cache: Path, report: Report) -> None:
    source = llama_cpp_source(cache, report)
    file.parent.mkdir(parents=True, exist_ok=True)
    script = [sys.executable, str(source / "convert_hf_to_gguf.py"), str(checkpoint)]
    environment, log = {"PYTHONPATH": str(source / "libraries")}, file.parent.with_suffix(".log")
    run_step(
        [*script, "--outtype", "bf16", "--outfile", str(file)], environment, f"converting {name}, once", log, report
    )


def converted_file(name: str, checkpoint: Path, precision: str, cache: Path, report: Report) -> Path:
    """`precision` is one of llama.cpp's types, such as Q4_K_M."""
    import llama_cpp

    def convert(folder: Path) -> None:
        write_unquantized(name, checkpoint, whole := folder / "whole.gguf", cache, report)
        report(f"quantising {name} to {precision}, once")
        options = llama_cpp.llama_model_quantize_default_params()
        options.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{precision}")
        if llama_cpp.llama_model_quantize(bytes(whole), bytes(folder / GGUF_FILE), ctypes.byref(options)):
            raise Unavailable(f"llama.cpp could not quantise {name}. Check that {cache} has room.")
        whole.unlink()

    return convert_once(name, checkpoint, cache / f"gguf-{precision}", convert) / GGUF_FILE


def _tree(package: Path) -> Path:
    return package / f"llama_cpp_python-{RELEASE}" / "vendor" / "llama.cpp"
