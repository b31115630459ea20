"""The unit beside a number, so that 1.5 kg equals 1,500 g and differs from 1.5 lb."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import pint


@dataclass(frozen=True)
class Unit:
    kind: str
    """Only figures of one kind can be equal: a dimension, a currency, a month."""
    size: float = 1

    @property
    def is_money(self) -> bool:
        return self.kind in _CURRENCIES


_CURRENCIES = {
    "euro": "€ eur euro euros 欧元",
    "dollar": "$ usd dollar dollars dólares 美元",
    "pound": "£ gbp",
    "franc": "chf franc francs franken",
    "yen": "¥ jpy yen cny yuan 元",
}
_SPELT_OUT = {**_CURRENCIES, "percent": "% percent prozent", "°C": "°c celsius", "°F": "°f fahrenheit"}
_BY_SPELLING = {spelling: Unit(kind) for kind, spellings in _SPELT_OUT.items() for spelling in spellings.split()}
SIGNS = "€$£¥"
# pint would read "as" as attoseconds, and "units" as micronits.
_PREFIXES = ("", "kilo", "mega", "giga", "tera", "centi", "deci", "milli", "micro")
_EVERYDAY = """
    second minute hour day week fortnight month year decade century meter inch foot yard mile gram metric_ton ton ounce
    pound liter gallon pint cup teaspoon tablespoon hectare acre byte bit watt watt_hour volt ampere hertz calorie
"""
_NAMES = frozenset(prefix + name for prefix in _PREFIXES for name in _EVERYDAY.split())
_WORDS = frozenset(["a", "as", "in", "us", "has", "is", "ms", "A"])


@lru_cache(maxsize=4096)
def units_named(word: str, power: int = 1) -> frozenset[Unit]:
    """None for a word that is no unit, and two for "pounds"."""
    if unit := _BY_SPELLING.get(word.lower()):
        return frozenset([unit])
    for spelling in () if word in _WORDS else (word, word.lower()):
        for prefix, name, _ in _registry().parse_unit_name(spelling):
            if prefix + name in _NAMES:
                base = (_registry().Quantity(1, prefix + name) ** power).to_base_units()
                money = [Unit("pound")] if word.lower().startswith("pound") else []
                return frozenset([Unit(str(base.units), base.magnitude), *money])
    return frozenset()


@cache
def _registry() -> Any:
    return pint.UnitRegistry()
