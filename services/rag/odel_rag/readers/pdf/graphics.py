"""The pictures and lines on a page."""

from collections.abc import Iterator
from typing import Any

from pypdfium2 import raw

from odel_rag.readers.layout import Box

# In points.
_THICKEST_STROKE = 4


def picture_areas(page: Any) -> list[float]:
    """In square points."""
    return [(box.right - box.left) * box.height for box in _boxes(page, raw.FPDF_PAGEOBJ_IMAGE)]


def strokes(page: Any) -> list[Box]:
    paths = _boxes(page, raw.FPDF_PAGEOBJ_PATH)
    return [box for box in paths if min(box.height, box.right - box.left) <= _THICKEST_STROKE]


def _boxes(page: Any, kind: int) -> Iterator[Box]:
    for shape in page.get_objects(filter=[kind]):
        bounds, group = shape.get_bounds(), shape.container
        # A shape inside a group is placed in the group's own coordinates.
        while group is not None:
            bounds, group = group.get_matrix().on_rect(*bounds), group.container
        left, bottom, right, top = bounds
        yield Box("", left, -top, right, -bottom)
