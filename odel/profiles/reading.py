import tomllib
from importlib.resources import files
from typing import Any, Literal

Profile = Literal["cpu", "gpu", "small", "tiny"]
Choices = list[dict[str, Any]]


def read_profile(profile: Profile) -> dict[str, Choices]:
    return tomllib.loads((files("odel.profiles") / f"{profile}.toml").read_text(encoding="utf-8"))
