"""What the gateway spends as its input grows. The uploads need 8 GB of free disk."""

import argparse
import asyncio
import statistics
import time
from collections.abc import AsyncIterator
from contextlib import suppress

import psutil

from benchmarks.deployment.rig import new_rig
from benchmarks.deployment.scripted import order
from odel.errors import TooLarge
from odel.wire.gateway import LONGEST_MESSAGE
from odel_gateway.web.markdown import render

_UPLOADS, _UPLOAD_MB = 20, 190
_TURNS_MEASURED = 50
_MARKDOWN = {
    "prose": "Some **bold** words, a [link](https://example.org) and `code`.\n\n",
    "one paragraph": "word\n",
    "tables": "|a|b|\n|-|-|\n" + "|some words|some more|\n" * 20 + "\n",
    "tables with short rows": "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "|b|\n" * 250 + "\n",
    "code": "```python\nfor number in range(3):\n    print(number)\n```\n",
    "open brackets": "[",
    "open emphasis": "*_",
    "nested quotations": ">" * 19 + " a\n",
}


async def uploads() -> None:
    async def body() -> AsyncIterator[bytes]:
        yield b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
        for _ in range(10 * _UPLOAD_MB):
            yield b"line\n" * 20_000
        yield b"\r\n--b--\r\n"

    async with new_rig() as rig:
        gateway = await rig.gateway(llm=[rig.scripted("llm")])
        await rig.chat(gateway, order("first", 3))
        before = peak = gateway.megabytes
        headers = {"Content-Type": "multipart/form-data; boundary=b"}
        sending = asyncio.gather(
            *(rig.http.post(f"{gateway.url}/files", content=body(), headers=headers) for _ in range(_UPLOADS))
        )
        while not sending.done():
            peak = max(peak, gateway.megabytes)
            await asyncio.sleep(0.01)
        assert [answer.json()["bytes"] for answer in await sending] == [_UPLOAD_MB * 10**6] * _UPLOADS
        print(f"{_UPLOADS} uploads of {_UPLOAD_MB} MB at once: from {before:.0f} MB to at most {peak:.0f} MB")


async def turns() -> None:
    async with new_rig() as rig:
        gateway = await rig.gateway(llm=[rig.scripted("llm")])
        process, spent_s = psutil.Process(gateway.child.pid), []
        for number in range(1, 1001):
            began = sum(process.cpu_times()[:2])
            await rig.chat(gateway, "word " * 200 + "\n" + order(f"turn{number}", 3), conversation_id="long")
            spent_s.append(sum(process.cpu_times()[:2]) - began)
            if number in (100, 1000):
                print(f"Turn {number:,}: {1000 * statistics.mean(spent_s[-_TURNS_MEASURED:]):.0f} ms of processor time")


def markdown() -> None:
    render("".join(_MARKDOWN[name] for name in ("prose", "code")))
    for name, piece in _MARKDOWN.items():
        figures = []
        for length in (LONGEST_MESSAGE // 10, LONGEST_MESSAGE):
            began, outcome = time.process_time(), "refused"
            with suppress(TooLarge):
                render(piece * (length // len(piece)))
                outcome = "rendered"
            figures.append(f"{length:,} characters {outcome} in {time.process_time() - began:.2f} s")
        print(f"{name}: {'; '.join(figures)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["uploads", "turns", "markdown"])
    if (what := parser.parse_args().what) == "markdown":
        markdown()
    else:
        asyncio.run(uploads() if what == "uploads" else turns())
