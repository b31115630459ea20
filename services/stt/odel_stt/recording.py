"""A sound file as Whisper hears it, a window at a time, so that memory does not grow with its length."""

from collections.abc import Iterator
from itertools import chain, groupby
from typing import BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from odel.errors import InvalidInput, TooLarge
from odel.media import RECORDING_FORMATS
from odel.wire.common import Notice
from odel_stt.downmix import Downmix

RATE = 16_000
Samples = NDArray[np.float32]

# FFmpeg also reads playlists, which name other files and addresses.
_CONTAINERS = "wav,w64,mp3,aac,mov,ogg,matroska,flac,aiff,amr,caf"
_WINDOW = 120 * RATE
_PAUSE_SEARCH = 15 * RATE
_PAUSE = RATE // 4


class Recording:
    def __init__(self, file: BinaryIO, max_hours: float) -> None:
        self.damaged = False
        self.seconds_read = 0.0
        self._max_hours = max_hours
        try:
            self._container = av.open(file, "r", options={"format_whitelist": _CONTAINERS}, metadata_errors="ignore")
            self._stream = self._container.streams.audio[0]
        except (av.FFmpegError, IndexError):
            raise _no_sound() from None
        self.tracks = len(self._container.streams.audio)
        self.stated_seconds = self._container.duration / av.time_base if self._container.duration else None
        self._check_length(self.stated_seconds or 0)

    def notices(self) -> Iterator[Notice]:
        """Of what was not heard, once the windows have been read."""
        if self.damaged:
            yield Notice(code="recording_damaged", message="Part of the recording is damaged, so words may be missing.")
        if self.tracks > 1:
            message = f"Only the first of the file's {self.tracks} sound tracks was heard. Send each as its own file."
            yield Notice(code="tracks_ignored", message=message)

    def windows(self) -> Iterator[tuple[float, Samples]]:
        """Each with its start in seconds. They are cut at a pause, so that no word is split."""
        pieces: list[Samples] = []
        start = read = 0
        for piece in self._samples():
            pieces.append(piece)
            read += len(piece)
            self.seconds_read = read / RATE
            self._check_length(self.seconds_read)
            if read - start >= _WINDOW:
                samples = np.concatenate(pieces)
                cut = _quietest_place(samples)
                yield start / RATE, samples[:cut]
                pieces, start = [samples[cut:]], start + cut
        if self.damaged and not read:
            raise _no_sound()
        if read > start:
            yield start / RATE, np.concatenate(pieces)

    def _samples(self) -> Iterator[Samples]:
        # Files that were joined end to end may change rate midway, and a resampler takes only one.
        for (channels, *_), frames in groupby(self._frames(), _form):
            resampler, downmix = av.AudioResampler("s16p", "mono" if channels == 1 else "stereo", RATE), Downmix()
            for frame in chain(frames, [None]):
                yield from (downmix.of(_as_floats(part)) for part in resampler.resample(frame))

    def _frames(self) -> Iterator[av.AudioFrame]:
        with self._container:
            try:
                for packet in self._container.demux(self._stream):
                    try:
                        yield from self._stream.decode(packet)
                    except av.FFmpegError:
                        self.damaged = True
            except av.FFmpegError:
                self.damaged = True

    def _check_length(self, seconds: float) -> None:
        if seconds > 3600 * self._max_hours:
            message = f"The recording is over {self._max_hours:g} hours long. Split it, or raise ODEL_STT_MAX_HOURS."
            raise TooLarge(message, param="file")


def _form(frame: av.AudioFrame) -> tuple[int, str, int, str]:
    return frame.layout.nb_channels, frame.layout.name, frame.rate, frame.format.name


def _as_floats(frame: av.AudioFrame) -> Samples:
    return np.asarray(frame.to_ndarray() / 2**15, np.float32)


def _quietest_place(samples: Samples) -> int:
    loudness = np.square(samples[-_PAUSE_SEARCH:]).reshape(-1, _PAUSE).sum(axis=1)
    return len(samples) - _PAUSE_SEARCH + int(loudness.argmin()) * _PAUSE + _PAUSE // 2


def _no_sound() -> InvalidInput:
    message = f"The file holds no sound that can be decoded. Send {RECORDING_FORMATS}."
    return InvalidInput(message, code="unreadable_file", param="file")
