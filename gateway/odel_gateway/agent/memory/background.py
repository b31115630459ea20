"""What the model is told in every conversation: the date, and the facts that are remembered of the user."""

import itertools
from datetime import datetime

from odel.wire.events import NoticeEvent
from odel_gateway.agent.definition import Agent
from odel_gateway.agent.prompts import BESIDES_TOOLS
from odel_gateway.context import TurnContext

_FACTS_HEADING = "You remember this about the user from earlier conversations:"
# Of the prompt's budget.
_FACTS_SHARE = 1 / 6


def standing_note(now: datetime, *, lists_tools: bool) -> str:
    """It holds no time of day, which would spoil the cached prompt."""
    return f"Today is {now:%A, %Y-%m-%d} ({now.tzinfo})." + f"\n{BESIDES_TOOLS}" * lists_tools


async def background(turn: TurnContext, agent: Agent) -> tuple[str, list[NoticeEvent]]:
    if agent.bare:
        return "", []
    today = standing_note(turn.now(), lists_tools=bool(agent.tools) and turn.llm.native_tools)
    facts = [f"- {fact.text}" for fact in await turn.workspace.facts()] if agent.knows_facts else []
    if not facts:
        return today, []
    counted = await turn.llm.count([_FACTS_HEADING, *facts[::-1]], agent.tools)
    room = _FACTS_SHARE * agent.memory.budget(counted)
    left_out = min(len(facts), sum(total > room for total in itertools.accumulate(counted.counts)))
    message = f"The model has no room for the oldest {left_out} remembered facts. Erase some."
    notices = [NoticeEvent(code="facts_cut", message=message)] if left_out else []
    return "\n".join([today, *([_FACTS_HEADING, *facts[left_out:]] if facts[left_out:] else [])]), notices
