"""What this CPU can do, which decides the runtime that suits it."""

import importlib.util
import platform

from odel.models.devices import cpu_has


def has_llama_cpp() -> bool:
    """It has no wheels, and is there only if it was compiled for this processor."""
    return importlib.util.find_spec("llama_cpp") is not None


def is_x86() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64")


def has_vnni() -> bool:
    """Whether OpenVINO can multiply 8-bit integers here. Without that it computes in floats, at a third of the pace."""
    return cpu_has("avx512_vnni") or cpu_has("avx_vnni")


def has_bfloat16() -> bool:
    return cpu_has("avx512_bf16")


def suits_llama_cpp() -> bool:
    """On x86 it is hardly faster behind a long prompt, and its uncalibrated four bits start far more needless calls."""
    return has_llama_cpp() and not is_x86()
