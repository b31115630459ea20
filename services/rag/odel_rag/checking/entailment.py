from typing import NamedTuple, Protocol


class Odds(NamedTuple):
    entailed: float
    contradicted: float


class Entailment(Protocol):
    def judge(self, premise: str, claim: str) -> Odds: ...
