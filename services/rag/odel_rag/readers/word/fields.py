"""A field is saved as an instruction and then its last result. Only the result is seen."""

from odel_rag.readers.markup import Element, attribute, children, find, integer, is_on


class Fields:
    def __init__(self) -> None:
        self._open: list[bool] = []
        """For each field that has begun, whether its instruction is still going on."""
        self._instructions = 0

    @property
    def in_instruction(self) -> bool:
        return self._instructions > 0

    def pass_mark(self, mark: Element) -> str:
        """Returns what a form's check box or drop-down list shows, since these have no result."""
        kind = attribute(mark, "fldCharType")
        if kind == "begin":
            self._open.append(True)
            self._instructions += 1
            return _choice(find(mark, "ffData"))
        if self._open:
            self._instructions -= self._open.pop()
            if kind == "separate":
                self._open.append(False)
        return ""

    def end_paragraph(self) -> None:
        """A field that is never closed must not swallow the rest of the document."""
        self._open, self._instructions = [], 0


def _choice(form: Element | None) -> str:
    if (box := find(form, "checkBox")) is not None:
        return "☒" if is_on(next(children(box, "checked"), find(box, "default"))) else "☐"
    menu = find(form, "ddList")
    entries = dict(enumerate(map(attribute, children(menu, "listEntry"))))
    return entries.get(integer(find(menu, "result"), default=integer(find(menu, "default"))), "")
