import re

_GIVEN = re.compile(r" \[\d+\]")


def without_citations(text: str) -> str:
    return _GIVEN.sub("", text)
