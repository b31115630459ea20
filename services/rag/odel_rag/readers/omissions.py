"""What a file holds and its text does not, so that the user can be told."""

from enum import Enum

from odel.wire.common import Notice

# Smaller pictures are mostly logos and icons, and a notice for those would come with nearly every file.
SMALLEST_NOTED_PICTURE_CM2 = 20


class Omission(Enum):
    STRUCK = "struck-out or deleted text"
    HIDDEN = "hidden text"
    HIDDEN_CELLS = "hidden rows, columns or sheets"
    HIDDEN_SLIDES = "hidden slides"
    COMMENTS = "comments"
    PICTURES = "pictures"
    OBJECTS = "embedded objects"
    ENCRYPTED = "the text of encrypted messages"
    ATTACHMENTS = "further attachments, or parts of them"
    SYMBOLS = "characters of a symbol font"
    RESULTS = "the results of formulas or fields, which were not saved with it"


def notices_of(omissions: set[Omission], title: str) -> list[Notice]:
    named = "; ".join(omission.value for omission in Omission if omission in omissions)
    return [Notice(code="content_left_out", message=f"Left out of {title}: {named}.")] if named else []
