"""Whether the right built-in tools are called, in the right order, with all of them on offer."""

from benchmarks.evaluation.choosing import calls_for
from benchmarks.evaluation.rows import Row, each_row, share
from odel_gateway.core.calls import Call, Result, Step
from odel_gateway.core.driver import Offer
from odel_gateway.core.history import Exchange, Trace
from odel_gateway.tools.built_in import BUILT_IN
from odel_gateway.upstream.llm import Llm

_LISTED = [tool for name, tool in BUILT_IN.items() if name != "search_web"]
_NOTES = {
    "image": "[You look at the attached picture file_0 and see: a photo]",
    "audio": "[You listen to the attached recording file_0 and hear: some words]",
    "document": "Passages from my documents:\n\n(file.txt)\nSome words.",
}
# The sets are older than these, so their labels say nothing of them. Neither changes what the user is told.
_UNLABELLED = ("calculate", "remember")


async def score(llm: Llm, rows: list[Row], jobs: int) -> str:
    async def chosen_for(row: Row) -> list[str]:
        history, attached = [_exchange(past) for past in row.get("history", [])], row.get("attached")
        had_picture = any(past.get("picture") for past in row.get("history", []))
        unusable = {"read_page", "forget"}
        unusable |= set() if had_picture or attached == "image" else {"edit_image"}
        unusable |= set() if had_picture and attached != "image" else {"look_at_image"}
        offer = Offer(_LISTED, [tool for tool in _LISTED if tool.name not in unusable])
        calls = await calls_for(llm, offer, row["message"], history, _NOTES.get(attached or "", ""), steps=3)
        chosen = [call.name for call in calls]
        if chosen != _expected(row):
            print(f"  miss: {row['message']!r} gave {chosen}, not {_expected(row)}")
        return chosen

    pairs = list(zip(map(_expected, rows), await each_row(chosen_for, rows, jobs), strict=True))
    right = sum(expected == chosen for expected, chosen in pairs)
    lenient = sum(expected == [name for name in chosen if name not in _UNLABELLED] for expected, chosen in pairs)
    on_plain = [bool(chosen) for expected, chosen in pairs if not expected]
    return (
        f"right {share(right, len(rows))}, or {lenient} if {' and '.join(_UNLABELLED)} are let pass; "
        f"calls on plain messages {share(sum(on_plain), len(on_plain))}"
    )


def _expected(row: Row) -> list[str]:
    return list(row["tools"]) if "tools" in row else [row["tool"]] if row["tool"] else []


def _exchange(past: Row) -> Exchange:
    words = past["message"]
    if past.get("picture") == "drawn":
        drawn = Result(call=Call(name="generate_image", arguments={"prompt": words}), content="Drew file_0.")
        return Exchange(words, words, "Here is your picture.", trace=Trace(steps=[Step(results=[drawn])]))
    return Exchange(words, f"{_NOTES['image']}\n\n{words}" if past.get("picture") else words, past.get("reply", "OK."))
