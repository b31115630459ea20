"""What this CPU can do, which decides the runtime that suits it."""

import importlib.util
import os
import platform

import torch


def has_llama_cpp() -> bool:
    """It has no wheels, and is there only if it was compiled for this processor."""
    return importlib.util.find_spec("llama_cpp") is not None


def is_x86() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64")


def has_vnni() -> bool:
    """Whether OpenVINO can multiply 8-bit integers here. Without that it computes in floats, at a third of the pace."""
    return _has("avx512_vnni") or _has("avx_vnni")


def has_bfloat16() -> bool:
    return _has("avx512_bf16")


def _has(extension: str) -> bool:
    is_capped = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() == "AVX2"
    return bool(torch.cpu.get_capabilities().get(extension)) and not is_capped
