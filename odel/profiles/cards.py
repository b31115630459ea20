"""NVIDIA cards, as their driver lists them. Asking torch would take seconds, and the gateway has none."""

import csv
import os
import shutil
import subprocess
from dataclasses import dataclass
from typing import Literal

import psutil

Precision = Literal["bfloat16", "float32"]
Capability = tuple[int, int]

_QUERY = ["--query-gpu=index,uuid,name,memory.total,compute_cap", "--format=csv,noheader,nounits"]
_AMPERE = (8, 0)


@dataclass(frozen=True)
class Card:
    name: str
    memory_bytes: int
    capability: Capability


def precision_on(capability: Capability) -> Precision:
    """Older cards only emulate bfloat16. float16 is no way out, because Gemma 3 says nothing in it."""
    return "bfloat16" if capability >= _AMPERE else "float32"


def visible_cards() -> list[Card]:
    """In the order in which CUDA numbers them for this process."""
    if not shutil.which("nvidia-smi"):
        return []
    listing = subprocess.run(["nvidia-smi", *_QUERY], capture_output=True, text=True, check=False)
    lines = listing.stdout.splitlines() if listing.returncode == 0 else []
    rows = [row for row in csv.reader(lines, skipinitialspace=True) if len(row) == 5]
    wanted = os.environ.get("CUDA_VISIBLE_DEVICES")
    # A slice of a card has an id that this listing lacks.
    if wanted is not None and not wanted.startswith("MIG-"):
        names = [name.strip() for name in wanted.split(",") if name.strip()]
        rows = [row for name in names for row in rows if name == row[0] or row[1].startswith(name)]
    return [_card(*row[2:]) for row in rows]


def _card(name: str, mebibytes: str, capability: str) -> Card:
    # A card that shares the machine's memory gives "[N/A]".
    memory = int(mebibytes) * 2**20 if mebibytes.isdigit() else psutil.virtual_memory().total
    major, _, minor = capability.partition(".")
    return Card(name, memory, (int(major), int(minor)) if major.isdigit() else (0, 0))
