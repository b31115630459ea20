"""The keys and values of fixed prompts, on disk. Reading the system message and the tools takes a CPU many seconds."""

import hashlib
import logging
import os
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

logger = logging.getLogger(__name__)

_MOST_BYTES = 10**9


class SavedPrefixes:
    """It only saves time, so a file that cannot be written or read is no failure."""

    def __init__(self, folder: Path, layout: str) -> None:
        """`layout` names all that the numbers depend on besides the weights and the tokens."""
        self._folder = folder
        self._layout = layout

    def has(self, tokens: list[int]) -> bool:
        return self._file(tokens).exists()

    def longest_start(self, tokens: list[int]) -> list[int]:
        """The longest start of `tokens` that is saved, which may be empty. Another replica may have saved it."""
        named = (file.name.partition("-")[0] for file in self._folder.glob("*-*.npz"))
        lengths = sorted({int(length) for length in named if length.isdecimal()}, reverse=True)
        return next((tokens[:length] for length in lengths if self.has(tokens[:length])), [])

    def write(self, tokens: list[int], layers: Sequence[np.ndarray]) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._make_room(sum(layer.nbytes for layer in layers))
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as partial:
                np.savez(partial, *layers)
            Path(partial.name).replace(self._file(tokens))
        except OSError as error:
            logger.warning("A prompt's start could not be saved, and will be read again after a restart: %s", error)

    def read(self, tokens: list[int]) -> list[np.ndarray] | None:
        file = self._file(tokens)
        try:
            # The archive's checksums catch a file that a power cut has damaged.
            with file.open("rb") as stream, np.load(stream) as archive:
                layers = list(archive.values())
            if os.access(file, os.W_OK):
                file.touch()
            return layers
        except FileNotFoundError:
            return None
        except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
            logger.warning("%s cannot be used: %s", file, error)
            if os.access(self._folder, os.W_OK):
                file.unlink(missing_ok=True)
            return None

    def _file(self, tokens: list[int]) -> Path:
        digest = hashlib.sha256(repr([self._layout, tokens]).encode()).hexdigest()
        return self._folder / f"{len(tokens)}-{digest[:24]}.npz"

    def _make_room(self, size: int) -> None:
        """The longest unused go first."""
        for file in sorted(self._folder.iterdir(), key=lambda file: -file.stat().st_mtime):
            if (size := size + file.stat().st_size) > _MOST_BYTES:
                file.unlink(missing_ok=True)
