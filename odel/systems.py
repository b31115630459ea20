"""The systems that Odel runs on. Its client and the commands that use it work on any."""

import platform

from odel.errors import Unavailable

_SUPPORTED = "Odel runs on Linux and on Macs with Apple silicon"


def require_a_system_that_serves(*, models: bool) -> None:
    """`models` is false for a gateway alone, which needs none of the libraries that are built for few systems."""
    if platform.system() == "Windows":
        raise Unavailable(f"{_SUPPORTED}. On Windows, install it in WSL 2 or use Docker Compose.")
    if models and (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        raise Unavailable(f"{_SUPPORTED}. PyTorch is not built for Intel Macs: use Docker Compose.")
