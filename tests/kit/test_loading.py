import errno
import threading

import pytest

from odel.errors import Unavailable
from odel.serving.loading import Loaded
from odel.settings import SharedSettings
from tests.support.scripted import ScriptedSpeaker
from tests.support.servers import error_of, wait_until
from tests.support.stack import serve


def test_health_tells_loading_from_ready(shared):
    release, reports = threading.Event(), []

    def load(report):
        reports.append(report)
        report("downloading")
        release.wait()
        return Loaded(ScriptedSpeaker(), "voice", "cpu")

    with serve("tts", shared, load=load) as tts:
        wait_until(lambda: tts.get("/health").json()["detail"] == "downloading")
        assert error_of(tts.post("/v1/audio/speech", json={"input": "a"}), 503)["code"] == "model_loading"
        assert tts.get("/ready").status_code == 503
        release.set()
        tts.loaded()
        reports[0]("a progress bar's last word")
        expected = {"status": "ready", "model": "voice", "device": "cpu", "detail": None, "queue_full": False}
        assert tts.get("/health").json() == expected
        assert (tts.get("/ready").status_code, tts.get("/v1/models").json()["data"][0]["id"]) == (204, "voice")


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        (Unavailable("Set HF_TOKEN."), "Set HF_TOKEN."),
        (OSError(errno.ENOSPC, "No space left on device"), "Free some space"),
        (ImportError("No module named piper"), "Install Odel's 'tts' extra"),
        (ValueError("bad header\nand a long trace"), "(bad header). Check ODEL_TTS_MODEL"),
    ],
)
def test_a_service_that_cannot_load_stays_up_with_one_line(shared, error, remedy):
    def load(_):
        raise error

    with serve("tts", shared, load=load) as tts:
        health = tts.loaded().get("/health").json()
        assert health["status"] == "unavailable"
        assert remedy in health["detail"]
        assert health["detail"] in error_of(tts.post("/v1/audio/speech", json={"input": "a"}), 503)["message"]


def test_the_token_guards_everything_but_the_probe():
    with serve("tts", SharedSettings(profile="tiny", service_token="secret"), ScriptedSpeaker()) as tts:
        wait_until(lambda: tts.get("/ready").status_code == 204)
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é".encode()}):
            error_of(tts.get("/v1/models", headers=headers), 401)
        assert tts.get("/v1/models", headers={"Authorization": "Bearer secret"}).status_code == 200
