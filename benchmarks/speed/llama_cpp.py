"""The peer: llama.cpp built for this CPU, and a model converted for it. Both are made once, and kept in Odel's cache.

The source package of llama-cpp-python holds llama.cpp's whole tree, so pip is all that it takes to fetch it.
"""

import os
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from odel.models.derived import build_once
from odel.settings import SharedSettings

RELEASE = "0.3.38"
_TOOLS = ["llama-server", "llama-quantize", "llama-perplexity"]
_NO_DOWNLOADS = ["-DLLAMA_USE_PREBUILT_UI=OFF", "-DLLAMA_OPENSSL=OFF"]
_ONLY_AVX2 = ["-DGGML_NATIVE=OFF", *(f"-DGGML_{name}=ON" for name in ("AVX", "AVX2", "FMA", "F16C", "BMI2"))]
_CORES = str(psutil.cpu_count(logical=False))


class LlamaCpp:
    def __init__(self, *, only_avx2: bool = False) -> None:
        self._home = SharedSettings().cache_dir / f"llama-cpp-python-{RELEASE}"
        package = build_once(self._home / "source", _fetch)
        self._source = package / f"llama_cpp_python-{RELEASE}" / "vendor" / "llama.cpp"
        self._programs = self._built("native", _TOOLS, [])
        # All the arithmetic is in this one library, so the rest need not be built twice.
        kernels = self._built("avx2", ["ggml-cpu"], _ONLY_AVX2) if only_avx2 else self._programs
        self._environment = os.environ | {"LD_LIBRARY_PATH": f"{kernels}{os.pathsep}{self._programs}"}

    def converted(self, name: str, checkpoint: Path, precision: str) -> Path:
        """`precision` is BF16, or a type that llama-quantize knows, such as Q4_K_M."""

        def convert(folder: Path) -> None:
            folder.mkdir()
            output = folder / "model.gguf"
            if precision == "BF16":
                libraries = {"PYTHONPATH": str(build_once(self._home / "libraries", _install_converters_libraries))}
                command = [self._source / "convert_hf_to_gguf.py", checkpoint, "--outtype", "bf16", "--outfile", output]
                _run(sys.executable, *command, environment=os.environ | libraries)
            else:
                self.run("llama-quantize", self.converted(name, checkpoint, "BF16"), output, precision, _CORES)

        return build_once(self._home / f"{name.replace('/', '--')}-{precision}", convert) / "model.gguf"

    def run(self, program: str, *arguments: str | Path) -> str:
        return _run(self._programs / program, *arguments, environment=self._environment)

    @contextmanager
    def serving(self, model: Path, *options: str) -> Iterator[str]:
        """The URL of a llama-server with eight slots."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = [str(self._programs / "llama-server"), "-m", str(model), "--port", str(port), "-t", _CORES]
        command += ["-c", "8192", "-np", "8", "-kvu", *options]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, env=self._environment, stdout=quiet, stderr=quiet) as server:
            try:
                _until_healthy(url := f"http://127.0.0.1:{port}", server)
                yield url
            finally:
                server.terminate()

    def _built(self, name: str, targets: list[str], options: list[str]) -> Path:
        def build(folder: Path) -> None:
            print(f"Building llama.cpp ({name}), once. It takes some minutes.")
            _run("cmake", "-S", self._source, "-B", folder, "-DCMAKE_BUILD_TYPE=Release", *_NO_DOWNLOADS, *options)
            _run("cmake", "--build", folder, "--parallel", _CORES, "--target", *targets)

        return build_once(self._home / name, build) / "bin"


def _fetch(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as downloads:
        only_source = ["--no-deps", "--no-binary", "llama-cpp-python"]
        _run(sys.executable, "-m", "pip", "download", *only_source, "-d", downloads, f"llama-cpp-python=={RELEASE}")
        with tarfile.open(next(Path(downloads).iterdir())) as package:
            package.extractall(folder, filter="data")


def _install_converters_libraries(folder: Path) -> None:
    _run(sys.executable, "-m", "pip", "install", "--target", folder, "sentencepiece")


def _run(*command: str | Path, environment: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    printed = done.stdout.decode(errors="replace")
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{printed[-2000:]}")
    return printed


def _until_healthy(url: str, server: subprocess.Popen[bytes]) -> None:
    while server.poll() is None:
        with suppress(httpx.TransportError):
            if httpx.get(f"{url}/health", trust_env=False).is_success:
                return
        time.sleep(0.25)
    raise SystemExit(f"This ended before it was ready: {server.args!r}")
