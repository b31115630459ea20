import io

import av
import numpy as np
import pytest

from odel.errors import InvalidInput, TooLarge
from odel.media import identify
from odel.wire.stt import Segment
from odel_stt.recording import RATE, Recording
from tests.support import samples
from tests.support.scripted import ScriptedTranscriber
from tests.support.stack import serve


def opened(data, max_hours=1):
    return Recording(io.BytesIO(data), max_hours)


@pytest.mark.parametrize(
    ("container", "codec", "rate", "layout", "options"),
    [
        ("wav", "pcm_u8", 8000, "mono", {}),
        ("wav", "pcm_s24le", 96000, "5.1", {}),
        ("wav", "pcm_f32le", 44100, "7.1", {}),
        ("mp3", "mp3", 44100, "stereo", {}),
        ("mp3", "mp3", 11025, "mono", {"id3v2_version": "0"}),
        ("ipod", "aac", 44100, "stereo", {}),
        ("mp4", "aac", 48000, "mono", {"movflags": "empty_moov+default_base_moof"}),
        ("ogg", "libopus", 48000, "mono", {}),
        ("webm", "libopus", 48000, "stereo", {"live": "1"}),
        ("flac", "flac", 22050, "7.1", {}),
    ],
)
def test_any_format_rate_and_channel_count_is_heard_alike(container, codec, rate, layout, options):
    data = samples.recording(samples.tone(2), container, codec, rate, layout, **options)
    recording = opened(data)
    ((start, heard),) = recording.windows()
    assert (identify(data, "it.txt").kind, start, recording.damaged) == ("audio", 0, False)
    assert len(heard) / RATE == pytest.approx(2, abs=0.2)
    assert np.abs(np.fft.rfft(heard)).argmax() * RATE / len(heard) == pytest.approx(440, abs=1)


def with_tracks(*tracks, layout="stereo"):
    """Each track is a list of its channels' samples."""
    file = io.BytesIO()
    with av.open(file, "w", format="matroska") as output:
        streams = [output.add_stream("pcm_s16le", RATE, layout=layout) for _ in tracks]
        for stream, channels in zip(streams, tracks, strict=True):
            for start in range(0, len(channels[0]), 1000):
                frame = av.AudioFrame.from_ndarray(np.stack(channels)[:, start : start + 1000].copy(), "s16p", layout)
                frame.sample_rate, frame.pts = RATE, start
                output.mux(stream.encode(frame))
            output.mux(stream.encode(None))
    return file.getvalue()


@pytest.mark.parametrize(
    ("gains", "heard_at"), [((1, -1), 1), ((1, -0.5), 0.75), ((1, 1), 1), ((1, 0), 0.5), ((0, 1), 0.5)]
)
def test_channels_do_not_cancel_each_other(gains, heard_at):
    tone = samples.tone(2)
    recording = opened(with_tracks([(tone * gain).astype(np.int16) for gain in gains]))
    ((_, heard),) = recording.windows()
    assert np.abs(heard * 2**15 - heard_at * tone).max() <= 1
    assert not list(recording.notices())


def test_an_inverted_front_channel_of_surround_sound_is_heard():
    tone = samples.tone(2)
    ((_, heard),) = opened(with_tracks([tone, -tone, *[0 * tone] * 4], layout="5.1")).windows()
    assert heard.std() * 2**15 > tone.std() / 4


def test_a_second_sound_track_costs_a_notice():
    recording = opened(with_tracks([samples.tone(1)], [samples.tone(2)], layout="mono"))
    ((_, heard),) = recording.windows()
    assert (len(heard), [notice.code for notice in recording.notices()]) == (RATE, ["tracks_ignored"])


def test_a_long_recording_comes_in_windows_that_are_cut_at_pauses_and_lose_nothing():
    sound = np.tile(np.concatenate([samples.tone(9), np.zeros(RATE, np.int16)]), 30)
    starts, windows = zip(*opened(samples.recording(sound)).windows(), strict=True)
    assert [start % 10 > 9 for start in starts] == [False, True, True]
    assert np.array_equal(np.concatenate(windows) * 2**15, sound)


def test_files_joined_end_to_end_are_heard_whole():
    parts = [samples.recording(samples.tone(2), "adts", "aac", rate) for rate in (44100, 16000)]
    ((_, heard),) = opened(b"".join(parts)).windows()
    assert len(heard) / RATE == pytest.approx(4, abs=0.3)


def test_a_file_that_is_cut_off_is_heard_as_far_as_it_goes_and_marked():
    data = samples.recording(samples.tone(4), "flac", "flac")
    recording = opened(data[: len(data) * 3 // 4])
    assert list(recording.windows())
    assert recording.damaged


def test_a_playlist_is_not_followed_and_length_is_limited(tmp_path, monkeypatch):
    (tmp_path / "own.wav").write_bytes(samples.silence())
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InvalidInput, match="no sound"):
        opened(b"ffconcat version 1.0\nfile own.wav\n")
    for data in (samples.silence(5), samples.recording(samples.tone(5), "webm", "libopus", 48000, live="1")):
        with pytest.raises(TooLarge, match="ODEL_STT_MAX_HOURS"):
            list(opened(data, max_hours=0.001).windows())


def test_subtitles(shared):
    transcriber = ScriptedTranscriber()
    transcriber.segments = [
        Segment(id=0, start=0.5, end=59.9996, text=" A <b>"),
        Segment(id=1, start=60, end=3725.04, text="C"),
    ]
    with serve("stt", shared, transcriber) as stt:

        def as_format(name):
            form = {"response_format": name}
            return stt.loaded().post("/v1/audio/transcriptions", data=form, files={"file": b"x"}).text

        assert as_format("srt") == "1\n00:00:00,500 --> 00:01:00,000\nA <b>\n\n2\n00:01:00,000 --> 01:02:05,040\nC\n\n"
        assert as_format("vtt").startswith("WEBVTT\n\n00:00:00.500 --> 00:01:00.000\nA &lt;b&gt;\n\n")
        assert as_format("json") == '{"text":"What time is it?"}'
