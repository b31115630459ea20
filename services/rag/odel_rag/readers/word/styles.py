"""Formatting is set on the text itself, or comes from a style, or from the style that a style is based on."""

from odel_rag.readers.markup import Element, attribute, children, find, integer, is_on, is_set, name_of
from odel_rag.readers.spans import LOOKS_BY_ALIGNMENT, Look

Properties = dict[str, Element]

_LONGEST_LINEAGE = 50
# In half points. Smaller shifts only even out a line.
_SMALLEST_SHIFT = 4


class Styles:
    def __init__(self, listing: Element | None) -> None:
        self._styles = {attribute(style, "styleId"): style for style in children(listing, "style")}
        defaults = (key for key, style in self._styles.items() if is_set(style, "default"))
        self._default = next((key for key in defaults if attribute(self._styles[key], "type") == "paragraph"), "")
        self._resolved: dict[tuple[str, str], Properties] = {}

    def style_of(self, paragraph: Element) -> str:
        return attribute(find(paragraph, "pPr/pStyle")) or self._default

    def is_heading(self, style: str) -> bool:
        return attribute(find(self._styles.get(style), "name")).lower().startswith(("heading", "caption"))

    def of_run(self, own: Element | None, paragraph_style: str) -> Properties:
        inherited = self.inherited(paragraph_style, "rPr")
        if own is None:
            return inherited
        given = {name_of(setting): setting for setting in own}
        return inherited | self.inherited(attribute(given.get("rStyle")), "rPr") | given

    def inherited(self, style: str, path: str) -> Properties:
        if (style, path) not in self._resolved:
            properties: Properties = {}
            ancestor = self._styles.get(style)
            for _ in range(_LONGEST_LINEAGE):
                if ancestor is None:
                    break
                if (settings := find(ancestor, path)) is not None:
                    properties = {name_of(setting): setting for setting in settings} | properties
                ancestor = self._styles.get(attribute(find(ancestor, "basedOn")))
            self._resolved[style, path] = properties
        return self._resolved[style, path]


def look_of(run: Properties) -> Look:
    if is_on(run.get("vanish")):
        return Look.HIDDEN
    if is_on(run.get("strike")) or is_on(run.get("dstrike")):
        return Look.STRUCK
    shift = integer(run.get("position"))
    shifted = Look.PLAIN if abs(shift) < _SMALLEST_SHIFT else Look.RAISED if shift > 0 else Look.LOWERED
    return LOOKS_BY_ALIGNMENT.get(attribute(run.get("vertAlign")), shifted)
