"""What a file's styles say about how its text looks, and which headers and footers it shows."""

from collections.abc import Iterator
from typing import NamedTuple

from odel_rag.readers.archive import Member
from odel_rag.readers.markup import Element, attribute, children, descendants, find, name_of
from odel_rag.readers.spans import Look

_DEEPEST_INHERITANCE = 32
Properties = dict[str, str]


class Lettering(NamedTuple):
    struck: bool = False
    hidden: bool = False
    script: Look = Look.PLAIN
    font: str = ""

    @property
    def look(self) -> Look:
        return Look.HIDDEN if self.hidden else Look.STRUCK if self.struck else self.script


class Styles:
    """Those of styles.xml, under the automatic ones of one member. Both members have a P1, and they differ."""

    def __init__(self, shared: Element | None, automatic: Element | None) -> None:
        holders = [find(shared, "styles"), automatic]
        styles = (style for holder in holders for style in children(holder, "style"))
        self._styles = {(attribute(style, "family"), attribute(style, "name")): style for style in styles}
        # A font that is declared twice gets a name such as Symbol1.
        roots = [shared, None if automatic is None else automatic.getparent()]
        faces = (face for root in roots for face in children(find(root, "font-face-decls"), "font-face"))
        self._fonts = {attribute(face, "name"): attribute(face, "font-family").strip("'") for face in faces}
        self._properties: dict[tuple[str, str], Properties] = {}
        self._letterings: dict[tuple[str, str, Lettering], Lettering] = {}
        self.lists = {attribute(each, "name"): each for holder in holders for each in children(holder, "list-style")}
        self.outline = find(shared, "styles/outline-style")

    def properties(self, family: str, name: str) -> Properties:
        """A style's own attributes and those of its text and table, over the ones that it inherits."""
        if (family, name) not in self._properties:
            found: Properties = {}
            style = self._styles.get((family, name))
            for _ in range(_DEEPEST_INHERITANCE):
                if style is not None:
                    holders = [style, find(style, "text-properties"), find(style, "table-properties")]
                    pairs = (pair for holder in holders if holder is not None for pair in holder.items())
                    found = {str(key).rpartition("}")[2]: str(value) for key, value in pairs} | found
                    style = self._styles.get((family, attribute(style, "parent-style-name")))
            self._properties[family, name] = found
        return self._properties[family, name]

    def lettering(self, family: str, name: str, around: Lettering) -> Lettering:
        key = (family, name, around)
        if key not in self._letterings:
            given = self.properties(family, name)
            lines = [given[each] for each in ("text-line-through-style", "text-line-through-type") if each in given]
            self._letterings[key] = Lettering(
                "none" not in lines if lines else around.struck,
                given["display"] == "none" if "display" in given else around.hidden,
                _script(given["text-position"]) if "text-position" in given else around.script,
                self._fonts.get(given.get("font-name", ""), around.font),
            )
        return self._letterings[key]


def shared_styles(content: Member) -> Element | None:
    member = content.beside("styles.xml")
    return member.root if member.path in content.archive else None


def margins(shared: Element | None, pages: set[str]) -> Iterator[Element]:
    """The headers and footers of these page styles, and of those that follow them."""
    masters = {attribute(master, "name"): master for master in descendants(shared, "master-page")}
    following = {attribute(masters.get(name), "next-style-name") for name in pages}
    for name, master in masters.items():
        if name in pages or name in following:
            shown = (margin for margin in master if attribute(margin, "display") != "false")
            yield from (margin for margin in shown if name_of(margin).startswith(("header", "footer")))


def _script(position: str) -> Look:
    """From a value such as "super 58%" or "-33% 58%"."""
    rise = position.strip().partition(" ")[0]
    if not rise.strip("-0.%"):
        return Look.PLAIN
    return Look.LOWERED if rise.startswith(("sub", "-")) else Look.RAISED
