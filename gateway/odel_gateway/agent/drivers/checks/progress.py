"""Whether a request has been carried out. Left alone, a small model stops after one call and claims the rest."""

from typing import Literal

from odel_gateway.agent.drivers.retelling import listed, request_of
from odel_gateway.core.transcript import Transcript
from odel_gateway.upstream.llm import Llm
from odel_gateway.upstream.questions import TEXT, FewShot, ask_object, object_of

Left = Literal["call", "write", "nothing"]

_SCHEMA = object_of(thought=TEXT, left={"enum": ["call", "write", "nothing"]})
_TOKENS = 96


def _case(calls: str, request: str, thought: str, left: Left) -> tuple[str, object]:
    return f"Calls so far:\n{calls}\n\nRequest: {request}", {"thought": thought, "left": left}


_PROMPT = FewShot(
    "An assistant works on a request by calling tools. Compare the request with the calls so far, and say what is "
    "left: another call, a text to write, or nothing.",
    [
        _case(
            "soil_moisture(roses) gave: dry",
            "If the soil is dry, water the roses",
            "The soil was checked. Watering the roses has not been done yet.",
            "call",
        ),
        _case("ferry_info(F2) gave: 12 seats left", "Is ferry F2 full?", "The result has the answer.", "nothing"),
        _case(
            "find_ferries(Hull) gave: F2 at 40 euros, F8 at 55 euros",
            "Book the cheapest ferry to Hull",
            "The ferries were listed. Booking F2 has not been done yet.",
            "call",
        ),
        _case(
            "book_ferry(F8) gave: Booked.\nsend_fax(Ola, F8 is booked) gave: Sent.",
            "Book F8 and fax Ola about it",
            "F8 was booked and Ola was faxed. All is done.",
            "nothing",
        ),
        _case(
            "water_bed(roses) gave: Watered.",
            "Water the roses and the herbs",
            "The roses were watered. Watering the herbs has not been done yet.",
            "call",
        ),
        _case(
            "play_song(Clair de lune) gave: Playing.",
            "Play Clair de lune and tell me who composed it",
            "The song was played. The composer is general knowledge.",
            "write",
        ),
        _case(
            "find_ferries(Hull) gave: F2 at 40 euros",
            "When does the ferry to Hull leave?",
            "The result has no time. Looking up F2 has not been done yet.",
            "call",
        ),
        _case(
            "water_bed(herbs) gave: Watered.",
            "My herbs need a drink",
            "The herbs were watered. All is done.",
            "nothing",
        ),
    ],
)


async def what_is_left(llm: Llm, transcript: Transcript) -> Left | None:
    question = f"Calls so far:\n{listed(transcript.results)}\n\n{request_of(transcript)}"
    answer = await ask_object(llm, _PROMPT, question, _SCHEMA, _TOKENS)
    return answer["left"] if answer else None
