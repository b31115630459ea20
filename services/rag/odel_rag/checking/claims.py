"""What a sentence of a reply claims, without its markup and its framing."""

import re

from odel_rag.checking.wording import is_fragment

_FRAMING = re.compile(
    r"^(?:\d{1,3}[.)] |(?:yes|no|however|also|additionally|so|therefore|ja|nein|sí|oui|non), "
    r"|(?:according to|based on|as (?:stated|mentioned) in) [^,]{1,80}, "
    r"|(?:the|your|this) [\w .-]{1,40}? (?:states|says|mentions|indicates|specifies|shows|notes) that )+"
    r"|,? (?:according to|as per|as (?:stated|mentioned|specified) in) (?:the|your) [^,]{1,60}$"
    r"| ?\((?:source: [^()]*|[^()]*\w\.[a-z]{2,4}(?:, [^()]*)?|page \d+)\)",
    re.IGNORECASE,
)
_ASKS_FOR_THE_SUBJECT = re.compile(
    r"(?:who (?!do |does |did |am |can |should |must )|what (?=is |are |was |were ))(?P<rest>[^?.]{1,100})\??",
    re.IGNORECASE,
)


def claim_in(sentence: str, question: str) -> str:
    """After "Who pays?", "The tenant" claims that the tenant pays."""
    words = _FRAMING.sub("", " ".join(re.sub(r"\*\*|`", "", sentence).replace(" |", ",").split()))
    asked = _ASKS_FOR_THE_SUBJECT.fullmatch(question.strip())
    return f"{words.rstrip('.')} {asked['rest']}" if asked and words and is_fragment(words) else words
