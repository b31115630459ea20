"""Default models. A profile's file lists each service's choices in order, with the settings that suit each."""

from collections.abc import Collection

import psutil

from odel.profiles.cards import visible_cards
from odel.profiles.fitting import FIGURES, device_of, plans
from odel.profiles.reading import Choices, Profile, read_profile

__all__ = ["Profile", "default_choices", "detect_profile", "fitted_choices"]

# The cpu profile's seven processes do not fit an 8 GB machine.
_SMALL_MACHINE_BYTES = 12 * 2**30


def detect_profile() -> Profile:
    return "gpu" if visible_cards() else _profile_without_a_card()


def default_choices(profile: Profile, service: str) -> Choices:
    """As the profile lists them, whatever the machine."""
    return _as_settings(read_profile(profile)[service])


def fitted_choices(profile: Profile, service: str, beside: Collection[str]) -> Choices:
    """What this machine has room for, if the services `beside` this one run on it too."""
    plan = plans({service, *beside}).get(device_of(service)) if profile == "gpu" else None
    if plan and service in plan.choices:
        return _as_settings(plan.choices[service])
    if plan or (profile == "gpu" and device_of(service) == "cpu"):
        return [choice | {"device": "cpu"} for choice in default_choices(_profile_without_a_card(), service)]
    return default_choices(profile, service)


def _profile_without_a_card() -> Profile:
    return "small" if psutil.virtual_memory().total < _SMALL_MACHINE_BYTES else "cpu"


def _as_settings(choices: Choices) -> Choices:
    return [{name: value for name, value in choice.items() if name != FIGURES} for choice in choices]
