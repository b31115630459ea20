"""The calls that the gateway's drivers make for a message. No tool runs, and no reply is waited for."""

from collections.abc import Sequence
from contextlib import aclosing
from datetime import UTC, datetime

from odel.wire.events import TextEvent
from odel.wire.llm import CompletionOptions, Message
from odel_gateway.agent.drivers import driver_for
from odel_gateway.agent.memory.background import standing_note
from odel_gateway.agent.prompts import SYSTEM
from odel_gateway.core.calls import Call, Result, Step
from odel_gateway.core.driver import Calls, Offer
from odel_gateway.core.history import Exchange
from odel_gateway.core.transcript import Transcript
from odel_gateway.upstream.llm import Llm


async def calls_for(
    llm: Llm, offer: Offer, words: str, history: Sequence[Exchange] = (), note: str = "", *, steps: int = 1
) -> list[Call]:
    """`note` stands for what was perceived. After each step, the model is told that its calls succeeded."""
    known = standing_note(datetime.now(UTC), lists_tools=llm.native_tools)
    opening = [Message(role="system", content=text) for text in (SYSTEM, known)]
    for past in history:
        opening.append(Message(role="user", content=past.prompt))
        opening += [message for step in past.trace.steps for message in step.messages()]
        opening.append(Message(role="assistant", content=past.reply))
    opening.append(Message(role="user", content=f"{note}\n\n{words}".strip()))
    transcript = Transcript(opening, words, history[-1] if history else None)
    driver = driver_for(llm, CompletionOptions(temperature=0))
    for _ in range(steps):
        calls: Sequence[Call] = ()
        async with aclosing(driver.step(transcript, offer)) as moves:
            async for move in moves:
                calls = move.calls if isinstance(move, Calls) else calls
                if isinstance(move, TextEvent):
                    break
        if not calls:
            break
        transcript.steps.append(Step(results=[Result(call=call, content="Done.", direct=True) for call in calls]))
    return [result.call for result in transcript.results]
