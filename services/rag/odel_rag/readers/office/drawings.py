"""Shapes, pictures, tables, charts and SmartArt, which look the same inside every Office file."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from odel_rag.parts import Part, Passage, Table
from odel_rag.readers.archive import Member
from odel_rag.readers.file import File
from odel_rag.readers.grids import Grid
from odel_rag.readers.markup import (
    Element,
    attribute,
    children,
    descendants,
    find,
    integer,
    is_set,
    name_of,
    shown_children,
)
from odel_rag.readers.office.charts import chart_parts, chart_titles
from odel_rag.readers.office.text_bodies import body_text
from odel_rag.readers.omissions import SMALLEST_NOTED_PICTURE_CM2, Omission

_UNITS_PER_CM = 360_000
_DEEPEST_INDENT = 8


def drawing_parts(
    element: Element,
    member: Member,
    *,
    read_text_box: Callable[[Element], Iterator[Part]] | None = None,
    chart_data: bool = True,
) -> Iterator[Part]:
    file = member.file
    if is_hidden(element):
        file.omit(Omission.HIDDEN)
        return
    match name_of(element):
        case "txbxContent" if read_text_box:
            yield from read_text_box(element)
        case "txBody":
            yield Passage(body_text(element, file))
        case "textpath":
            yield Passage(attribute(element, "string"))
        case "tbl":
            yield _table(element, file)
        case "chart" if chart := member.linked_by(element):
            yield from chart_parts(chart.root, file) if chart_data else [Passage(chart_titles(chart.root, file))]
        case "relIds" if diagram := member.linked_by(element, "dm"):
            yield Passage(_smart_art(diagram.root, file))
        case "pic":
            size = find(element, "spPr/xfrm/ext")
            if (
                size is None
                or integer(size, "cx") * integer(size, "cy") >= SMALLEST_NOTED_PICTURE_CM2 * _UNITS_PER_CM**2
            ):
                file.omit(Omission.PICTURES)
        case "imagedata":
            file.omit(Omission.PICTURES)
        case "oleObj" | "OLEObject" | "contentPart" | "videoFile" | "audioFile" | "control":
            file.omit(Omission.OBJECTS)
        case _:
            for child in shown_children(element):
                yield from drawing_parts(child, member, read_text_box=read_text_box, chart_data=chart_data)


def is_hidden(shape: Element) -> bool:
    if name_of(shape) in ("inline", "anchor"):
        return is_set(find(shape, "docPr"), "hidden")
    return len(shape) > 0 and name_of(shape[0]).startswith("nv") and is_set(find(shape[0], "cNvPr"), "hidden")


def _table(table: Element, file: File) -> Table:
    grid = Grid(file)
    for row, cells in enumerate(children(table, "tr")):
        for column, cell in enumerate(children(cells, "tc")):
            if not is_set(cell, "hMerge") and not is_set(cell, "vMerge"):
                grid.put(row, column, body_text(find(cell, "txBody"), file))
                grid.merge(row, column, integer(cell, "rowSpan", 1), integer(cell, "gridSpan", 1))
    return grid.table()


def _smart_art(model: Element, file: File) -> str:
    """An outline, so that an organisation chart still says who is under whom."""
    texts = {attribute(point, "modelId"): body_text(find(point, "t"), file) for point in descendants(model, "pt")}
    under: defaultdict[str, list[str]] = defaultdict(list)
    for link in sorted(descendants(model, "cxn"), key=lambda link: integer(link, "srcOrd")):
        if attribute(link, "type") in ("", "parOf"):
            under[attribute(link, "srcId")].append(attribute(link, "destId"))
    lines, waiting = [], [(point, 0) for point in reversed(texts)]
    while waiting:
        point, depth = waiting.pop()
        if text := texts.pop(point, ""):
            lines.append(f"{'  ' * min(depth, _DEEPEST_INDENT)}- {text}")
        waiting += [(below, depth + bool(text)) for below in reversed(under.pop(point, []))]
    return "\n".join(lines)
