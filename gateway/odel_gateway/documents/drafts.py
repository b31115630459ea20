"""Text that will be sent on or fed to a program as it is, so that a citation's mark would spoil it."""

import re

from odel_gateway.text.shortening import brief

_WRITE = r"write|compose|prepare|schreib\w*|verfass\w*|entw[ie]rf\w*|escrib\w+|redact\w+|[ée]cri\w+|r[ée]dig\w+"
_LETTER = r"e-?mail|mail|letter|message|memo|reply|reminder|note|brief|nachricht|carta|correo|mensaje|lettre|courriel"
_FORMAT = r"json|csv|tsv|yaml|toml|xml|html|sql|latex"
_START = r"(?:^|[.!?:,\n¿]|\b(?:please|you|and|then|me|bitte|du|sie|und))\s*"
_ASKS_FOR_ONE = re.compile(
    rf"{_START}draft\b"
    rf"|{_START}(?:{_WRITE})\s(?:\S+\s){{0,4}}?(?:{_LETTER}|{_FORMAT}|code|script|function|query)\b"
    rf"|\b(?:only|just|as|into|return|output|nur|als|solo|como)\s(?:(?:an?|valid|plain|raw|in)\s)*(?:{_FORMAT})\b"
    rf"|\b(?:in|en)\s(?:{_FORMAT})\b|\b(?:{_FORMAT})\sonly\b"
    r"|(?:写|起草).{0,12}(?:邮件|封信)",
    re.IGNORECASE,
)
# In any language, a letter opens with a few words and a comma on a line of their own.
_OPENS_A_LETTER = re.compile(
    r"\W*(?:(?:subject|betreff|asunto|objet|主题)\W*[:：].*|(?:dear|尊敬的).{1,60}|\w\S*(?: \S+){0,5},[*_]*)\s*",  # noqa: RUF001
    re.IGNORECASE,
)
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s")


def asks_for_a_draft(words: str) -> bool:
    return bool(_ASKS_FOR_ONE.search(brief(words)))


def opens_a_letter(line: str) -> bool:
    return bool(_OPENS_A_LETTER.fullmatch(line)) and not _LIST_ITEM.match(line)
