"""Summing up one turn, and laying such summaries out for the prompt.

Each turn is summed up once, alone. A small model that rewrites one running summary loses a little of it every time.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from odel_gateway.core.history import Exchange, Summary
from odel_gateway.text.shortening import shortened
from odel_gateway.text.terms import terms
from odel_gateway.upstream.llm import Llm
from odel_gateway.upstream.questions import FewShot, ask_object

_SCHEMA = {
    "type": "object",
    "properties": {"facts": {"type": "array", "items": {"type": "string"}, "maxItems": 6}, "gist": {"type": "string"}},
    "required": ["facts", "gist"],
    "additionalProperties": False,
}
_PROMPT = FewShot(
    "Take notes on one exchange of a chat. In facts, list what the user tells about themselves, their people, things "
    "and plans, with every name and number. A plain question has no facts. In gist, say in a few words what the "
    "reply was.",
    [
        (
            "User: Why do leaves turn red?\nReply: In autumn, trees break down chlorophyll, which uncovers …",
            {"facts": [], "gist": "why leaves turn red"},
        ),
        (
            "User: I teach chemistry in Porto, and my class has 28 pupils. Any ideas for a first lesson?\n"
            "Reply: Start with a colour-change experiment using red cabbage …",
            {
                "facts": ["The user teaches chemistry in Porto.", "The user's class has 28 pupils."],
                "gist": "a red cabbage experiment as a first lesson",
            },
        ),
        (
            "User: Morning! Kwame here. What is a good stretch for the back?\nReply: Try the cat-cow pose …",
            {"facts": ["The user's name is Kwame."], "gist": "a back stretch"},
        ),
        (
            "User: My cousin Lea lent me her piano, how do I tune it?\nReply: You need a tuning lever …",
            {"facts": ["The user's cousin is called Lea.", "The user has Lea's piano."], "gist": "tuning a piano"},
        ),
        (
            "User: Suggest a title for a song about trains\nReply: How about Last Stop Nowhere?",
            {"facts": [], "gist": "the song title Last Stop Nowhere"},
        ),
        (
            "User: How is paper made? By the way, my uncle Rafael arrives on 4 June.\nReply: Wood is pulped, then …",
            {"facts": ["The user's uncle Rafael arrives on 4 June."], "gist": "how paper is made"},
        ),
        (
            "User: Hi, I'm Rosa and I ride an old Vespa. Why does it stall?\nReply: The carburettor may be …",
            {"facts": ["The user's name is Rosa.", "The user rides an old Vespa."], "gist": "why a Vespa stalls"},
        ),
    ],
)
_SUMMARY_TOKENS = 200
_FACTS_HEADING = "Earlier in this conversation, the user told you this:"
_GISTS_HEADING = "Your earlier replies were about:"
_FIRST_PERSON = re.compile(r"\b(I|my|mine|myself|we|our)\b", re.IGNORECASE)
_LINES_PER_COUNT = 64
_terms_of = lru_cache(maxsize=20_000)(terms)


async def summarise(llm: Llm, exchange: Exchange) -> Summary:
    question = f"User: {shortened(exchange.words, 1500, 500)}\nReply: {shortened(exchange.reply, 160)}"
    if notes := await ask_object(llm, _PROMPT, question, _SCHEMA, _SUMMARY_TOKENS):
        return Summary.model_validate(notes)
    # It would fail the same way every time, and the user's own words are a fair summary.
    return Summary(facts=[f"The user wrote: {shortened(exchange.words, 300, 100)}"], gist="")


async def lay_out(llm: Llm, summaries: Sequence[Summary], room: int) -> tuple[str, int]:
    """As much as fits `room` tokens, facts before gists and newer before older; and how many facts did not."""
    facts = _newest_facts(summaries)
    gists = list(dict.fromkeys(summary.gist for summary in summaries[::-1] if summary.gist))
    fitting = await _how_many_fit(llm, f"\n\n{_GISTS_HEADING} .\n\n{_FACTS_HEADING}", [*facts, *gists], room)
    kept_facts, kept_gists = facts[:fitting][::-1], gists[: max(0, fitting - len(facts))][::-1]
    parts = [f"{_GISTS_HEADING} {'; '.join(kept_gists)}."] if kept_gists else []
    parts += ["\n".join([_FACTS_HEADING, *kept_facts])] if kept_facts else []
    return "\n\n".join(parts), len(facts) - len(kept_facts)


async def reminder(llm: Llm, summaries: Sequence[Summary], words: str, room: int) -> str:
    """The facts that may bear on `words`, to stand right before them.

    With facts only in its system message, a small model says that it knows nothing of the user. They are not repeated
    in every turn, because each repeat takes time to read and room in the history.
    """
    asked, about_the_user = terms(words) - terms("user"), _FIRST_PERSON.search(words)
    facts = [fact for fact in _newest_facts(summaries) if about_the_user or asked & _terms_of(fact)]
    if not facts:
        return ""
    ranked = sorted(facts, key=lambda fact: -len(asked & _terms_of(fact)))
    kept = set(ranked[: await _how_many_fit(llm, f"[{_FACTS_HEADING}]\n\n", ranked, room)])
    return "\n".join([f"[{_FACTS_HEADING}", *(fact for fact in facts[::-1] if fact in kept)]) + "]\n\n" if kept else ""


async def _how_many_fit(llm: Llm, frame: str, lines: Sequence[str], room: int) -> int:
    """They are counted a few at a time, since a long conversation has many more than there is room for."""
    fitting, texts = -1, [frame, *lines]
    for start in range(0, len(texts), _LINES_PER_COUNT):
        for size in (await llm.count(texts[start : start + _LINES_PER_COUNT])).counts:
            # Each but the frame takes a line break too.
            if (room := room - size - (fitting >= 0)) < 0:
                return max(fitting, 0)
            fitting += 1
    return fitting


def _newest_facts(summaries: Sequence[Summary]) -> list[str]:
    return list(dict.fromkeys(f"- {fact}" for summary in summaries[::-1] for fact in summary.facts[::-1] if fact))
