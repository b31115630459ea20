"""What the gateway adds to the first token, with a scripted model that answers at once."""

import asyncio
import time

from httpx_sse import aconnect_sse

from benchmarks.deployment.rig import Rig, new_rig
from benchmarks.deployment.scripted import order
from benchmarks.speed.figures import spread

_WARM_UP, _ROUNDS = 10, 100


async def first_word_ms(rig: Rig, url: str, body: object) -> float:
    began = time.perf_counter()
    async with aconnect_sse(rig.http, "POST", url, json=body) as source:
        times = [time.perf_counter() async for event in source.aiter_sse() if "word-0" in event.data]
    return (times[0] - began) * 1000


async def measure() -> None:
    async with new_rig() as rig:
        gateway, message = await rig.gateway(llm=[llm := rig.scripted("llm")]), order("word", 3, 1)
        direct = {"messages": [{"role": "user", "content": message}], "stream": True}
        added = []
        for _ in range(_WARM_UP + _ROUNDS):
            through = await first_word_ms(rig, f"{gateway.url}/chat", {"message": message})
            added.append(through - await first_word_ms(rig, f"{llm.url}/v1/chat/completions", direct))
        print(f"Added to the first token, the decide step's call included, ms: {spread(added[_WARM_UP:])}")


if __name__ == "__main__":
    asyncio.run(measure())
