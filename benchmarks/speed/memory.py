"""The memory of all Odel's processes through a spell of mixed use.

It starts an Odel of its own, without imagegen. Questions, sums and your files take turns in one conversation.
"""

import argparse
import itertools
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.speed.own_odel import NAMES, gigabytes, started, until_loaded
from benchmarks.speed.rows import question
from odel.client import Odel

_REPLY_TOKENS = 48


def mixed_turns(files: list[Path]) -> Iterator[dict[str, Any]]:
    chance = random.Random(0)
    for number, file in enumerate(itertools.cycle(files)):
        yield {"message": "What is this about?", "files": [file], "speak": True}
        figures = chance.sample(range(100, 9999), 2)
        yield {"message": f"What is {figures[0]} times {figures[1]}?" if number % 2 else question(chance)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="photos, recordings and documents")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--turns", type=int, default=20, help="spread evenly over that time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, started(Path(folder)) as stack, Odel() as odel:
        until_loaded(odel, stack, NAMES)
        began, readings = time.monotonic(), [gigabytes(stack)]
        for number, turn in enumerate(itertools.islice(mixed_turns(options.files), options.turns), start=1):
            done = odel.chat(**turn, conversation_id="mixed", max_tokens=_REPLY_TOKENS)
            time.sleep(max(0, began + 60 * options.minutes * number / options.turns - time.monotonic()))
            readings.append(gigabytes(stack))
            print(f"Minute {(time.monotonic() - began) / 60:.0f}: {readings[-1]:.2f} GB; the turn {done.status}")
    print(f"At the start {readings[0]:.1f} GB, at most {max(readings):.1f}, and at the end {readings[-1]:.1f}")


if __name__ == "__main__":
    main()
