"""The CPU time to read and chunk ten times the input, and to refuse a file that is past a limit."""

import argparse
import io
import os
import time

from benchmarks.reading.inputs import GROWING, PAST_A_LIMIT, as_bytes
from odel.wire.rag import DocumentFiles
from odel_rag.chunking import chunk
from odel_rag.intake import Intake
from odel_rag.readers import read_file
from odel_rag.readers.file import File, Limits


def reading_s(name: str, data: bytes) -> float:
    """The best of three, which leaves out the imports."""
    times = []
    for _ in range(3):
        began = time.process_time()
        chunk(read_file(File(data, name, name, Limits())).parts)
        times.append(time.process_time() - began)
    return min(times)


def refusal(name: str, data: bytes) -> tuple[float, str]:
    """As the service does it, with the start of the parser's process."""
    intake, began = Intake(Limits(), lambda: None), sum(os.times()[:4])
    list(intake.read(DocumentFiles(files=[(name, io.BytesIO(data))], metadata={}, text_field=None)))
    return sum(os.times()[:4]) - began, next((error.message for error in intake.result.errors), "It was read.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a part of the names of the inputs to run")
    only = parser.parse_args().only
    for name, (size, make) in GROWING.items():
        if only in name:
            small, large = (reading_s(name, as_bytes(make(units))) for units in (size, 10 * size))
            print(f"{name:40}{small:7.3f} s{large:7.2f} s{large / small:6.1f} times")
    for name, make_vast in PAST_A_LIMIT.items():
        if only in name:
            seconds, message = refusal(name, as_bytes(make_vast()))
            print(f"{name:40}{seconds:7.2f} s  {message.removeprefix(name).strip()}")


if __name__ == "__main__":
    main()
