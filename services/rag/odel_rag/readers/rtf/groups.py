"""The groups whose content is not running text."""

from collections.abc import Callable

from lxml import etree

from odel_rag.readers.markup import Element
from odel_rag.readers.omissions import SMALLEST_NOTED_PICTURE_CM2

_TWIPS_PER_CM = 1440 / 2.54
_CHECK_BOX, _LIST = 1, 2
_UNSET = 25


class Picture:
    def __init__(self) -> None:
        self.settings: dict[str, int] = {}

    @property
    def is_noted(self) -> bool:
        width, height = (
            self.settings.get(f"pic{side}goal", 0) * self.settings.get(f"picscale{axis}", 100) / 100 / _TWIPS_PER_CM
            for side, axis in ("wx", "hy")
        )
        return not 0 < width * height < SMALLEST_NOTED_PICTURE_CM2


class FormField:
    def __init__(self) -> None:
        self.settings: dict[str, int] = {}
        self.entries: list[str] = []

    @property
    def shown(self) -> str:
        """A text field's entry follows as the field's result, and a box's or a list's does not."""
        kind, value = self.settings.get("fftype"), self.settings.get("ffres", _UNSET)
        value = self.settings.get("ffdefres", 0) if value == _UNSET else value
        if kind == _CHECK_BOX:
            return "☒" if value else "☐"
        return "".join(self.entries[value : value + 1]) if kind == _LIST else ""


def equation_part(parent: Element, word: str) -> tuple[Element, Callable[[str], None]]:
    """An equation's control words are the names of Office's XML with an m in front. Returns what takes its text."""
    element = etree.SubElement(parent, word[1:])

    def write(text: str) -> None:
        if word == "mr":
            etree.SubElement(element, "t").text = text
        else:
            element.set("val", text)

    return element, write
