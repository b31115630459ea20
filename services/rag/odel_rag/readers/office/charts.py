"""A chart as the table of its data, which Office saves with it."""

from collections.abc import Iterator

from odel_rag.parts import Part, Passage, Table
from odel_rag.readers.file import File
from odel_rag.readers.markup import Element, attribute, children, descendants, find, integer, name_of
from odel_rag.readers.office.number_formats import GENERAL, shown
from odel_rag.readers.office.text_bodies import body_text
from odel_rag.readers.omissions import Omission

Points = dict[int, str]


def chart_titles(chart: Element, file: File) -> str:
    """Of the chart and of its axes."""
    titles = (find(title, "tx") for title in descendants(chart, "title"))
    texts = (body_text(find(title, "rich"), file) or " ".join(_points(title).values()) for title in titles)
    return "\n".join(filter(None, texts))


def chart_parts(chart: Element, file: File) -> Iterator[Part]:
    caption = chart_titles(chart, file)
    by_categories: dict[tuple[tuple[int, str], ...], list[tuple[str, Points]]] = {}
    for series in descendants(chart, "ser"):
        data = {name_of(child): child for child in series}
        name = " ".join(text.text or "" for text in descendants(data.get("tx"), "v"))
        categories = tuple(_categories(data.get("cat", data.get("xVal"))).items())
        for key, label in (("val", name), ("yVal", name), ("bubbleSize", f"{name} size")):
            if values := _points(data.get(key), attribute(find(series, "dLbls/numFmt"), "formatCode")):
                by_categories.setdefault(categories, []).append((label, values))
    if not by_categories:
        file.omit(Omission.OBJECTS)
        yield Passage(caption)
    for categories, columns in by_categories.items():
        points = [dict(categories), *(values for _, values in columns)]
        indices = sorted({index for column in points for index in column})
        file.count_characters(len(indices) * len(points) + sum(len(text) for each in points for text in each.values()))
        rows = [[column.get(index, "") for column in points] for index in indices]
        yield Table(["", *(name for name, _ in columns)], rows, caption)


def _categories(source: Element | None) -> Points:
    """An outer level, such as the year over its quarters, is saved only where it changes."""
    if not (levels := [_points(level) for level in descendants(source, "lvl")][:9]):
        return _points(source)
    categories, current = {}, [""] * len(levels)
    for index in sorted(levels[0]):
        current = [level.get(index, text) for level, text in zip(levels, current, strict=True)]
        categories[index] = " ".join(reversed(current)).strip()
    return categories


def _points(source: Element | None, label_code: str = GENERAL) -> Points:
    code = next((code.text or "" for code in descendants(source, "formatCode")), "")
    code = code if label_code in ("", GENERAL) else label_code
    return {
        integer(point, "idx"): _formatted(value.text or "", point.get("formatCode", code))
        for point in descendants(source, "pt")
        for value in children(point, "v")
    }


def _formatted(value: str, code: str) -> str:
    try:
        return shown(float(value), code) if code else " ".join(value.split())
    except ValueError:
        return value
