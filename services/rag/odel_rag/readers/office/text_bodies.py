"""The text in a shape, in a slide's table or in a chart's title."""

from collections.abc import Iterator, Sequence

from odel_rag.readers.equations import office_equation
from odel_rag.readers.file import File
from odel_rag.readers.list_labels import Numerals, spell
from odel_rag.readers.markup import Element, attribute, children, find, integer, name_of, shown_children
from odel_rag.readers.office.symbols import as_drawn
from odel_rag.readers.spans import Look, Span, plain_text

_NUMERALS = {"alpha": Numerals.REPEATED_LETTERS, "roman": Numerals.ROMAN}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}


def body_text(body: Element | None, file: File, inherited_styles: Sequence[Element | None] = ()) -> str:
    styles = [find(body, "lstStyle"), *inherited_styles]
    counts: dict[int, tuple[tuple[str, int], int]] = {}
    lines = []
    for paragraph in children(body, "p"):
        spans = list(_spans(paragraph, file))
        if not any(span.text.strip() for span in spans):
            continue
        own = find(paragraph, "pPr")
        level = min(max(integer(own, "lvl"), 0), 8)
        numbering = _numbering([own, *(find(style, f"lvl{level + 1}pPr") for style in styles)])
        previous, count = counts.get(level, (None, 0))
        counts = {above: entry for above, entry in counts.items() if above < level}
        label = ""
        if numbering:
            counts[level] = numbering, count + 1 if numbering == previous else numbering[1]
            label = _label(numbering[0], counts[level][1])
        if (text := plain_text(spans, file)).strip():
            lines.append(label + text)
    file.count_characters(sum(map(len, lines)))
    return "\n".join(lines)


def _spans(paragraph: Element, file: File) -> Iterator[Span]:
    for piece in shown_children(paragraph):
        match name_of(piece):
            case "br":
                yield Span("\n")
            case "m":
                yield Span(office_equation(piece))
            case "r" | "fld" if attribute(piece, "type") != "slidenum":
                yield _run(piece, file)


def _run(run: Element, file: File) -> Span:
    properties, text = find(run, "rPr"), run.findtext("{*}t") or ""
    text = as_drawn(text, attribute(find(properties, "latin"), "typeface"), file)
    if symbol_font := attribute(find(properties, "sym"), "typeface"):
        text = "".join(as_drawn(each, symbol_font, file) if "\uf000" <= each <= "\uf0ff" else each for each in text)
    if attribute(properties, "strike") not in ("", "noStrike"):
        return Span(text, Look.STRUCK)
    baseline = float(attribute(properties, "baseline").rstrip("%") or 0)
    return Span(text, Look.RAISED if baseline > 0 else Look.LOWERED if baseline < 0 else Look.PLAIN)


def _numbering(styles: list[Element | None]) -> tuple[str, int] | None:
    """The scheme and the first number, from the nearest style that says anything of bullets."""
    for style in styles:
        for setting in () if style is None else style:
            if name_of(setting) == "buAutoNum":
                return attribute(setting, "type"), integer(setting, "startAt", 1)
            if name_of(setting) in ("buNone", "buChar", "buBlip"):
                return None
    return None


def _label(scheme: str, number: int) -> str:
    """A scheme has a name such as alphaLcParenR."""
    pattern = next((pattern for ending, pattern in _PUNCTUATION.items() if scheme.endswith(ending)), "{}.")
    return pattern.format(spell(number, _NUMERALS.get(scheme[:5], Numerals.ARABIC), upper="Uc" in scheme)) + " "
