import numpy as np
import pytest

from odel_stt.settings import SttSettings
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
