"""The text that is printed on a page."""

import ctypes
import math
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from pypdfium2 import raw

from odel_rag.readers.file import File
from odel_rag.readers.layout import SOFT_HYPHEN, Box
from odel_rag.readers.spans import Look, Span, plain_text

# PDFium's marks for a hyphen that ends a line.
_HYPHENS = "\x02\ufffe"
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SMALLEST_SCRIPT, _LARGEST_SCRIPT = 0.45, 0.85
_MOST_LINES_THROUGH_A_RUN = 50


@dataclass(slots=True)
class _Glyph:
    index: int
    box: Box
    after_space: bool
    look: Look = Look.PLAIN


@dataclass
class _Run:
    box: Box
    """As high as its largest glyph."""
    glyphs: list[_Glyph]


def text_layers(page: Any, strokes: list[Box], file: File) -> dict[int, list[Box]]:
    """The page's text, turned upright, with one layer for each number of quarter turns by which it runs."""
    layers: defaultdict[int, list[_Run]] = defaultdict(list)
    text = page.get_textpage()
    for turns, glyph in _glyphs(text, page.get_bbox()):
        _extend(layers[turns], glyph)
    for turns, runs in layers.items():
        upright = sorted((stroke.turned(turns) for stroke in strokes), key=_middle)
        for run in runs:
            _mark_scripts(run, text, turns)
            _mark_struck(run, upright, text, turns)
    boxes = {turns: [replace(run.box, text=_text(run, file)) for run in runs] for turns, runs in layers.items()}
    return {turns: [box for box in layer if box.text] for turns, layer in boxes.items()}


def _glyphs(text: Any, page_bounds: tuple[float, ...]) -> Iterator[tuple[int, _Glyph]]:
    space, line_break, last = False, False, Box("", 0, 0, 0, 0)
    page_left, page_bottom, page_right, page_top = page_bounds
    for index in range(text.count_chars()):
        character = chr(raw.FPDFText_GetUnicode(text, index))
        if character.isspace() or character == "\0":
            line_break |= character in "\r\n"
            space |= character not in "\r\n"
            continue
        turns = round(raw.FPDFText_GetCharAngle(text, index) / (math.pi / 2)) % 4
        left, bottom, right, top = text.get_charbox(index, loose=True)
        box = Box(SOFT_HYPHEN if character in _HYPHENS else character, left, -top, right, -bottom)
        on_page = right >= page_left and left <= page_right and top >= page_bottom and bottom <= page_top
        box = box.turned(turns)
        # PDFium makes up a line break wherever the baseline shifts, even at an exponent that touches its base.
        space |= line_break and not -0.3 < (box.left - last.right) / max(box.height, last.height, 1) < 0.12
        yield turns, _Glyph(index, box, space, Look.PLAIN if on_page else Look.HIDDEN)
        space, line_break, last = False, False, box


def _extend(runs: list[_Run], glyph: _Glyph) -> None:
    """A gap wider than the text is high ends a run: it is a gutter, or the space between two cells."""
    run, box = runs[-1].box if runs else None, glyph.box
    if run and box.is_level_with(run) and max(box.left - run.right, run.left - box.right) <= run.height:
        runs[-1].glyphs.append(glyph)
        run.left, run.right = min(run.left, box.left), max(run.right, box.right)
        if run.height < _LARGEST_SCRIPT * box.height < 2 * run.height:
            run.top, run.bottom = box.top, box.bottom
    else:
        runs.append(_Run(replace(box), [glyph]))


def _mark_scripts(run: _Run, text: Any, turns: int) -> None:
    """Glyphs that are smaller than the rest of their word, and off its baseline, as small capitals are not."""
    starts = [place for place, glyph in enumerate(run.glyphs) if glyph.after_space and place]
    for start, end in pairwise([0, *starts, len(run.glyphs)]):
        word = run.glyphs[start:end]
        tallest = max(word, key=lambda glyph: glyph.box.height)
        smallest, largest = _SMALLEST_SCRIPT * tallest.box.height, _LARGEST_SCRIPT * tallest.box.height
        for glyph in word:
            if glyph.look is Look.PLAIN and smallest < glyph.box.height < largest:
                rise = (_baseline(tallest, text, turns) - _baseline(glyph, text, turns)) / glyph.box.height
                glyph.look = Look.RAISED if rise > 0.2 else Look.LOWERED if rise < -0.05 else Look.PLAIN


def _baseline(glyph: _Glyph, text: Any, turns: int) -> float:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(text, glyph.index, x, y)
    return Box("", x.value, -y.value, x.value, -y.value).turned(turns).top


def _mark_struck(run: _Run, strokes: list[Box], text: Any, turns: int) -> None:
    """A stroke through most of its letters, which starts and ends with the text. A chart's grid line goes on beyond."""
    line, reach = run.box, run.box.height / 2
    first, last = bisect_left(strokes, line.top, key=_middle), bisect_right(strokes, line.bottom, key=_middle)
    for stroke in strokes[first : min(last, first + _MOST_LINES_THROUGH_A_RUN)]:
        if stroke.height < line.height / 5 and line.left - reach <= stroke.left and stroke.right <= line.right + reach:
            along = [
                glyph for glyph in run.glyphs if stroke.left < (glyph.box.left + glyph.box.right) / 2 < stroke.right
            ]
            letters = [glyph for glyph in along if glyph.box.text.isalnum()]
            if sum(_is_crossed(glyph, _middle(stroke), text, turns) for glyph in letters) > len(letters) / 2:
                for glyph in along:
                    glyph.look = Look.STRUCK


def _is_crossed(glyph: _Glyph, level: float, text: Any, turns: int) -> bool:
    """An underline passes below the baseline, and an overline or a fraction's bar passes clear of the ink."""
    left, bottom, right, top = text.get_charbox(glyph.index)
    ink_top, baseline = Box("", left, -top, right, -bottom).turned(turns).top, _baseline(glyph, text, turns)
    margin = (baseline - ink_top) / 10
    return ink_top + margin < level < baseline - margin


def _middle(box: Box) -> float:
    return (box.top + box.bottom) / 2


def _text(run: _Run, file: File) -> str:
    spans = []
    for glyph in run.glyphs:
        spans += [Span(" ")] * glyph.after_space + [Span(glyph.box.text, glyph.look)]
    text = " ".join(plain_text(spans, file).split())
    file.count_characters(len(text))
    # PDFium gives a character beyond the basic plane as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_LIGATURES)
