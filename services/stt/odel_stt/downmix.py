import numpy as np
from numpy.typing import NDArray

# In samples: long enough that the polarity does not flutter, and short enough to follow files that were joined.
_MEMORY = 16_000


class Downmix:
    """Two channels as one. If one is inverted, as a miswired cable leaves it, their plain sum would be silence."""

    def __init__(self) -> None:
        self._agreement = self._energy = 0.0

    def of(self, channels: NDArray[np.float32]) -> NDArray[np.float32]:
        left, right = channels[0], channels[-1]
        kept = float(np.exp(-len(left) / _MEMORY))
        self._agreement = kept * self._agreement + float(left @ right)
        self._energy = kept * self._energy + float(left @ left + right @ right) / 2
        # The ratio is 1 for equal channels, 0 for unrelated ones, and -1 for opposite ones.
        is_inverted = self._agreement < -self._energy / 2
        return np.asarray((left - right if is_inverted else left + right) / 2, np.float32)
