"""From `odel up` to a first reply with the models on disk, and then the memory of all its processes.

It starts an Odel of its own, without imagegen, on the usual ports.
"""

import argparse
import io
import tempfile
import time
from pathlib import Path

from PIL import Image

from benchmarks.speed.figures import spread
from benchmarks.speed.own_odel import NAMES, gigabytes, started, until_loaded
from odel.client import Odel


def use_every_model(odel: Odel, folder: Path) -> None:
    spoken = odel.chat("Greet me in one sentence.", speak=True)
    (folder / "greeting.wav").write_bytes(odel.download(spoken.audio[0].file_id))
    (folder / "notes.txt").write_text("\n\n".join(f"Room {number} has {number % 7} windows." for number in range(300)))
    Image.effect_mandelbrot((1600, 1200), (-2, -1, 1, 1), 50).save(photo := io.BytesIO(), "JPEG")
    (folder / "photo.jpg").write_bytes(photo.getvalue())
    files = [folder / name for name in ("greeting.wav", "notes.txt", "photo.jpg")]
    odel.chat("How many windows has room 12?", files=files, max_tokens=32)


def measure(folder: Path) -> dict[str, float]:
    began = time.perf_counter()
    with started(folder) as stack, Odel() as odel:
        until_loaded(odel, stack, ["llm"])
        odel.chat("Why is the sky blue?", max_tokens=1)
        found = {"First reply, s": time.perf_counter() - began}
        until_loaded(odel, stack, NAMES)
        found |= {"Every service ready, s": time.perf_counter() - began, "Memory at rest, GB": gigabytes(stack)}
        use_every_model(odel, folder)
        return found | {"Memory once every model has worked, GB": gigabytes(stack)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    with tempfile.TemporaryDirectory() as folder:
        runs = [measure(Path(folder)) for _ in range(parser.parse_args().rounds)]
    for title in runs[0]:
        print(f"{title}: {spread([run[title] for run in runs])}")


if __name__ == "__main__":
    main()
