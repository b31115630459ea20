"""Waits that only Odel has: in a long conversation, for an answer from documents, and for a spoken reply."""

import random
import secrets
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import httpx

from benchmarks.speed.figures import spread
from benchmarks.speed.rows import question
from benchmarks.speed.sides import HTTP
from odel.client import Odel
from odel.settings import Address
from odel.wire.events import DoneEvent, SourcesEvent
from odel.wire.rag import TextDocument
from odel_gateway.documents.retrieval import passage

_TURNS = 40
_TOKENS_READ_IN_A_SECOND = 5
_DOCUMENTS = 200
_SPOKEN = ["Why is the sea salty?", "What do pandas eat?", "How does a compass work?", "Why do cats purr?"]
_SPOKEN += ["What causes thunder?", "Who was Marie Curie?", "How is cheese made?", "Where do penguins live?"]


def timed(odel: Odel, message: str | None, **fields: Any) -> tuple[dict[str, float], DoneEvent]:
    """When each type of event first came."""
    began = time.perf_counter()
    firsts: dict[str, float] = {}
    for event in odel.stream(message, **fields):
        firsts.setdefault(event.type, time.perf_counter() - began)
    if not isinstance(event, DoneEvent) or event.error:
        raise SystemExit(f"The turn failed: {event}")
    return firsts, event


def conversation(odel: Odel, max_tokens: int) -> Iterator[str]:
    """The next message comes when a person would have read the last reply. It goes on until one has been compacted."""
    name, chance, waits, summarised = secrets.token_hex(8), random.Random(), [], []
    for number in range(1, 3 * _TURNS):
        firsts, done = timed(odel, question(chance), conversation_id=name, collections=[], max_tokens=max_tokens)
        waits.append(firsts["text"])
        summarised += [number for notice in done.notices if notice.code == "history_summarised"]
        if summarised and number >= _TURNS:
            break
        _until_llm_rests(done.usage.completion_tokens / _TOKENS_READ_IN_A_SECOND - firsts["done"] + firsts["text"])
    odel.erase(name)
    worst = max(waits[1:])
    yield f"First token of turns 2 to {len(waits)}, s: {spread(waits[1:])}; compacted before turns {summarised}"
    yield f"  turn 2 {waits[1]:.2f}; the worst, turn {waits.index(worst) + 1}, {worst / waits[1]:.2f} times that"
    yield f"  each turn: {' '.join(f'{wait:.1f}' for wait in waits)}"


def documents(odel: Odel, paragraphs: list[str], rounds: int) -> Iterator[str]:
    """Each question asks about the opening words of a paragraph."""
    name, stored = secrets.token_hex(8), random.sample(paragraphs, min(_DOCUMENTS, len(paragraphs)))
    odel.add_texts([TextDocument(text=text, metadata={"title": "Note"}) for text in stored], collection=name)
    waits, prefills = [], []
    try:
        # The very first such turn also reads a fixed prompt, which is kept from then on.
        odel.erase(odel.chat("Hello", collections=[name], max_tokens=1).conversation_id)
        for text in stored[:rounds]:
            asked = f"What is known about {' '.join(text.split()[:6])}?"
            firsts, done = timed(odel, asked, collections=[name], max_tokens=1)
            # `done` lists only the passages that the reply used.
            events = odel.follow(done.turn_id)
            shown = [source for event in events if isinstance(event, SourcesEvent) for source in event.sources]
            odel.erase(done.conversation_id)
            if shown:
                waits.append(firsts["text"])
                prefills.append(_prefill_s(map(passage, shown)))
    finally:
        odel.remove_collection(name)
    yield f"First token from documents, s: {spread(waits)}"
    yield f"  the passages' prefill {spread(prefills)}; ratio {_ratios(waits, prefills)}"


def speech(odel: Odel) -> Iterator[str]:
    """The questions are spoken by Odel's own voice."""
    turns = []
    with tempfile.TemporaryDirectory() as folder:
        for text in _SPOKEN:
            (clip := Path(folder, "question.wav")).write_bytes(_post("tts", "/v1/audio/speech", input=text).content)
            firsts, done = timed(odel, None, files=[clip], speak=True, collections=[], max_tokens=64)
            odel.erase(done.conversation_id)
            turns.append(firsts)
    heard, written, spoken = ([firsts[kind] for firsts in turns] for kind in ("transcript", "text", "audio"))
    yield f"Spoken question to first audio, s: {spread(spoken)}; ratio {_ratios(spoken, heard)}"
    yield f"  the transcript {spread(heard)}; the first token {spread(written)}"


def _ratios(waits: list[float], bases: list[float]) -> str:
    return spread([wait / base for wait, base in zip(waits, bases, strict=True)])


def _prefill_s(texts: Iterable[str]) -> float:
    message, began = {"role": "user", "content": "\n\n".join(texts)}, time.perf_counter()
    _post("llm", "/v1/chat/completions", messages=[message], max_tokens=1)
    return time.perf_counter() - began


def _post(service: str, path: str, **body: object) -> httpx.Response:
    return HTTP.post(Address.local_url(service) + path, json=body).raise_for_status()


def _until_llm_rests(longest_s: float) -> None:
    """Waiting on, once the summaries are made, would only lengthen the run."""
    deadline, quiet = time.monotonic() + longest_s, 0
    while quiet < 3 and time.monotonic() < deadline:
        time.sleep(0.1)
        metrics = HTTP.get(f"{Address.local_url('llm')}/metrics").text
        quiet = quiet + 1 if 'odel_queue_depth{queue="llm"} 0.0' in metrics else 0
