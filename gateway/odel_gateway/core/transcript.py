"""What a turn has read and done so far. Drivers read it, the store keeps its steps, and /v1 rebuilds it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from odel.wire.llm import Message
from odel_gateway.core.calls import Call, Result, Step
from odel_gateway.core.history import Exchange


@dataclass
class Transcript:
    opening: list[Message] = field(default_factory=list)
    """The system messages, the earlier turns, and the user's message with its passages and notes."""
    words: str = ""
    """The user's own part of that message. Only these may ask for an action."""
    previous: Exchange | None = None
    steps: list[Step] = field(default_factory=list)
    material: str = ""
    """The passages and notes in the user's message."""
    hint: str = ""
    """What a driver tells the model for one step only."""
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    """In the user's time zone."""

    @property
    def results(self) -> list[Result]:
        return [result for step in self.steps for result in step.results]

    def messages(self) -> list[Message]:
        hint = [Message(role="user", content=self.hint)] if self.hint else []
        return [*self.opening, *(message for step in self.steps for message in step.messages()), *hint]

    def failures(self) -> list[Result]:
        """Those that no later call of the same tool made good."""
        failed: list[Result] = []
        for step in self.steps:
            succeeded = [result.call for result in step.results if result.status == "ok"]
            failed = [result for result in failed if not any(self._mends(call, result.call) for call in succeeded)]
            failed += [result for result in step.results if result.status in ("failed", "invalid")]
        return failed

    def _mends(self, call: Call, failed: Call) -> bool:
        """A call for another thing that the user named is no second try."""
        words = self.words.casefold()
        pairs = (
            (str(value).casefold(), str(call.arguments.get(name, value)).casefold())
            for name, value in failed.arguments.items()
        )
        is_for_another = any(old in words and new in words and old not in new and new not in old for old, new in pairs)
        return call.name == failed.name and not is_for_another
