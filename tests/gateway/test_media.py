"""Pictures and sound in a turn."""

import io
import wave

import pytest
from PIL import Image

from odel.media import identify
from odel_gateway.upstream.external import with_true_length
from tests.support import samples
from tests.support.scripted import PREVIEW, Pause
from tests.support.servers import error_of, events_of
from tests.support.stack import notice_codes, of_type


def test_several_pictures_stay_distinct_and_so_do_those_of_earlier_turns(stack):
    stack.chat(
        "Compare", [("a.png", samples.picture((10, 8))), ("a.png", samples.picture((20, 8)))], conversation_id="c"
    )
    stack.chat("And this?", [("b.heic", samples.picture((30, 8), image_format="HEIF"))], conversation_id="c")
    for note in ("1 of 2, a.png, and see: A picture 10 wide", "2 of 2, a.png, and see: A picture 20 wide", "30 wide"):
        assert note in stack.llm.prompts[1]
    second = stack.http.get("/conversations/c").json()["messages"][0]["files"][1]["id"]
    assert f"{second}, 2 of 2" in stack.llm.prompts[1]
    stack.llm.will_choose("look_at_image", question="What is in it?", file_id=second)
    stack.chat("What was in the second?", conversation_id="c")
    assert stack.vision.seen[-1][1][0].width == 20


def test_an_animation_costs_a_notice(stack):
    gif = samples.picture(image_format="GIF", save_all=True, append_images=[Image.new("RGB", (40, 20), "blue")])
    assert notice_codes(stack.chat("Look", [("a.gif", gif)])) == ["first_frame_only"]


def test_a_drawing_takes_its_options_and_shows_previews_while_chat_goes_on(stack):
    stack.imagegen.pause = Pause()
    stack.llm.will_choose("generate_image", prompt="a fox")
    with stack.open_chat("Draw", image_steps=9, image_negative_prompt="snow", image_size="64x32") as response:
        events = events_of(response)
        assert next(event for event in events if event["type"] == "tool_progress")["preview"] == PREVIEW
        assert stack.chat("hi")["text"] == "Fine."
        stack.imagegen.pause.set()
        assert len(list(events)[-1]["images"]) == 1
    (request,) = stack.imagegen.requests
    assert (request.steps, request.negative_prompt, request.size) == (9, "snow", "64x32")


def test_a_long_recording_reports_progress_while_health_and_chat_answer(stack):
    stack.stt.pause = Pause()
    stack.stt.hears = "We met and talked. " * 400
    with stack.open_chat(files=[("meeting.wav", samples.silence(60))]) as response:
        events = events_of(response)
        progress = next(event for event in events if event["type"] == "transcript_progress")
        assert (progress["position_ms"], progress["duration_ms"]) == (120_000, 3_600_000)
        assert (stack.http.get("/health").json()["status"], stack.chat("hi")["text"]) == ("ready", "Fine.")
        stack.stt.pause.set()
        rest = list(events)
    assert of_type(rest, "transcript")[0]["language"] == "en"
    assert (rest[-1]["status"], rest[-1]["sources"][0]["title"]) == ("completed", "meeting.wav")


def test_voices_are_listed_and_an_unknown_one_is_refused_before_the_turn(stack):
    assert stack.http.get("/voices").json()["data"] == [
        {"id": "first", "default": True},
        {"id": "second", "default": False},
    ]
    assert "first, second" in error_of(stack.refusal("hi", speak=True, voice="third"), 422)["message"]
    stack.servers["tts"].stop()
    assert notice_codes(stack.chat("hi", speak=True, voice="third")) == ["speech_failed"]


def test_speech_is_stored_in_the_format_asked_for(stack):
    for audio_format in ("mp3", "opus", "aac", "flac", "wav"):
        response = stack.http.get(stack.chat("hi", speak=True, audio_format=audio_format)["audio"][0]["url"])
        assert identify(response.content, "it").name.replace("x-", "") == response.headers["content-type"]


@pytest.mark.parametrize("stated", [b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f"])
def test_a_streamed_wav_gets_its_true_length(stated):
    wav = samples.silence(1)
    mended = with_true_length(wav[:4] + stated + wav[8:40] + stated + wav[44:])
    with wave.open(io.BytesIO(mended)) as file:
        assert (mended, file.getnframes()) == (wav, 16000)


def test_code_is_spoken_without_its_fences_or_symbols(stack):
    stack.llm.will_reply("Run:\n```python\nshow_all({x}) # twice\n```\n")
    stack.chat("How?", speak=True)
    assert [text for text, _ in stack.tts.said] == ["Run:", "show all( x ) twice"]
