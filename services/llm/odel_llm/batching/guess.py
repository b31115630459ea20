from dataclasses import dataclass, field

from odel_llm.batching.request import Request


@dataclass
class Guess:
    """Tokens that a reply may go on with, for the next pass to check."""

    request: Request
    limit: int
    least_chance: float
    """That a token and all before it are right, for it to be worth checking."""
    least_gain: float
    """In tokens, for any to be worth checking."""
    tokens: list[int] = field(default_factory=list)
    chance: float = 1.0
    gain: float = 0.0

    def add(self, token: int, chance: float) -> bool:
        """Whether another may follow."""
        self.chance *= chance
        if self.chance < self.least_chance or token in self.request.generation.stop_tokens:
            return False
        self.tokens.append(token)
        self.gain += self.chance
        return len(self.tokens) < self.limit
