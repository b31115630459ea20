"""Rewrites what people write as the Python expression that means the same."""

import re
from collections.abc import Callable

from odel.errors import InvalidInput

_NUMBER = r"(?<![\w.])(?>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_NAME = r"[^\W\d]\w*+"
_SIGNS = {"\N{MULTIPLICATION SIGN}": "*", "·": "*", "÷": "/", "\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "^": "**"}
_SYMBOLS = str.maketrans(_SIGNS | {"²": "**2", "³": "**3", "π": "pi", "√": "sqrt "})
_CURRENCY = re.compile(r"[$€£¥₹]|\b(?:usd|eur|gbp|jpy|cny|inr|cad|aud|chf|dollar|euro|yen|yuan|rupee)s?\b", re.I)
_TAKES_SEVERAL = "min|max|sum|mean|average|avg|median|round|pow|log|gcd|lcm|comb|perm"
_GROUPED = r"(?<![\w.])(?<!\d,)[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)"
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_REWRITES: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\b(?:math|numpy|np)\.": "",
    r"(?<=[\d)%]) ?[xX] ?(?=[\d(.])| (?:times|multiplied by) ": " * ",
    r" (?:divided by|per) ": " / ",
    r" plus ": " + ",
    r" minus ": " - ",
    r" to the power of ": " ** ",
    r" squared\b": "**2",
    r" cubed\b": "**3",
    r" ?\bper ?cent\b": "%",
    rf"\b(?:sqrt|square root of) ({_NUMBER})": r"sqrt(\1)",
    rf"({_NUMBER})!": r"factorial(\1)",
    rf"({_NUMBER}) ?% off (.+)": r"(\2) - \1%",
    # A percent sign with an operand after it is the modulo operator.
    rf"({_NUMBER})(?:%| %(?! -\d))(?= of |(?! ?[\w(.]))": r"percent(\1)",
    r" of ": " * ",
    r" mod(?:ulo)? ": " % ",
    rf"({_NUMBER}|\)) ?(?=\(|pi\b|{_NAME}\()": r"\1*",
    r"(?:°|\bdeg(?:rees?)? ) ?(?=(?i:[cfk]|celsius|fahrenheit|kelvin)\b)": " ",
    r"°": " degree",
    r"\bfl(?:uid|\.)? (?:oz|ounces?)\b": "floz",
    r"\b(nautical|light|metric) (?=mile|year|ton)": r"\1_",
    rf"\b(?:square|sq) ({_NAME})": r"\1**2",
    rf"\bcubic ({_NAME})": r"\1**3",
    r"\bin\b": "inch",
    # An amount binds to its unit first, so that 100 km / 2 h is a speed and 1/2 cup is a volume.
    rf"(?<!\*\*)({_NUMBER}(?:/{_NUMBER}|(?:\*\*-?{_NUMBER})*)) *({_NAME}(?:\*\*-?\d+)?)": r"quantity(\1, \2)",
    # Amounts side by side add up, as in 5 ft 10 in.
    r"quantity\([^()]*\)(?: quantity\([^()]*\))+": lambda run: "(" + run[0].replace(") ", ") + ") + ")",
}


def tidy(expression: str) -> str:
    text = " ".join(expression.translate(_SYMBOLS).split()).lstrip("=`'\" ").rstrip("=?.`'\" ")
    text = re.sub(r"(?i)^(?:what is|what's|calculate|convert) (?:the )?", "", text)
    return re.sub(_GROUPED, _ungrouped, text)


def without_currency(text: str) -> str:
    currencies = {name.lower().removesuffix("s") for name in _CURRENCY.findall(text)}
    if len(currencies) > 1 or (currencies and re.search(r" (to|in|into) (?!the power)", text)):
        raise InvalidInput("Exchange rates are not known here. Multiply by a rate instead, as in 100 * 0.92.")
    return " ".join(_CURRENCY.sub("", text).split())


def as_python(text: str) -> str:
    if re.search(r"\d% [\d.]", text):
        raise InvalidInput("That % is ambiguous. Write 15% of 80 for a percentage, or 15 % 80 for a remainder.")
    text = re.sub(rf"({_NUMBER}) ({'|'.join(_SCALES)})\b", lambda found: f"{found[1]}e{_SCALES[found[2]]}", text)
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    return text.strip()


def _ungrouped(number: re.Match[str]) -> str:
    """Among arguments, a comma marks thousands only if the arguments are set apart by a comma and a space."""
    before, after, closed = number.string[: number.start()], number.string[number.end() :], 1
    while closed:
        before, closed = re.subn(r"\([^()]*\)", "", before)
    arguments = re.search(rf"(?i)(?:\[|\b(?:{_TAKES_SEVERAL})\()([^()]*)$", before)
    if arguments and ", " not in arguments[1] + after:
        raise InvalidInput(f"{number[0]} may be one number or several. Write 1200 for one, or 1, 200 for two.")
    return number[0].replace(",", "")
