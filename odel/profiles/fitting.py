"""Fitting the `gpu` profile to a card. Each service works out the same plan, so none has to ask another."""

import os
from collections.abc import Collection
from dataclasses import dataclass

from odel.profiles.cards import Card, precision_on, visible_cards
from odel.profiles.reading import Choices, read_profile
from odel.services import env_prefix

FIGURES = "gpu_gb"
# The driver and a desktop take the rest.
_USABLE_SHARE = 0.95


@dataclass(frozen=True)
class Plan:
    card: Card
    choices: dict[str, Choices]
    """Of the services that stay on the card."""

    def bytes_for(self, service: str) -> float:
        """That of its largest choice, since which one runs depends on what the hub allows."""
        precision = precision_on(self.card.capability)
        return float(max(choice[FIGURES][precision] for choice in self.choices[service])) * 1e9

    @property
    def total_bytes(self) -> float:
        return sum(map(self.bytes_for, self.choices))


def fit(card: Card, services: Collection[str]) -> Plan:
    """The profile, with as many of its economies as it takes for these services to share the card."""
    profile = read_profile("gpu")
    plan = Plan(card, {name: profile[name] for name in services if FIGURES in profile[name][0]})
    for economy in profile["economies"]:
        if plan.total_bytes <= _USABLE_SHARE * card.memory_bytes:
            break
        # A service that the user has put on the card may shrink, but it stays.
        made = {name: change for name, change in economy.items() if change != "cpu" or not _requested_device(name)}
        changed = {name: made.get(name, choices) for name, choices in plan.choices.items()}
        plan = Plan(card, {name: choices for name, choices in changed.items() if choices != "cpu"})
    return plan


def plans(services: Collection[str]) -> dict[str, Plan]:
    """By device, such as `cuda:0`, for each card that one of these services is to run on."""
    fitted = {
        f"cuda:{number}": fit(card, [name for name in services if device_of(name) == f"cuda:{number}"])
        for number, card in enumerate(visible_cards())
    }
    return {device: plan for device, plan in fitted.items() if device in map(device_of, services)}


def device_of(service: str) -> str:
    device = _requested_device(service) or "cuda"
    return "cuda:0" if device == "cuda" else device


def _requested_device(service: str) -> str | None:
    return os.environ.get(f"{env_prefix(service)}DEVICE")
