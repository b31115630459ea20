"""How many tokens a text takes, for a server that will not say. Too few would have it cut the prompt silently."""

import re

_ASCII_TOKEN = re.compile(
    r"""
      (?<=[ "]) [A-Z]?[a-z]{1,4} \b             # A short word.
    | [A-Z]?[a-z]{1,3} (?![a-z]?[0-9A-Z])       # A piece of a longer one, but not of a code such as base64 or a hash.
    | ":\s?["{\[]? | ",[ ]?" | \{" | "\}        # The joints of JSON.
    | [ ]{2,4} | [ ] (?![A-Za-z\x80-\U0010ffff])  # Spaces, except one that joins the next word.
    | [\x00-\x1f!-\x7f]                         # Any other character. Many tokenizers never join digits.
    """,
    re.VERBOSE,
)
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")


def estimated_tokens(text: str) -> int:
    # A tokenizer falls back on bytes for a script that it hardly knows, and merges few of them.
    other_bytes = sum(len(run.encode(errors="replace")) for run in _BEYOND_ASCII.findall(text))
    return _ASCII_TOKEN.subn("", text)[1] + other_bytes * 2 // 3 + 1
