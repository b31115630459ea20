"""Where Whisper runs, and in which type."""

import ctypes
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import ctranslate2

# The quickest first. Pascal cards lack float16, and some of them int8 too.
_GPU_PRECISIONS = ("float16", "int8_float32", "float32")
_NO_CUBLAS = "Whisper runs on the processor. For the GPU it needs CUDA 12's cuBLAS: install Odel's 'cuda12' extra."


@dataclass(frozen=True)
class Placement:
    device: str
    precision: str
    remark: str | None = None


def place(requested: str | None) -> Placement:
    # CTranslate2 has no MPS backend, so a Mac uses its CPU.
    device = requested or ("cuda" if ctranslate2.get_cuda_device_count() else "cpu")
    if device == "cpu":
        return Placement(device, "int8")
    if not _load_cublas_12() and not requested:
        return Placement("cpu", "int8", _NO_CUBLAS)
    supported = ctranslate2.get_supported_compute_types(*kind_and_index(device))
    return Placement(device, next((name for name in _GPU_PRECISIONS if name in supported), "float32"))


def kind_and_index(device: str) -> tuple[str, int]:
    kind, _, index = device.partition(":")
    return kind, int(index or 0)


def _load_cublas_12() -> bool:
    """CTranslate2 looks for it by name on first use, and the wheel's folder is not on the library path."""
    folder = Path(sysconfig.get_path("platlib"), "nvidia/cublas/lib")
    try:
        for name in ("libcublasLt.so.12", "libcublas.so.12"):
            ctypes.CDLL(str(folder / name) if (folder / name).exists() else name, mode=ctypes.RTLD_GLOBAL)
    except OSError:
        return False
    return True
