import asyncio

import httpx

from odel_gateway.settings import Endpoint
from odel_gateway.upstream.contract import Contract
from odel_gateway.upstream.replica import Replica


def test_a_stream_that_is_cancelled_just_as_its_response_arrives_is_closed(monkeypatch):
    response = httpx.Response(200, stream=httpx.AsyncByteStream())

    async def cancelled_reading():
        async def send(*_, **__):
            reading.cancel()
            return response

        monkeypatch.setattr(httpx.AsyncClient, "send", send)
        replica = Replica("http://llm", "127.0.0.1", Endpoint(), Contract("llm", "ODEL_LLM_"), 5)
        reading = asyncio.ensure_future(anext(replica.stream("/")))
        await asyncio.wait([reading])
        return reading.cancelled()

    assert (asyncio.run(cancelled_reading()), response.is_closed) == (True, True)
