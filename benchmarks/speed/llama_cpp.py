"""The peer: llama.cpp built for this CPU, and a model converted for it. Both are made once, in the cache folder."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from benchmarks.speed.own_odel import free_port
from odel.models.derived import build_once
from odel.settings import SharedSettings
from odel_llm.llama.conversion import GGUF_FILE, RELEASE, llama_cpp_source, write_unquantized

_TOOLS = ["llama-server", "llama-quantize", "llama-perplexity"]
_NO_DOWNLOADS = ["-DLLAMA_USE_PREBUILT_UI=OFF", "-DLLAMA_OPENSSL=OFF"]
_ONLY_AVX2 = ["-DGGML_NATIVE=OFF", *(f"-DGGML_{name}=ON" for name in ("AVX", "AVX2", "FMA", "F16C", "BMI2"))]
_CORES = str(psutil.cpu_count(logical=False))


class LlamaCpp:
    def __init__(self, *, only_avx2: bool = False) -> None:
        self._cache = SharedSettings().cache_dir
        self._home = self._cache / f"llama-cpp-python-{RELEASE}"
        self._source = llama_cpp_source(self._cache, _unsaid)
        self._programs = self._built("native", _TOOLS, [])
        # All the arithmetic is in this one library, so the rest need not be built twice.
        kernels = self._built("avx2", ["ggml-cpu"], _ONLY_AVX2) if only_avx2 else self._programs
        self.libraries = {
            "LD_LIBRARY_PATH": f"{kernels}{os.pathsep}{self._programs}",
            "LLAMA_CPP_LIB_PATH": str(self._programs),
        }
        """The environment in which a program, or Odel's own llama.cpp engine, uses this build."""
        self._environment = os.environ | self.libraries

    def converted(self, name: str, checkpoint: Path, precision: str) -> Path:
        """`precision` is BF16, or a type that llama-quantize knows, such as Q4_K_M."""

        def convert(folder: Path) -> None:
            if precision == "BF16":
                write_unquantized(name, checkpoint, folder / GGUF_FILE, self._cache, _unsaid)
            else:
                whole = self.converted(name, checkpoint, "BF16")
                folder.mkdir()
                self.run("llama-quantize", whole, folder / GGUF_FILE, precision, _CORES)

        return build_once(self._home / f"{name.replace('/', '--')}-{precision}", convert) / GGUF_FILE

    def run(self, program: str, *arguments: str | Path) -> str:
        return _run(self._programs / program, *arguments, environment=self._environment)

    @contextmanager
    def serving(self, model: Path) -> Iterator[str]:
        """The URL of a llama-server with eight slots."""
        port = free_port()
        command = [str(self._programs / "llama-server"), "-m", str(model), "--port", str(port), "-t", _CORES]
        command += ["-c", "8192", "-np", "8", "-kvu"]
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


def _unsaid(progress: str) -> None:
    """It comes twice a second."""
