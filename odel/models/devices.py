"""Where, and at what precision, a torch model runs. torch is imported on use, so `odel` itself never needs it."""

import importlib.util
import logging
import os
import re
from typing import Any

from odel.errors import Unavailable
from odel.profiles.cards import precision_on

logger = logging.getLogger(__name__)


def pick_device(requested: str | None) -> str:
    import torch

    if requested:
        return requested
    if torch.cuda.is_available():
        if _has_code_for_the_card():
            return "cuda"
        logger.warning(
            "This PyTorch has no code for the %s, so the processor is used. Install its build for CUDA 12.6.",
            torch.cuda.get_device_name(),
        )
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _has_code_for_the_card() -> bool:
    """A build for CUDA 13 calls a Pascal card available, and then fails at the first sum."""
    import torch

    built_for = [divmod(int(number), 10) for number in re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list()))]
    return not built_for or min(built_for) <= torch.cuda.get_device_capability()


def cpu_has(extension: str) -> bool:
    """For instructions newer than AVX2. The kernels may have been told to leave them unused."""
    import torch

    is_capped = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() == "AVX2"
    return bool(torch.cpu.get_capabilities().get(extension)) and not is_capped


def loading_options(device: str, quantization: str) -> dict[str, Any]:
    """Arguments for a transformers `from_pretrained`. Never float16, in which Gemma 3 says nothing."""
    import torch
    from transformers import BitsAndBytesConfig

    if device.startswith("cuda"):
        dtype = getattr(torch, precision_on(torch.cuda.get_device_capability(device)))
    else:
        dtype = torch.bfloat16 if device == "mps" else torch.float32
    options: dict[str, Any] = {"device_map": device, "dtype": dtype}
    if quantization == "nf4":
        if importlib.util.find_spec("bitsandbytes") is None:
            raise Unavailable("nf4 weights need bitsandbytes. Install Odel's 'nf4' extra.")
        options["quantization_config"] = BitsAndBytesConfig(  # type: ignore[no-untyped-call]
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
        )
    return options
