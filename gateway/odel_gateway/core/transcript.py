"""What a turn has read and done so far. Drivers read it, the store keeps its steps, and /v1 rebuilds it."""

from dataclasses import dataclass, field

from odel.wire.llm import Message
from odel_gateway.core.calls import Result, Step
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
            mended = {result.call.name for result in step.results if result.status == "ok"}
            failed = [result for result in failed if result.call.name not in mended]
            failed += [result for result in step.results if result.status in ("failed", "invalid")]
        return failed
