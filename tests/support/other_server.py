"""A scripted OpenAI-compatible server. tests/deployment/test_ollama.py checks the same things on a real one."""

import asyncio
import json

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse

from tests.support.servers import Served

HANG = object()
"""In a reply: send only keep-alives from here on."""


class OtherServer(Served):
    """It ignores `response_format`.

    Each item of `replies` is a response, or a list of deltas, raw lines and `HANG`.
    """

    def __init__(self):
        app, self.card, self.seen, self.replies, self.properties = FastAPI(), {"id": "other"}, [], [], {}
        self.cards, self.takes_any_name = [self.card], False
        app.get("/props")(lambda: self.properties)
        app.get("/v1/models")(lambda: {"data": self.cards})
        app.post("/v1/chat/completions")(self._complete)
        super().__init__(app)

    def act_as_ollama(self, *capabilities, context_length=4096):
        self.card.update(id="other:latest", owned_by="library")
        self.takes_any_name, self.context_length, loaded = True, context_length, []
        self.app.post("/api/show")(lambda: {"details": {}, "capabilities": capabilities})
        self.app.post("/api/generate")(lambda: loaded.append(self.context_length))
        self.app.get("/api/ps")(
            lambda: {"models": [{"name": "other:latest", "context_length": n} for n in loaded[-1:]]}
        )

    async def _complete(self, request: Request):
        body = await request.json()
        if not self.takes_any_name and body["model"] not in [card["id"] for card in self.cards]:
            return JSONResponse({"error": {"message": f"model '{body['model']}' not found"}}, 404)
        self.seen.append(body | {"authorization": request.headers.get("authorization")})
        reply = self.replies.pop(0) if self.replies else [{"content": "Plain."}]
        return (
            reply if isinstance(reply, Response) else StreamingResponse(_lines(reply), media_type="text/event-stream")
        )


def finish(reason):
    return json.dumps({"choices": [{"delta": {}, "finish_reason": reason}]})


async def _lines(reply):
    for part in [*reply, "[DONE]"]:
        while part is HANG:
            yield ": ping\n\nevent: ping\n\n"
            await asyncio.sleep(0.02)
        yield f"data: {part if isinstance(part, str) else json.dumps({'choices': [{'delta': part}]})}\n\n"
