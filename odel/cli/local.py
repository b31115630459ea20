"""The services that run on this machine."""

import importlib

from odel.errors import Unavailable
from odel.services import ServiceName
from odel.settings import ServiceSettings, StackSettings


def local_services() -> list[ServiceName]:
    return StackSettings().local


def settings_of(name: ServiceName) -> ServiceSettings:
    try:
        importlib.import_module("odel.models.hub")
        module = importlib.import_module(f"odel_{name}.settings")
    except ModuleNotFoundError as error:
        raise missing_library(name, error) from None
    settings: ServiceSettings = getattr(module, f"{name.title()}Settings")()
    return settings


def missing_library(name: str, error: ModuleNotFoundError) -> Unavailable:
    return Unavailable(f"{name} needs the library {error.name}. Install Odel's '{name}' extra.")
