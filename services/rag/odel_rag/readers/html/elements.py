"""Elements that show something other than the text inside them."""

import re
from collections.abc import Callable
from itertools import islice

from lxml import etree
from turbohtml import Element

from odel_rag.readers.equations import mathml_equation
from odel_rag.readers.file import File
from odel_rag.readers.list_labels import Numerals, spell
from odel_rag.readers.omissions import Omission

_LIST_TYPES = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_LIST_TYPES |= {"lower-roman": "i", "upper-roman": "I"}
_NUMERALS = {"a": Numerals.LETTERS, "i": Numerals.ROMAN}
_INTEGER = re.compile(r"\s*(-?\d{1,9})")
_NEAREST = 3


def replacement(element: Element, file: File) -> str | None:
    match element.tag:
        case "img" | "area":
            return f" {element.attr('alt') or ''} "
        case "input":
            return f" {_input_text(element)} "
        case "select":
            options = element.select("option[selected]") or element.select("option")[:1]
            return f" {', '.join(option.text.strip() for option in options)} "
        case "textarea":
            return f" {element.text} "
        case "svg":
            return f" {' '.join(' '.join(text.strings) for text in element.select('text'))} "
        case "math":
            return mathml_equation(etree.fromstring(f"<math>{element.inner_xml}</math>", etree.XMLParser(recover=True)))
        case "iframe" | "object" | "embed" | "canvas" | "video" | "audio":
            file.omit(Omission.OBJECTS)
            return " "
    return None


def is_note_mark(raised: Element) -> bool:
    """Raised text that links to a place in the page. An exponent links to nothing."""
    near = [raised, *islice(raised.ancestors, _NEAREST), *islice(raised.descendants, _NEAREST)]
    return any(isinstance(node, Element) and node.tag == "a" and _is_short_link_within_page(node) for node in near)


def list_labels(items: Element, list_style: str, is_displayed: Callable[[Element], bool]) -> dict[Element, str]:
    entries = [child for child in items if isinstance(child, Element) and child.tag == "li" and is_displayed(child)]
    if items.tag == "ul" or list_style == "none":
        return dict.fromkeys(entries, "- ")
    kind = _LIST_TYPES.get(list_style) or items.attr("type") or "1"
    step = 1 if items.attr("reversed") is None else -1
    number, labels = integer(items, "start", 1 if step > 0 else len(entries)), {}
    for entry in entries:
        number = integer(entry, "value", number)
        labels[entry] = f"{spell(number, _NUMERALS.get(kind.lower(), Numerals.ARABIC), upper=kind.isupper())}. "
        number += step
    return labels


def integer(element: Element, name: str, default: int) -> int:
    return int(given[1]) if (given := _INTEGER.match(element.attr(name) or "")) else default


def _is_short_link_within_page(link: Element) -> bool:
    """A long one is a heading in a table of contents, which may have an exponent in it."""
    return (
        "#" in (link.attr("href") or "") and len(link) <= _NEAREST and not re.search(r"\w\s+\w+\s+\w|\w{9}", link.text)
    )


def _input_text(field: Element) -> str:
    kind = (field.attr("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return "☐" if field.attr("checked") is None else "☒"
    return "" if kind in ("hidden", "password", "file") else field.attr("value") or ""
