"""`remember` and `forget`."""

from collections.abc import Iterable

from odel.wire.gateway import Fact
from odel_gateway.context import TurnContext
from odel_gateway.core.calls import Call
from odel_gateway.text.shortening import one_line
from odel_gateway.text.terms import terms
from odel_gateway.tools.tool import Outcome, Tool, ToolFailed, Updates, required_text, texts

_LONGEST_FACT = 300
# "Remember that" may point at an earlier message.
_MESSAGES = 3
# The model puts a fact into words of its own, but the rest must be the user's.
_LOWEST_SHARE_SAID = 0.5


def was_said(fact: str, messages: Iterable[str]) -> bool:
    stated = terms(fact) - terms("user")
    return len(stated & terms(" ".join(messages))) >= _LOWEST_SHARE_SAID * len(stated)


async def _remember(turn: TurnContext, call: Call) -> Updates:
    fact = one_line(required_text(call, "fact", _LONGEST_FACT), _LONGEST_FACT)
    # Otherwise a document or a web page could plant instructions in every later conversation.
    if not was_said(fact, (await turn.users_words())[-_MESSAGES:]):
        raise ToolFailed("Only what the user has said can be remembered. Keep to their own words.")
    await turn.workspace.remember(fact)
    yield Outcome(f"Remembered: {fact}")


async def _forget(turn: TurnContext, call: Call) -> Updates:
    meant, facts = terms(required_text(call, "fact")) - terms("user"), await turn.workspace.facts()

    def likeness(fact: Fact) -> int:
        return len(meant & terms(fact.text))

    best = max(map(likeness, facts), default=0)
    found = [fact for fact in facts if likeness(fact) == best]
    if best < max(1, _LOWEST_SHARE_SAID * len(meant)):
        raise ToolFailed("No such fact is remembered.")
    if len(found) > 1:
        raise ToolFailed(f"Several facts fit. Name one of them: {' '.join(fact.text for fact in found[:5])}")
    await turn.workspace.forget(found[0].id)
    yield Outcome(f"Forgotten: {found[0].text}")


async def _has_facts(turn: TurnContext) -> bool:
    return bool(await turn.workspace.facts())


REMEMBER = Tool(
    "remember",
    "Keep a personal fact that the user tells, for later conversations.",
    texts(fact="One sentence, with the user's own words."),
    _remember,
    "Remembering",
    read_only=False,
    only_for="a fact",
)
FORGET = Tool(
    "forget",
    "Erase a remembered fact about the user.",
    texts(fact="The fact."),
    _forget,
    "Forgetting",
    read_only=False,
    only_for="this tool",
    is_usable=_has_facts,
)
