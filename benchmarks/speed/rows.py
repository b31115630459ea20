"""One measurement of each row, on one side."""

import itertools
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from benchmarks.speed.plain import Plain
from benchmarks.speed.sides import Reply, Side
from odel_gateway.agent.definition import Sampling

_NAMES = [
    f"{first}{last}"
    for first in ("Al", "Bren", "Cor", "Dar", "El", "Mar", "Ros", "Val")
    for last in ("a", "en", "ia", "in", "o")
]
_OPENINGS = ["Explain in detail", "Tell me at some length", "Describe for a curious beginner", "Set out step by step"]
_SUBJECTS = [
    "how a refrigerator keeps food cold",
    "how bread is baked at home",
    "how the bicycle came to be invented",
    "why the seasons change",
    "how a canal lock raises a boat",
    "how paper is recycled",
    "why the sea has tides",
    "how a bill becomes a law",
    "how bees choose a new nest",
    "why iron rusts",
    "how a city gets its drinking water",
    "how glaciers shape a valley",
]
_DEFAULT_TEMPERATURE = Sampling().temperature
_PREFILL_TOKENS, _JOINING_TOKENS, _STREAMS = 512, 2000, 8
# The plain loop takes seconds for a few tokens, and its pace is even.
_SCORED_TOKENS = 32


def question(chance: random.Random) -> str:
    """Of about 20 tokens. It starts in one of many ways, so that a cache holds next to none of it."""
    return f"{chance.choice(_NAMES)} here. {chance.choice(_OPENINGS)} {chance.choice(_SUBJECTS)}."


@dataclass
class Trial:
    """Every side gets the same prompts from the same seed."""

    side: Side
    plain: Plain
    paragraphs: list[str]
    max_tokens: int
    chance: random.Random

    def question(self) -> str:
        return question(self.chance)

    def reading(self, tokens: int) -> str:
        text = "\n\n".join(self.chance.sample(self.paragraphs, min(40, len(self.paragraphs))))
        if len(self.plain.tokens_of(text)) < tokens:
            raise SystemExit(f"This row needs {tokens:,} tokens of paragraphs. Give them with --text.")
        return self.plain.cut(f"{self.chance.choice(_NAMES)} here. Summarise this:\n\n{text}", tokens)

    def ask(self, message: str, max_tokens: int | None = None, temperature: float = _DEFAULT_TEMPERATURE) -> Reply:
        self.side.ask(message, reply := Reply(), max_tokens or self.max_tokens, temperature)
        reply.tokens = len(self.plain.tokens_of(reply.text))
        return reply


def decoding(trial: Trial) -> float:
    return trial.ask(trial.question(), _SCORED_TOKENS if trial.side is trial.plain else None).tokens_a_second


def eight_streams(trial: Trial) -> float:
    questions, began = [trial.question() for _ in range(_STREAMS)], time.perf_counter()
    with ThreadPoolExecutor(_STREAMS) as pool:
        return sum(reply.tokens for reply in pool.map(trial.ask, questions)) / (time.perf_counter() - began)


def longest_pause(trial: Trial) -> float:
    asked, joining, stream = trial.question(), trial.reading(_JOINING_TOKENS), Reply()
    with ThreadPoolExecutor(1) as pool:
        streaming = pool.submit(trial.side.ask, asked, stream, trial.max_tokens, _DEFAULT_TEMPERATURE)
        while not (stream.times or streaming.done()):
            time.sleep(0.01)
        trial.ask(joining, 1)
        streaming.result()
    return max(later - earlier for earlier, later in itertools.pairwise(stream.times))


def likelihood(trial: Trial) -> float:
    prompt = trial.plain.prompt(asked := trial.question())
    scores = trial.plain.log_probs(
        prompt + trial.plain.tokens_of(trial.ask(asked, _SCORED_TOKENS, 0.7).text), len(prompt)
    )
    return sum(scores) / len(scores)


@dataclass(frozen=True)
class Row:
    title: str
    measure: Callable[[Trial], float]
    with_plain_loop: bool = False


ROWS = {
    "decoding": Row("Decoding, tokens a second", decoding, True),
    "sampling": Row(
        "The same at temperature 0.7", lambda trial: trial.ask(trial.question(), temperature=0.7).tokens_a_second
    ),
    "prefill": Row(
        "Prefill of 512 tokens, tokens a second",
        lambda trial: _PREFILL_TOKENS / trial.ask(trial.reading(_PREFILL_TOKENS), 1).first_token_s,
    ),
    "streams": Row("Eight streams, tokens a second in all", eight_streams),
    "first-token": Row("First token of a short message, s", lambda trial: trial.ask(trial.question(), 1).first_token_s),
    "pause": Row("Longest pause when 2,000 tokens join, s", longest_pause),
    "likelihood": Row("A sampled token's log-probability in float32", likelihood, True),
}
