"""PPTX. A slide is a page."""

from collections.abc import Iterator
from dataclasses import replace

from odel_rag.parts import Content, Part, Passage, counted
from odel_rag.readers.archive import Archive, Member
from odel_rag.readers.file import File
from odel_rag.readers.markup import Element, attribute, children, descendants, find, integer, name_of, shown_children
from odel_rag.readers.office.drawings import drawing_parts, is_hidden
from odel_rag.readers.office.text_bodies import body_text
from odel_rag.readers.omissions import Omission

Placeholders = dict[str, Element]


def read(file: File) -> Content:
    deck = Archive(file).main_member()
    entries = list(children(find(deck.root, "sldIdLst"), "sldId"))
    file.check_pages(len(entries))
    templates = _Templates()
    parts: list[Part] = []
    for page, entry in enumerate(entries, start=1):
        if (slide := deck.linked_by(entry)) is None:
            raise ValueError(f"slide {page} is missing")
        if _is_off(slide.root, "show"):
            file.omit(Omission.HIDDEN_SLIDES)
        else:
            parts += [replace(part, page=page) for part in _slide_parts(slide, templates)]
    return Content(parts, f"a presentation with {counted(len(entries), 'slide')}")


class _Templates:
    """Layouts and masters. They lend placeholders their places and numbering, and may show text of their own."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[Member, Placeholders]] = {}
        self._read: set[str] = set()

    def behind(self, slide: Member) -> list[tuple[Member, Placeholders]]:
        found = []
        for kind in ("slideLayout", "slideMaster"):
            if template := next(slide.linked_as(kind), None):
                if template.path not in self._known:
                    shapes = descendants(template.root, "sp")
                    self._known[template.path] = template, {key: shape for shape in shapes for key in _keys(shape)}
                found.append(self._known[template.path])
                slide = found[-1][0]
        return found

    def fixed_text(self, slide: Member) -> Iterator[Part]:
        """Given once, with the first slide that shows it."""
        for template, _ in self.behind(slide):
            if _is_off(slide.root, "showMasterSp"):
                return
            if template.path not in self._read:
                self._read.add(template.path)
                for shape in descendants(template.root, "sp"):
                    if not _keys(shape) and not is_hidden(shape):
                        yield Passage(body_text(find(shape, "txBody"), slide.file))
            slide = template


def _slide_parts(slide: Member, templates: _Templates) -> Iterator[Part]:
    if (tree := find(slide.root, "cSld/spTree")) is not None:
        yield from _shapes(tree, slide, [placeholders for _, placeholders in templates.behind(slide)])
    yield from templates.fixed_text(slide)
    for shape in descendants(slide.root_of("notesSlide"), "sp"):
        if not _keys(shape) or "type body" in _keys(shape):
            yield Passage(body_text(find(shape, "txBody"), slide.file))
    if any(slide.linked_as("comments")):
        slide.file.omit(Omission.COMMENTS)


def _shapes(group: Element, slide: Member, templates: list[Placeholders]) -> Iterator[Part]:
    lineages = [[shape, *_models(shape, templates)] for shape in shown_children(group)]
    for shape, *models in sorted(lineages, key=_position):
        if name_of(shape) == "grpSp" and not is_hidden(shape):
            yield from _shapes(shape, slide, templates)
        elif name_of(shape) == "sp" and models and not is_hidden(shape):
            styles = [find(model, "txBody/lstStyle") for model in models]
            yield Passage(body_text(find(shape, "txBody"), slide.file, styles))
        else:
            yield from drawing_parts(shape, slide)


def _keys(shape: Element) -> list[str]:
    """A placeholder is matched with its model by index or, failing that, by type."""
    mark = find(shape[0], "nvPr/ph") if len(shape) else None
    return [] if mark is None else [f"index {integer(mark, 'idx')}", f"type {attribute(mark, 'type') or 'body'}"]


def _models(shape: Element, templates: list[Placeholders]) -> list[Element]:
    keys, models = _keys(shape), []
    for placeholders in templates:
        models += [placeholders[key] for key in keys if key in placeholders][:1]
        keys = keys[-1:]
    return models


def _position(lineage: list[Element]) -> tuple[int, int]:
    offsets = (find(shape, path) for shape in lineage for path in ("spPr/xfrm/off", "grpSpPr/xfrm/off", "xfrm/off"))
    offset = next((offset for offset in offsets if offset is not None), None)
    return integer(offset, "y"), integer(offset, "x")


def _is_off(element: Element, name: str) -> bool:
    return attribute(element, name) in ("0", "false")
