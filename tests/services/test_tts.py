import io

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from odel.settings import SharedSettings
from odel_tts.plain_text import speakable
from odel_tts.quantities import in_words
from tests.support.scripted import ScriptedSpeaker
from tests.support.stack import serve


def test_every_word_is_spoken_and_no_mark():
    markdown = "# Plan 🎉\n\nA **bold**, _small_ [step](http://x.test).\n\n- one\n\n```sh\nmake run\n```\n**Half [[open"
    assert " ".join(speakable(markdown).split()) == "Plan. A bold, small step. one. make run. Half open"


@pytest.mark.parametrize("text", ["2 * 3 is 6, at 20°", "C# is #1 for 5% & $3", "If x > 3 or x <= 1", "3-4 well-known"])
def test_signs_that_a_person_would_say_are_kept(text):
    assert speakable(text) == text


@pytest.mark.parametrize(
    ("markdown", "spoken"),
    [
        ("See https://www.example.org/a_b?c=1.", "See example dot org."),
        ("<https://example.org/a> or ![a map](x.png)", "example dot org or a map"),
        ("2. Pour", "2, Pour"),
        ("1980.", "1980,"),
        ("| Tea | Hot |\n|---|:--|\n| Ice | Cold |", "Tea, Hot.\nIce, Cold"),
        ("f(a) => {b} // note", "f(a) b note"),
        ("<b>Hi</b>", "b Hi b"),
    ],
)
def test_links_lists_tables_and_code_are_read_as_a_person_would(markdown, spoken):
    assert speakable(markdown) == spoken


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("dose < 5 mg", "dose less than 5 milligrams"),
        (">5mg/day", "greater than 5 milligrams per day"),
        ("a<b, c >= d, e ≠ f", "a less than b, c greater than or equal to d, e not equal to f"),
        ("x <-3, <$5", "x less than -3, less than 5 dollars"),
        ("$5.3 billion", "5.3 billion dollars"),
        ("$3.50, £1, $0.01, €1,200.00", "3 dollars and 50 cents, 1 pound, 1 cent, 1,200 euros"),
        ("$10k, €2 bn, 20 €, -$20", "10 thousand dollars, 2 billion euros, 20 euros, -20 dollars"),
        ("$5-$10 or $5-10 million", "5 to 10 dollars or 5 to 10 million dollars"),
        ("A$5, 40 USD, ₹500", "5 Australian dollars, 40 US dollars, 500 Indian rupees"),
        ("1 kg, 1.5 kg, 5-10 ml", "1 kilogram, 1.5 kilograms, 5 to 10 milliliters"),
        ("60 km/h at 20℃ on 3 m²", "60 kilometers per hour at 20 degrees Celsius on 3 square meters"),
        ("~5 µg, 10^6, 2 * 3", "about 5 micrograms, 10 to the power of 6, 2 times 3"),
        ("> Quoted -> <a href=x>here</a>", "Quoted a href=x here a"),
    ],
)
def test_signs_money_and_units_are_said_in_words(written, spoken):
    assert in_words(speakable(written), "en-us") == spoken


@pytest.mark.parametrize("text", ["5 in a box", "the 1990s", "4g or 5G", "A-1002 on 2026-03-04", "$HOME", "TOP 10"])
def test_what_only_looks_like_a_quantity_is_left(text):
    assert in_words(text, "en-gb-x-rp") == text


def test_quantities_are_said_in_the_voices_language():
    assert in_words("< 1,5 kg, €2M", "de") == "kleiner als 1,5 Kilogramm, 2 Millionen €"
    assert in_words("€2M", "cmn") == "2 M €"
    assert in_words("< 2 kg", "xx") == "less than 2 kilograms"


@given(st.lists(st.sampled_from([*"0159.,-$€<>=/ kM^~", "mg", "km/h", "USD", " billion", "9" * 40])).map("".join))
def test_no_mix_of_signs_and_numbers_fails_or_loses_a_five(text):
    for language in ("en-us", "fr"):
        assert in_words(text, language).count("5") == text.count("5")


@pytest.fixture(scope="module")
def tts():
    with serve("tts", SharedSettings(profile="tiny"), ScriptedSpeaker()) as server:
        yield server.loaded()


@pytest.mark.parametrize("audio_format", ["mp3", "opus", "aac", "flac", "wav"])
def test_each_format_holds_the_half_second_that_was_said(tts, audio_format):
    response = tts.post("/v1/audio/speech", json={"input": "Hello", "response_format": audio_format})
    with av.open(io.BytesIO(response.content)) as container:
        seconds = sum(frame.samples / frame.sample_rate for frame in container.decode(audio=0))
    assert seconds == pytest.approx(0.5, abs=0.07)


def test_raw_samples_come_at_24_kilohertz(tts):
    assert len(tts.post("/v1/audio/speech", json={"input": "Hello", "response_format": "pcm"}).content) == 24_000
