"""How a page's own style sheets make its elements look. Linked sheets are not in the file, and are not fetched."""

import re
from contextlib import suppress
from typing import NamedTuple

from turbohtml import Document, Element
from turbohtml.cssom import StyleDeclaration, StyleSheet, computed_style

from odel_rag.readers.file import File
from odel_rag.readers.spans import Look

_LOOKS_BY_TAG = {"s": Look.STRUCK, "strike": Look.STRUCK, "del": Look.STRUCK, "sup": Look.RAISED, "sub": Look.LOWERED}
_LOOKS_BY_ALIGNMENT = {"super": Look.RAISED, "sub": Look.LOWERED}
_TELLING_PROPERTIES = ("display", "visibility", "vertical-align", "list-style-type", "white-space")
_SHIFT = re.compile(r"(-?)[0.]*[1-9]")
_SMALL_TYPE = re.compile(r"0?\.[0-8]\d*em|[1-8]\d(\.\d+)?%|smaller")
# Every rule is tried on every element.
_MOST_MATCHES = 50_000_000


class Style(NamedTuple):
    look: Look | None = None
    display: str = ""
    list_style: str = ""
    white_space: str = ""


class Styles:
    def __init__(self, document: Document, file: File) -> None:
        sheets = document.select("style")
        rules = [rule for sheet in sheets if _is_for_screens(sheet) for rule in StyleSheet(sheet.text).rules]
        if rules and len(rules) * len(document.select("*")) > _MOST_MATCHES:
            message = f"{file.title} has too many style rules to apply, so text that they hide or strike out was read."
            file.notify("styles_ignored", message)
            rules = []
        for sheet in sheets:
            if not rules or not _is_for_screens(sheet):
                sheet.extract()
        self._struck: set[Element] = set()
        self._styled: set[Element] = set()
        self._shifted: dict[Element, Look] = {}
        for rule in rules:
            # A browser also skips a rule whose selector it does not know.
            with suppress(ValueError):
                if _strikes(rule.style):
                    self._struck.update(document.select(rule.selector_text))
                if shift := _shift(rule.style):
                    self._shifted |= dict.fromkeys(document.select(rule.selector_text), shift)
                if any(name in rule.style for name in _TELLING_PROPERTIES):
                    self._styled.update(document.select(rule.selector_text))

    def of(self, element: Element) -> Style:
        own = StyleDeclaration.parse(given) if (given := element.attr("style")) else None
        look = _LOOKS_BY_TAG.get(element.tag) or (_shift(own) if own else None) or self._shifted.get(element)
        if element in self._struck or (own and _strikes(own)):
            look = Look.STRUCK
        if element.attr("hidden") not in (None, "until-found"):
            look = Look.HIDDEN
        if not (source := computed_style(element) if element in self._styled else own):
            return Style(look)
        display, visibility, alignment, list_style, white_space = (
            (source.get(name) or "").lower() for name in _TELLING_PROPERTIES
        )
        # Some pages hide their whole body until a script has run.
        if (display == "none" or visibility in ("hidden", "collapse")) and element.tag not in ("html", "body"):
            look = Look.HIDDEN
        return Style(look or _LOOKS_BY_ALIGNMENT.get(alignment), display, list_style, white_space)


def _is_for_screens(sheet: Element) -> bool:
    return (sheet.attr("media") or "").strip().lower() in ("", "all", "screen")


def _shift(style: StyleDeclaration) -> Look | None:
    """LibreOffice's books raise and lower text by moving small type."""
    top, size = _SHIFT.match(style.get("top") or ""), style.get("font-size") or ""
    if top and style.get("position") == "relative" and _SMALL_TYPE.fullmatch(size):
        return Look.RAISED if top[1] else Look.LOWERED
    return None


def _strikes(style: StyleDeclaration) -> bool:
    return any(
        "line-through" in (style.get(name) or "").lower() for name in ("text-decoration", "text-decoration-line")
    )
