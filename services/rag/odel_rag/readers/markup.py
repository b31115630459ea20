"""XML, addressed by local names, since the strict and the usual kind of Office file differ only in their namespaces."""

from collections.abc import Iterator
from functools import cache

from lxml.etree import _Element

Element = _Element


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def find(element: Element | None, path: str) -> Element | None:
    """The first child of each name in `path`, in turn."""
    for tag in _tags(path):
        element = None if element is None else next(element.iterchildren(tag), None)
    return element


def children(element: Element | None, name: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iterchildren(f"{{*}}{name}")


def descendants(element: Element | None, name: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iterdescendants(f"{{*}}{name}")


def shown_children(element: Element) -> Iterator[Element]:
    """Office saves newer content twice, the second time in a form for older programs."""
    for child in element:
        if name_of(child) != "AlternateContent":
            yield child
        elif len(child):
            yield from shown_children(child[0])


def attribute(element: Element | None, name: str = "val") -> str:
    pairs = () if element is None else element.items()
    return next((str(value) for key, value in pairs if str(key).rpartition("}")[2] == name), "")


def integer(element: Element | None, name: str = "val", default: int = 0) -> int:
    given = attribute(element, name)
    return int(given) if given.removeprefix("-").isdecimal() else default


def is_set(element: Element | None, name: str) -> bool:
    return attribute(element, name) in ("1", "true", "on")


def is_on(switch: Element | None) -> bool:
    """For an element such as `<strike/>`, which holds unless its value says otherwise."""
    return switch is not None and attribute(switch) not in ("0", "false", "off")


@cache
def _tags(path: str) -> list[str]:
    return [f"{{*}}{name}" for name in path.split("/")]
