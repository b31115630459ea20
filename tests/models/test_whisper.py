import io
import wave

import numpy as np
import pytest

from odel.serving.jobs import JobContext
from odel_stt.settings import SttSettings
from odel_stt.transcriber import Listening
from odel_tts.plain_text import speakable
from odel_tts.settings import TtsSettings
from tests.support import samples

pytestmark = pytest.mark.models


def test_a_clip_is_encoded_once_and_heard_as_the_library_hears_it(shared, monkeypatch):
    from faster_whisper import WhisperModel

    from odel_stt.whisper import load

    model, encoded, encode = load(SttSettings(shared=shared), print).backend._model, [], WhisperModel.encode
    monkeypatch.setattr(WhisperModel, "encode", lambda *arguments: encoded.append(1) or encode(*arguments))
    plain = object.__new__(WhisperModel)
    vars(plain).update(vars(model))

    def heard(by, seconds, language=None):
        sound = samples.tone(seconds).astype(np.float32).ravel()
        segments, info = by.transcribe(sound / abs(sound).max(), language, temperature=0, max_new_tokens=4)
        first = next(iter(segments), None)
        return info.language, first and (first.tokens, first.avg_logprob)

    for seconds in (1, 2):
        encoded.clear()
        language, _ = ours = heard(model, seconds)
        assert len(encoded) == 1
        assert ours == heard(plain, seconds, language)


def test_a_spoken_comparison_is_heard_through_an_inverted_channel(shared):
    from odel_stt import whisper
    from odel_tts import piper_speaker

    speaker = piper_speaker.load(TtsSettings(shared=shared), print).backend
    text = speakable("Keep the dose < 5 mg. The company is worth $5.3 billion.")
    speech = speaker.speak(text, speaker.voices[0], 1, JobContext())
    left, file = np.frombuffer(speech.samples, np.int16) // 2, io.BytesIO()
    with wave.open(file, "wb") as stereo:
        stereo.setparams((2, 2, speech.rate, 0, "NONE", ""))
        stereo.writeframes(np.column_stack([left, -left]).tobytes())
    file.seek(0)
    heard = whisper.load(SttSettings(shared=shared), print).backend.transcribe(file, Listening("en"), JobContext()).text
    assert ("less than" in heard, "billion" in heard) == (True, True), heard
