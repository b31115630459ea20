"""What a regular expression will cost, from its syntax alone."""

import re
from collections.abc import Iterator
from typing import Any

# Python has no public parser of regular expressions.
_parser: Any = re._parser  # type: ignore[attr-defined]

_LONGEST_WRITTEN_OUT = 100_000
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
# A repeat that may run this often is as bad as one without an end.
_OFTEN = 16


def pattern_fault(pattern: str) -> str | None:
    """It does not find every pattern that backtracks for ever, so matching needs a time limit as well."""
    try:
        tree = _parser.parse(pattern)
        if _written_out(tree) > _LONGEST_WRITTEN_OUT:
            return f"stands for over {_LONGEST_WRITTEN_OUT:,} characters, with its repeats written out"
        return "repeats a part that is itself a repeat, as (a+)+ does" if _is_ambiguous(tree) else None
    except (RecursionError, OverflowError):
        return "is nested too deeply, or repeats too often"
    except re.error:
        # The check against JSON Schema's own rules reports it.
        return None


def _inner(argument: Any) -> Iterator[Any]:
    if isinstance(argument, _parser.SubPattern):
        yield argument
    elif isinstance(argument, tuple | list):
        for each in argument:
            yield from _inner(each)


def _written_out(tree: Any) -> int:
    size = 0
    for operation, argument in tree:
        least, most = argument[:2] if operation.name in _REPEATS else (1, 1)
        times = least if most == _parser.MAXREPEAT else most
        size += max(times, 1) * max(sum(map(_written_out, _inner(argument))), 1)
    return size


def _is_ambiguous(tree: Any) -> bool:
    return any(
        (operation.name in _REPEATS and argument[1] >= _OFTEN and _can_be_one_repeat(argument[2]))
        or any(map(_is_ambiguous, _inner(argument)))
        for operation, argument in tree
    )


def _can_be_one_repeat(tree: Any) -> bool:
    """Repeated, such a part can divide one text in countless ways, and a text that fails is tried in all of them."""
    needed = [item for item in tree if _parser.SubPattern(tree.state, [item]).getwidth()[0]]
    return len(needed) <= 1 and any(
        (operation.name in _REPEATS and argument[1] == _parser.MAXREPEAT)
        or (operation.name in ("SUBPATTERN", "BRANCH") and any(map(_can_be_one_repeat, _inner(argument))))
        for operation, argument in needed or tree
    )
