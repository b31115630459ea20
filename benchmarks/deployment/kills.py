"""kill -9 at random moments while four clients chat. After each, what they had received must be stored."""

import argparse
import asyncio
import random
from collections import Counter
from contextlib import suppress

import httpx

from benchmarks.deployment.rig import Process, Received, Rig, new_rig, whole_turn
from benchmarks.deployment.scripted import order

_CLIENTS = 4
_LONGEST_LIFE_S = 1.5


class Client:
    def __init__(self, name: str, rig: Rig, gateway: Process) -> None:
        self.outcomes: Counter[str] = Counter()
        self._name = name
        self._rig = rig
        self._gateway = gateway
        self._unchecked: list[tuple[str, Received]] = []
        self._stored: list[object] = []

    async def chat_until_cut_off(self, chance: random.Random) -> None:
        with suppress(httpx.TransportError):
            while True:
                message = order(self._name, chance.randint(1, 30), chance.choice([0, 5, 20]))
                self._unchecked.append((message, []))
                fields = {"message": message, "conversation_id": self._name}
                await self._rig.receive(self._unchecked[-1][1], "POST", f"{self._gateway.url}/chat", json=fields)

    async def check(self) -> None:
        """First the conversation must go on. Then its earlier turns must be unchanged, and its new ones whole."""
        url = self._gateway.url
        await self._rig.chat(self._gateway, order(self._name, 1), conversation_id=self._name)
        messages = (await self._rig.http.get(f"{url}/conversations/{self._name}")).json()["messages"]
        assert messages[: len(self._stored)] == self._stored
        received = {events[0][1]["turn_id"]: (message, events) for message, events in self._unchecked if events}
        new = messages[len(self._stored) :]
        for question, reply in zip(new[::2], new[1::2], strict=True):
            replayed = await self._rig.receive([], "GET", f"{url}/turns/{question['turn_id']}/events")
            done = whole_turn(replayed)
            message, events = received.pop(question["turn_id"], (question["text"], []))
            assert (question["text"], reply["text"], replayed[: len(events)]) == (message, done["text"], events)
            self.outcomes.update({"turns": 1, "cut off": done["status"] == "failed", "events received": len(events)})
        assert not received, f"These turns were lost: {list(received)}"
        self._stored, self._unchecked = messages, []


async def measure(kills: int, seed: int) -> Counter[str]:
    chance = random.Random(seed)
    async with new_rig() as rig:
        gateway = await rig.gateway(llm=[rig.scripted("llm")])
        clients = [Client(f"client{number}", rig, gateway) for number in range(_CLIENTS)]
        for _ in range(kills):
            asyncio.get_running_loop().call_later(chance.uniform(0, _LONGEST_LIFE_S), gateway.kill)
            await asyncio.gather(*(client.chat_until_cut_off(chance) for client in clients))
            assert gateway.child.poll() is not None, "A connection broke before the kill."
            gateway.start()
            await rig.ready(gateway)
            await asyncio.gather(*(client.check() for client in clients))
    return sum((client.outcomes for client in clients), Counter())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    outcomes = asyncio.run(measure(options.kills, options.seed))
    print(f"{options.kills} kills lost nothing:", ", ".join(f"{count:,} {what}" for what, count in outcomes.items()))
