"""Drawings through /chat on one imagegen replica and on three, and then with one killed in mid-drawing."""

import argparse
import asyncio
import time
from typing import Any

from benchmarks.deployment.rig import Process, Rig, new_rig
from benchmarks.deployment.scripted import picture_of

_CLIENTS = 9


async def draw_all(rig: Rig, gateway: Process, count: int) -> list[dict[str, Any]]:
    clients = asyncio.Semaphore(_CLIENTS)

    async def draw() -> dict[str, Any]:
        async with clients:
            done = await rig.chat(gateway, "Draw a lion")
            assert len(done["images"]) == 1, done
            picture = await rig.http.get(gateway.url + done["images"][0]["url"])
            assert picture.content == picture_of(done["images"][0]["seed"])
            return done

    return await asyncio.gather(*(draw() for _ in range(count)))


async def measure(pictures: int, seconds: float) -> None:
    async with new_rig() as rig:
        llm, nodes = rig.scripted("llm"), [rig.scripted("imagegen", seconds) for _ in range(3)]
        rates = []
        for count in (1, 3):
            gateway = await rig.gateway(llm=[llm], imagegen=nodes[:count])
            await draw_all(rig, gateway, count)
            began = time.monotonic()
            await draw_all(rig, gateway, pictures)
            rates.append(pictures / (time.monotonic() - began))
            print(f"replicas: {count}, pictures a second: {rates[-1]:.2f}")
            if count == 1:
                gateway.kill()
        print(f"ratio: {rates[1] / rates[0]:.2f}")

        asyncio.get_running_loop().call_later(2.5 * seconds, nodes[0].kill)
        dones = await draw_all(rig, gateway, pictures)
        moved = sum(notice["code"] == "drawing_restarted" for done in dones for notice in done["notices"])
        assert moved, "No drawing was on the replica that was killed."
        print(f"with a replica killed: {len(dones)} of {pictures} pictures, of which {moved} moved to another")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=36)
    parser.add_argument("--seconds", type=float, default=1, help="of one drawing")
    asyncio.run(measure(**vars(parser.parse_args())))
