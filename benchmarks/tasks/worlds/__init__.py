"""Small worlds of tools. The gateway under test imports a copy of this package, so its imports are relative."""

from .bank import Bank
from .base import World
from .calendar import Calendar
from .garage import Garage
from .gym import Gym
from .house import House
from .shop import Shop

WORLDS: dict[str, type[World]] = {
    "shop": Shop,
    "calendar": Calendar,
    "house": House,
    "gym": Gym,
    "bank": Bank,
    "garage": Garage,
}
