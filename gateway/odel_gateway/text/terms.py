import re
import unicodedata

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_]+")
_COMMON_WORDS = """
    a about after all also an and any are as at be because been before being between both but by called can could did do
    does during each for from had has have he her him his how i if in include includes including into is it its known
    may me more most my named of on one or other our s she should so some such than that the their them then there these
    they this those through to us used was we were what when where which while who whom whose why will with would you
    your according based document documents given know passage passages reference see text
"""
_COMMON = frozenset(_COMMON_WORDS.split())
_STEM_LETTERS = 5


def terms(text: str) -> set[str]:
    """Its telling words, cut to their stems, and its numbers, without their separators."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return {
        re.sub(r"\.0+$|[.,]", "", word).lstrip("0") or "0"
        if word[0].isdigit()
        else word.removesuffix("s")[:_STEM_LETTERS]
        for word in words
        if word not in _COMMON
    } - {""}
