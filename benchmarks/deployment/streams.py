"""Many streams at once, a client that stops reading, and the gateway's memory over many turns."""

import argparse
import asyncio
import json
import socket
import statistics
import time

from benchmarks.deployment.rig import Process, Rig, new_rig
from benchmarks.deployment.scripted import order, reply_to

_TURNS_IN_A_CONVERSATION = 10
_CONVERSATIONS_AT_ONCE = 10


async def checked_chat(rig: Rig, gateway: Process, message: str, **fields: object) -> float:
    """How long it took."""
    began = time.monotonic()
    assert (await rig.chat(gateway, message, **fields))["text"] == "".join(reply_to(message))
    return time.monotonic() - began


async def all_at_once(rig: Rig, gateway: Process, streams: int) -> None:
    messages = [order(f"s{number}", 50, 100, together=streams) for number in range(streams)]
    turns, peak = asyncio.gather(*(checked_chat(rig, gateway, message) for message in messages)), 0.0
    while not (await asyncio.wait([turns], timeout=0.1))[0]:
        peak = max(peak, gateway.megabytes)
    print(f"{streams} streams at once: all whole and in order after {max(turns.result()):.0f} s, peak {peak:.0f} MB")


async def beside_a_stalled_client(rig: Rig, gateway: Process) -> None:
    async def median_s() -> float:
        turns = (checked_chat(rig, gateway, order(f"n{number}", 50, 50)) for number in range(10))
        return statistics.median(await asyncio.gather(*turns))

    alone = await median_s()
    with socket.create_connection(("127.0.0.1", gateway.port)) as stalled:
        # 20 MB, which is more than the sockets between the two can hold.
        body = json.dumps({"message": order("stalled", 1000, padding=20_000), "conversation_id": "stalled"})
        stalled.sendall(f"POST /chat HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        while len((await rig.http.get(f"{gateway.url}/conversations/stalled")).json().get("messages", [])) < 2:  # noqa: ASYNC110
            await asyncio.sleep(0.5)
        await median_s()  # Meanwhile the gateway counts that reply's tokens, as it would had the client read it.
        print(f"a reply takes {alone:.2f} s, and {await median_s():.2f} s beside a client that reads nothing")


async def over_many_turns(rig: Rig, gateway: Process, turns: int) -> None:
    async def converse(name: str) -> None:
        for _ in range(_TURNS_IN_A_CONVERSATION):
            await checked_chat(rig, gateway, order(name, 8), conversation_id=name)

    batch = _TURNS_IN_A_CONVERSATION * _CONVERSATIONS_AT_ONCE
    for done in range(batch, turns + 1, batch):
        await asyncio.gather(*(converse(f"c{done}x{number}") for number in range(_CONVERSATIONS_AT_ONCE)))
        if done % max(batch, turns // 5) == 0:
            print(f"after {done:,} turns: {gateway.megabytes:.1f} MB")


async def measure(streams: int, turns: int) -> None:
    async with new_rig() as rig:
        llm = rig.scripted("llm")
        gateway = await rig.gateway(llm=[llm])
        await over_many_turns(rig, gateway, turns)
        await beside_a_stalled_client(rig, gateway)
        await all_at_once(rig, gateway, streams)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=500)
    parser.add_argument("--turns", type=int, default=5000)
    asyncio.run(measure(**vars(parser.parse_args())))
