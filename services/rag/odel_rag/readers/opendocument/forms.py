"""What has been filled in or ticked in a form."""

from odel_rag.readers.markup import Element, attribute, is_set, name_of


def choice_in(field: Element) -> str:
    """A box or a list that came from a Word form."""
    settings = [(attribute(each, "name"), attribute(each, "value")) for each in field]
    if attribute(field, "type").endswith("FORMCHECKBOX"):
        return "☒" if ("Checkbox_Checked", "true") in settings else "☐"
    entries = [value for name, value in settings if name == "Dropdown_ListEntry"]
    chosen = dict(settings).get("Dropdown_Selected", "0")
    return next((entry for place, entry in enumerate(entries) if str(place) == chosen), "")


def entry_in(control: Element | None) -> str:
    if control is None or name_of(control) in ("password", "hidden"):
        return ""
    if name_of(control) in ("checkbox", "radio"):
        is_ticked = attribute(control, "current-state") == "checked" or is_set(control, "current-selected")
        return f"{'☒' if is_ticked else '☐'} {attribute(control, 'label')}".strip()
    chosen = (attribute(option, "label") for option in control if is_set(option, "current-selected"))
    return attribute(control, "current-value") or ", ".join(chosen) or attribute(control, "label")
