"""SRT, WebVTT and ASS. What is said runs on as prose, and a source names the time at which its passage begins.

pysubs2 drops WebVTT's speakers, and takes the id of a cue for the last words of the one before.
"""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from odel_rag.chunking import CHUNK_CHARACTERS
from odel_rag.parts import Content, Part, Passage
from odel_rag.readers.decoding import text_of
from odel_rag.readers.file import File
from odel_rag.readers.omissions import Omission

_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,:]\d{1,3})?"
_TIMING = re.compile(rf"^[ \t]*{_TIME}[ \t]*-->.*", re.M)
# After an empty line come only notes, and the next cue's number or id. YouTube begins a cue with a line of spaces.
_END_OF_CUE = re.compile(r"\n\n|(?<=.)\n[ \t]++\n")
_DIALOGUE = re.compile(rf"^Dialogue:[^,\n]*, *{_TIME},(?:[^,\n]*,){{2}}([^,\n]*),(?:[^,\n]*,){{4}}(.*)", re.M)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)? ([^<>]*+)>")
_STRUCK = re.compile(r"<s>[^<]*+</s>|\{\\s1\}[^{]*+")
_MARKUP = re.compile(
    r"\{(?=[^{}]*?\\p[1-9])[^{}]*+\}[^{]*+|\{\\[^{}]*+\}"  # ASS's drawings and styles.
    r"|<rt>[^<]*+|</?(?:[ibucv]|font|lang|ruby|rt)(?:[.\s][^<>]*+)?>|<[\d:.]++>",
    re.I,
)
# YouTube's automatic captions time each word, and show each line again above the next.
_ROLLING = "><c>"


class _Cue(NamedTuple):
    second: int
    speaker: str
    text: str


def read(file: File) -> Content:
    text = re.sub(r"\r\n?", "\n", text_of(file))
    cues = sorted(_dialogue(text) if "\nDialogue:" in text else _timed(text), key=lambda cue: cue.second)
    if not cues:
        return Content([Passage(text)])
    parts: list[Part] = []
    passage, start, last_speaker, last_line, is_rolling = "", 0, "", "", _ROLLING in text
    for second, speaker, marked in cues:
        for line in _lines(marked, file):
            if is_rolling and line == last_line:
                continue
            if passage and len(passage) + len(speaker) + len(line) + 3 > CHUNK_CHARACTERS:
                parts.append(Passage(passage.strip(), place=f"from {_clock(start)}"))
                passage = last_speaker = ""
            start = start if passage else second
            opening = f"\n{speaker}: " if speaker and speaker != last_speaker else "\n" if line[0] == "-" else " "
            file.count_characters(len(opening) + len(line))
            passage, last_speaker, last_line = passage + opening + line, speaker, line
    parts.append(Passage(passage.strip(), place=f"from {_clock(start)}"))
    return Content(parts, f"subtitles of which the last begins at {_clock(cues[-1].second)}")


def _timed(text: str) -> Iterator[_Cue]:
    _, *fields = _TIMING.split(text)
    for hours, minutes, seconds, rest in zip(*[iter(fields)] * 4, strict=True):
        before, *voices = _VOICE.split(_END_OF_CUE.split(rest, maxsplit=1)[0])
        for speaker, words in [("", before), *zip(voices[::2], voices[1::2], strict=True)]:
            yield _Cue(_second(hours, minutes, seconds), html.unescape(speaker).strip(), words)


def _dialogue(text: str) -> Iterator[_Cue]:
    for hours, minutes, seconds, speaker, words in _DIALOGUE.findall(text):
        yield _Cue(_second(hours, minutes, seconds), speaker.strip(), re.sub(r"\\[Nnh]", " ", words))


def _lines(marked: str, file: File) -> list[str]:
    kept, strikes = _STRUCK.subn("", marked)
    if strikes:
        file.omit(Omission.STRUCK)
    lines = html.unescape(_MARKUP.sub("", kept)).split("\n")
    return [" ".join(line.split()) for line in lines if line.strip()]


def _second(hours: str | None, minutes: str, seconds: str) -> int:
    return 3600 * int(hours or 0) + 60 * int(minutes) + int(seconds)


def _clock(second: int) -> str:
    return f"{second // 3600}:{second // 60 % 60:02}:{second % 60:02}"
