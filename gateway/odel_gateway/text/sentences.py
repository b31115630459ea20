"""Cutting streamed text into sentences, in the same places however it arrives."""

import re

LONGEST_SENTENCE = 400

_END = re.compile(r"""[.!?…]["'”’)\]*_]*(?=\s)|[。！？]|\n""")  # noqa: RUF001
_BEFORE_A_NAME = "Mr|Mrs|Ms|Dr|Prof|Rev|Hon|Sen|Rep|Gov|Gen|Col|Capt|Lt|Sgt|St|Mt|Ft|Fig|Vol"
# A list's number, an initial, or a common abbreviation.
_NOT_AN_END = re.compile(rf"(^\s*\d{{1,3}}|\b[A-HJ-Z]|\b({_BEFORE_A_NAME}|vs|cf|approx|e\.g|i\.e))\.$")
_CODE_FENCE = re.compile(r"\s*(```|~~~)[\w+#-]*\s*")


class SentenceSplitter:
    def __init__(self) -> None:
        self._text = ""

    def feed(self, text: str) -> list[str]:
        self._text += text
        pieces = []
        while end := self._first_end():
            pieces.append(self._text[:end])
            self._text = self._text[end:]
        return _with_words(pieces)

    def flush(self) -> list[str]:
        rest, self._text = self._text, ""
        return _with_words([rest])

    def _first_end(self) -> int | None:
        window = self._text[:LONGEST_SENTENCE]
        if mark := _ending_mark("", window):
            return mark.end()
        if len(window) == LONGEST_SENTENCE:
            return window.rfind(" ") + 1 or LONGEST_SENTENCE
        return None


def end_of_sentence(sentence: str, gap: str) -> int | None:
    """Where the mark that ends `sentence` stands in `gap`, the characters between its last word and the next."""
    mark = _ending_mark(sentence, gap)
    return mark.start() if mark else None


def _ending_mark(before: str, text: str) -> re.Match[str] | None:
    marks = _END.finditer(text)
    return next(
        (mark for mark in marks if mark[0] == "\n" or not _NOT_AN_END.search(before + text[: mark.end()])), None
    )


def split_sentences(text: str) -> list[str]:
    splitter = SentenceSplitter()
    return splitter.feed(text) + splitter.flush()


def _with_words(pieces: list[str]) -> list[str]:
    return [piece.strip() for piece in pieces if any(map(str.isalnum, piece)) and not _CODE_FENCE.fullmatch(piece)]
