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
    capabilities, is_capped = torch.cpu.get_capabilities(), os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() == "AVX2"
    return bool(capabilities.get("avx512_vnni") or capabilities.get("avx_vnni")) and not is_capped
