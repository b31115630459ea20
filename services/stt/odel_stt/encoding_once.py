from typing import Any

import numpy as np
from faster_whisper import WhisperModel


class EncodingOnce(WhisperModel):  # type: ignore[misc]
    """faster-whisper encodes the first window to detect its language, and again to transcribe it. On a CPU, encoding
    is most of a short clip's time."""

    _latest: tuple[Any, Any] | None = None

    def detect_language(self, *, features: Any, **options: Any) -> Any:
        # Transcribing leaves out the last frame, and without it the two windows are the same.
        return super().detect_language(features=features[..., : max(1, features.shape[-1] - 1)], **options)

    def encode(self, features: Any) -> Any:
        latest = self._latest
        if latest is None or not np.array_equal(latest[0], features):
            self._latest = latest = features, super().encode(features)
        return latest[1]
