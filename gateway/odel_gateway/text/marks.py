import re

# Code and formulas come first, to be passed over. The gateway puts no mark there, nor before or after an operator.
_GIVEN = re.compile(r"(```.*?(?:```|\Z)|`[^`\n]*`|\$\$.*?\$\$)|(?<!=)(?<! \+) \[[1-9]\d*\](?!\(| ?[=+])", re.DOTALL)


def without_citations(text: str) -> str:
    return _GIVEN.sub(lambda found: found[1] or "", text)
