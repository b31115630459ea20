"""Asking rag whether passages back a sentence."""

from typing import Literal

from pydantic import BaseModel, Field

from odel.wire.common import StrictModel

LONGEST_SENTENCE = 2000
LONGEST_PASSAGE = 8000
MOST_PASSAGES = 16

Verdict = Literal["supported", "contradicted", "unsupported"]
Unread = Literal["no_model", "language"]


class Passage(StrictModel):
    text: str = Field(max_length=LONGEST_PASSAGE)
    title: str = Field("", max_length=LONGEST_PASSAGE)
    document: str = Field("", max_length=LONGEST_PASSAGE)
    """Passages of one document may back a sentence together."""


class CheckRequest(StrictModel):
    sentence: str = Field(max_length=LONGEST_SENTENCE)
    passages: list[Passage] = Field(max_length=MOST_PASSAGES)
    question: str = Field("", max_length=LONGEST_SENTENCE)
    """What the sentence answers."""


class Quote(BaseModel):
    passage: int
    """Its place in the request, from 0."""
    text: str
    """The passage's own words, with " … " where some are left out."""


class Check(BaseModel):
    verdict: Verdict
    quotes: list[Quote] = []
    """The words that back the sentence, or contradict it."""
    unread: Unread | None = None
    """Why the entailment model could not judge. A sentence is then supported only if a passage has its very words."""
