"""Which earlier turns the prompt holds whole, and which as a summary.

The border between them follows from the stored history alone, so undo, retry and delete need not mend anything.
"""

import asyncio
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from odel.errors import TooLarge
from odel.wire.common import StrictModel
from odel.wire.events import NoticeEvent
from odel.wire.llm import Message
from odel_gateway.agent import summaries
from odel_gateway.agent.context import Workspace
from odel_gateway.agent.history import Exchange, Summary
from odel_gateway.upstream.llm import Llm

# What a chat template adds around one message, with room to spare.
_TEMPLATE_TOKENS = 8
_SUMMARIES_AT_ONCE = 4


class MemoryLimits(StrictModel):
    tokens: int | None = Field(None, ge=256)
    """For the whole prompt. None: what the model can read, less room for a reply."""
    messages: int | None = Field(None, ge=0)
    """How many earlier messages are kept whole at most. With 0, nothing is remembered."""
    summarise: bool = True


@dataclass(frozen=True)
class Prompt:
    messages: list[Message]
    notices: list[NoticeEvent]
    reminder: str
    """What was put before the message."""


@dataclass(frozen=True)
class _Layout:
    first_whole: int
    moved: bool
    """Whether the last turn's prompt began elsewhere."""
    summary_room: int
    soon_summarised: int


async def room_beside(llm: Llm, limits: MemoryLimits, system: str, message: str) -> int:
    """The tokens left for passages. Refuses a message that could not be answered even without history."""
    counted = await llm.count([system, message])
    return _room(_budget(limits, counted.context_length), *counted.counts)


class Memory:
    def __init__(self, llm: Llm, limits: MemoryLimits, system: str, workspace: Workspace) -> None:
        self._llm = llm
        self._limits = limits
        self._system = system
        self._workspace = workspace

    async def history(self) -> list[Exchange]:
        return [] if self._limits.messages == 0 else await self._workspace.history()

    async def prompt(self, message: str, words: str = "") -> Prompt:
        """`words` are the user's own part of `message`."""
        history = await self.history()
        return await self._prompt(history, await self._lay_out(history, message), message, words)

    async def summarise_ahead(self) -> None:
        """Between turns, and one at a time, so that a turn neither waits for it nor is much slowed by it."""
        if self._limits.summarise and (history := await self.history()):
            await self._summaries(history[: (await self._lay_out(history, "", ahead=True)).soon_summarised], at_once=1)

    async def warm_next(self) -> None:
        """Have the engine read a prompt that will begin differently, while the user reads the reply.

        One pause may be too short for it, so Odel's own engine, which keeps several prompts, starts some turns early.
        """
        if not (history := await self.history()):
            return
        coming = now = await self._lay_out(history, "")
        if now.soon_summarised and not (now.moved or self._llm.upstream.stand_in):
            coming = await self._lay_out(history, "", ahead=True)
        if now.moved or coming.first_whole > now.first_whole:
            await self._llm.read((await self._prompt(history, coming, "Hello")).messages)

    async def _prompt(self, history: Sequence[Exchange], layout: _Layout, message: str, words: str = "") -> Prompt:
        older, system, notices, reminder = history[: layout.first_whole], self._system, [], ""
        if older and self._limits.summarise:
            found = await self._summaries(older, _SUMMARIES_AT_ONCE)
            reminder_room = layout.summary_room // 3
            summary, facts_left_out = await summaries.lay_out(self._llm, found, layout.summary_room - reminder_room)
            reminder = await summaries.reminder(self._llm, found, words, reminder_room)
            system = "\n\n".join(filter(None, [system, summary]))
            if layout.moved:
                notices.append(
                    _notice("history_summarised", f"The model now has the first {len(older)} turns as a summary.")
                )
            if facts_left_out:
                notices.append(
                    _notice("summary_cut", f"The summary has no room for its oldest {facts_left_out} facts.")
                )
        elif older:
            notices.append(_notice("history_cut", f"The model no longer has the first {len(older)} turns."))
        messages = [Message(role="system", content=system)]
        for past in history[layout.first_whole :]:
            messages += [Message(role="user", content=past.prompt), Message(role="assistant", content=past.reply)]
        messages.append(Message(role="user", content=reminder + message))
        return Prompt([message for message in messages if message.content], notices, reminder)

    async def _summaries(self, exchanges: Sequence[Exchange], at_once: int) -> list[Summary]:
        slots = asyncio.Semaphore(at_once)

        async def made(exchange: Exchange) -> Summary:
            async with slots:
                summary = await summaries.summarise(self._llm, exchange)
            await self._workspace.save_summary(exchange.turn_id, summary)
            return summary

        async with asyncio.TaskGroup() as tasks:
            new = {past.turn_id: tasks.create_task(made(past)) for past in exchanges if past.summary is None}
        return [past.summary or new[past.turn_id].result() for past in exchanges]

    async def _lay_out(self, history: Sequence[Exchange], message: str, *, ahead: bool = False) -> _Layout:
        """With `ahead`, as it will begin once the conversation has grown by a sixth of its room."""
        texts = [self._system, message, *(text for past in history for text in (past.prompt, past.reply))]
        counted = await self._llm.count(texts)
        system_size, message_size, *past_sizes = counted.counts
        questions, replies = past_sizes[::2], past_sizes[1::2]
        sizes = [question + reply + 2 * _TEMPLATE_TOKENS for question, reply in zip(questions, replies, strict=True)]
        budget = _budget(self._limits, counted.context_length)
        room = _room(budget, system_size, message_size) + message_size
        # With room set aside for a message of usual length, the next prompt's start is known before that message is.
        usual_message, summary_share = room // 8, room // 4 if self._limits.summarise else 0

        def first_whole(sizes: list[int], message_size: int) -> int:
            first = first_remembered(
                [*sizes, max(0, message_size - usual_message)], room - usual_message, summary_share
            )
            return first if self._limits.messages is None else max(first, len(sizes) - self._limits.messages // 2)

        first = first_whole(sizes, usual_message + room // 6 if ahead else message_size)
        newest = sum(
            total <= (room - usual_message - summary_share) // 3 for total in itertools.accumulate(sizes[::-1])
        )
        return _Layout(
            first_whole=first,
            moved=bool(history) and first != first_whole(sizes[:-1], questions[-1]),
            summary_room=min(summary_share, room - message_size - sum(sizes[first:])),
            # A short conversation may never need a summary, so it is not made to pay for one.
            soon_summarised=max(first, len(sizes) - newest if sum(sizes) > room // 2 else 0),
        )


def first_remembered(sizes: Sequence[int], budget: int, summary_share: int = 0) -> int:
    """The index from which `sizes` fit the budget, less the summary's share if any are left out. The last one stays.

    On each overflow half the room is freed at once. Sliding by one turn would change the start of the prompt every
    time, and the engine would have to read it all again. How many go follows from their own sizes alone, so the next
    start is known before the turn that overflows.
    """
    first = total = 0
    for last, size in enumerate(sizes):
        total += size
        while total > (limit := budget - (summary_share if first else 0)) and first < last:
            kept = total - limit + (budget - summary_share) // 2
            while total > kept and first < last:
                total -= sizes[first]
                first += 1
    return first


def _notice(code: str, message: str) -> NoticeEvent:
    return NoticeEvent(code=code, message=f"{message} The conversation itself stays whole.")


def _budget(limits: MemoryLimits, context_length: int) -> int:
    readable = context_length - min(1024, context_length // 4)
    return min(readable, limits.tokens or readable)


def _room(budget: int, system_size: int, message_size: int) -> int:
    limit = budget - 3 * _TEMPLATE_TOKENS
    if system_size + message_size > limit:
        raise TooLarge(
            f"The message takes {system_size + message_size:,} tokens with the system message, and the agent has room "
            f"for {limit:,}. Shorten it, or attach the long part as a file.",
            param="message",
        )
    return limit - system_size - message_size
