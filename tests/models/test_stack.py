"""`odel up` on the tiny profile: seven processes and real models."""

import base64
import io
import re

import httpx
import numpy as np
import pytest
from httpx_sse import EventSource
from PIL import Image

from odel.services import DEFAULT_PORTS, env_prefix
from odel_stt.recording import Recording
from tests.support import checkpoints, samples
from tests.support.servers import Command, error_of, events_of, free_ports
from tests.support.stack import check_turn, notice_codes

pytestmark = [pytest.mark.models, pytest.mark.timeout(1200)]


@pytest.fixture(scope="module")
def drawing_model(tmp_path_factory):
    return checkpoints.stable_diffusion(tmp_path_factory.mktemp("sd"))


@pytest.fixture(scope="module")
def odel(tmp_path_factory, drawing_model):
    ports = dict(zip(DEFAULT_PORTS, free_ports(7), strict=True))
    environment = {f"{env_prefix(name)}PORT": port for name, port in ports.items()}
    with Command(tmp_path_factory.mktemp("up"), "up", ODEL_IMAGEGEN_MODEL=drawing_model, **environment) as command:
        command.wait_for("Odel is ready", timeout=900)
        yield {
            name: httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)
            for name, port in ports.items()
        }
    assert "Traceback" not in command.output


def chat(odel, message=None, files=(), **fields):
    """Without tools, which a model this small chooses at random."""
    data = {"message": message or "", "temperature": 0, "max_tokens": 40, "tools": "", **fields}
    events = list(events_of(odel["gateway"].post("/chat", data=data, files=[("file", ("it", file)) for file in files])))
    check_turn(events)
    assert events[-1]["status"] == "completed", events[-1]
    return events[-1]


def speech(odel, text, audio_format):
    return odel["tts"].post("/v1/audio/speech", json={"input": text, "response_format": audio_format}).content


def words(text):
    return re.findall(r"\w+", text.lower())


def test_every_service_is_ready(odel):
    health = odel["gateway"].get("/health").json()
    assert health["status"] == "ready", health
    assert health["services"]["llm"]["device"] == "cpu (OpenVINO int8)"


def test_a_spoken_reply_is_heard_again(odel):
    done = chat(odel, "What is the capital of France?", speak=True)
    first = done["audio"][0]
    assert "Paris" in done["text"]
    assert "paris" in words(chat(odel, files=[odel["gateway"].get(first["url"]).content])["transcript"])


@pytest.mark.parametrize("audio_format", ["mp3", "opus", "aac", "flac"])
def test_compressed_recordings_are_transcribed(odel, audio_format):
    done = chat(odel, files=[speech(odel, "Please open the window this morning.", audio_format)], max_tokens=1)
    assert "window" in words(done["transcript"])


def test_silence_gives_no_words_and_nothing_to_say_is_no_error(odel):
    done = chat(odel, files=[samples.silence(3)])
    assert (done["transcript"], notice_codes(done)) == ("", ["no_speech"])
    assert all(speech(odel, text, "wav").startswith(b"RIFF") for text in ("!", "🎉"))
    error_of(odel["stt"].post("/v1/audio/transcriptions", files={"file": b"no sound"}), 422)


def test_faint_noise_gives_no_words(odel):
    noise = np.random.default_rng(0).normal(0, 100, 3 * 16000).astype(np.int16)
    done = chat(odel, files=[samples.recording(noise)])
    assert (done["transcript"], notice_codes(done)) == ("", ["no_speech"])


def heard_as_samples(odel, text):
    ((_, floats),) = Recording(io.BytesIO(speech(odel, text, "wav")), max_hours=1).windows()
    return (floats * 2**15).astype(np.int16)


@pytest.mark.parametrize(
    ("name", "declared", "container", "codec"),
    [("note.wav", "audio/wav", "webm", "libopus"), ("note.webm", "audio/webm", "mp4", "aac")],
)
def test_a_recording_under_a_wrong_name_is_transcribed(odel, name, declared, container, codec):
    data = samples.recording(heard_as_samples(odel, "Please open the window this morning."), container, codec, 48000)
    fields = {"stream": False, "tools": "", "max_tokens": 1}
    done = odel["gateway"].post("/chat", data=fields, files={"file": (name, data, declared)}).json()
    assert "window" in words(done["transcript"])


def test_a_long_recording_streams_its_progress_and_keeps_its_times(odel):
    said = heard_as_samples(odel, "Please open the window this morning.")
    sound = np.concatenate([said, np.zeros(150 * 16000 - len(said), np.int16), said])
    form = {"stream": True, "timestamp_granularities[]": "word"}
    response = odel["stt"].post("/v1/audio/transcriptions", data=form, files={"file": samples.recording(sound)})
    *updates, done = [event.json() for event in EventSource(response).iter_sse() if event.data]
    assert "".join(update.get("delta", "") for update in updates) == done["text"]
    assert [update["position"] < update["duration"] for update in updates if "position" in update] == [True]
    times = [word["start"] for word in done["words"] if "window" in word["word"].lower()]
    assert (done["language"], times) == ("en", [pytest.approx(1, abs=1), pytest.approx(151, abs=1)])


def test_150_words_without_punctuation_are_spoken_to_the_last(odel):
    text = "and then we walked along the road to the town " * 15 + "where we found a window"
    ending = samples.recording(heard_as_samples(odel, text)[-3 * 16000 :])
    assert "window" in words(odel["stt"].post("/v1/audio/transcriptions", files={"file": ending}).json()["text"])


def test_a_picture_is_seen(odel):
    url = "data:image/png;base64," + base64.b64encode(samples.picture((257, 27), "blue")).decode()
    parts = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": "What color is this <image>?"}]
    body = {"messages": [{"role": "user", "content": parts}], "max_tokens": 24}
    answer = odel["vision"].post("/v1/chat/completions", json=body)
    assert "blue" in words(answer.json()["choices"][0]["message"]["content"])
    assert chat(odel, "What is this?", [samples.picture((1, 1))])["text"]


def test_a_question_finds_its_passage_by_meaning(odel):
    texts = ["The automobile is kept in the garage behind the bakery.", "Tulips flower in April.", "Ada likes chess."]
    documents = [{"id": number, "text": text} for number, text in enumerate(texts)]
    odel["gateway"].post("/collections/home/documents", json={"documents": documents}).raise_for_status()
    found = odel["gateway"].post("/collections/home/search", json={"query": "where car parked"}).json()["results"]
    assert found[0]["text"] == texts[0]
    done = chat(odel, "Where is the automobile kept?", [samples.pdf(texts[1], texts[0])])
    assert (2, texts[0]) in [(source["page"], source["text"].strip()) for source in done["sources"]]
    assert "garage" in done["text"]


def test_a_drawing_equals_diffusers_own(odel, drawing_model):
    import torch
    from diffusers import StableDiffusionPipeline

    (drawn,) = odel["imagegen"].post("/v1/images/generations", json={"prompt": "a lion", "seed": 3}).json()["data"]
    direct = StableDiffusionPipeline.from_pretrained(drawing_model)("a lion", generator=torch.manual_seed(3)).images[0]
    assert Image.open(io.BytesIO(base64.b64decode(drawn["b64_json"]))).tobytes() == direct.tobytes()
