"""Quantities, by pint. It is given single names only, since its own expression parser has no bounds."""

import re
from fractions import Fraction
from functools import cache
from typing import Any

from odel.errors import InvalidInput
from odel_gateway.tools.calculator import numbers

_HIGHEST_POWER = 12
_SPELT = ("day", "week", "month", "year", "cup")
# To pint, these names are unknown or are such things as the farad and the millibarn.
_EVERYDAY = {"c": "degC", "f": "degF", "kb": "kB", "mb": "MB", "gb": "GB", "tb": "TB", "kmh": "kph", "mbps": "Mbps"}
_EVERYDAY |= {"kwh": "kWh", "kw": "kW", "acre": "land_acre", "mo": "month"}


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(non_int_type=Fraction)
    # Pint's own acre is the slightly larger one of old US surveys.
    registry.define("land_acre = 43560 * foot ** 2 = acres")
    return registry


def named(name: str) -> Any:
    """One of the unit with that name."""
    if re.fullmatch(r"[A-Za-zµμΩ][A-Za-z_]*", name):
        for spelling in (_EVERYDAY.get(name.lower(), name), name.lower()):
            # Pint counts constants as units, which would make 5k five times Boltzmann's.
            if (found := _registry().parse_unit_name(spelling)) and not found[0][1].endswith("_constant"):
                return quantity(Fraction(1), _registry().get_name(spelling))
    raise InvalidInput(f"'{name[:40]}' is no known unit or constant. Write numbers, as in 2 * 3 or 5 miles to km.")


def quantity(amount: numbers.Number, unit: Any) -> Any:
    made = _registry().Quantity(numbers.bounded(amount), unit)
    if any(abs(exponent) > _HIGHEST_POWER for _, exponent in made.unit_items()):
        raise OverflowError
    return made


def show(value: Any, target: Any = None) -> str:
    value = value.to_reduced_units() if target is None else value.to(target.units)
    above: list[str] = []
    below: list[str] = []
    for name, exponent in value.unit_items():
        raised = "" if abs(exponent) == 1 else f"^{float(abs(exponent)):g}"
        # The symbols of a day and a year, d and a, would not be understood.
        symbol = (
            name + "s" * (exponent > 0 and value.magnitude != 1) if name in _SPELT else _registry().get_symbol(name)
        )
        (above if exponent > 0 else below).append(symbol + raised)
    unit = "/".join(["*".join(above), *below])
    return f"{numbers.show(numbers.bounded(value.magnitude))} {unit}".strip()
