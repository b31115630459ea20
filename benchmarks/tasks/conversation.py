"""Sending one task's messages over HTTP, as its owner."""

import contextlib
import json
import time
from typing import Any

import httpx
from httpx_sse import EventSource

from benchmarks.tasks.task import Call, Outcome, Task, Turn

_REPLY_TOKENS = 120
_EARLIER_TOKENS = 40
_CHAT_TOKENS = 24


def converse(http: httpx.Client, task: Task, fields: dict[str, Any]) -> Outcome:
    turns: list[Turn] = []
    started = time.monotonic()
    try:
        if task.documents:
            documents = [{"id": name, "text": text} for name, text in task.documents.items()]
            _checked(http.post("/collections/default/documents", json={"documents": documents}))
        conversation = 0
        for message in task.messages:
            conversation += message.new_conversation
            turns.append(Turn(message=message.text))
            last = _CHAT_TOKENS if task.rule == "chat" else _REPLY_TOKENS
            tokens = last if message is task.messages[-1] else _EARLIER_TOKENS
            _send(http, turns[-1], fields | {"conversation_id": f"c{conversation}", "max_tokens": tokens})
        stored = _checked(http.get(f"/conversations/c{conversation}")).json()["messages"] if task.keeps_calls else []
        kept = [call["name"] for message in stored for call in message.get("tool_calls") or [] if call.get("content")]
        return Outcome(turns=turns, kept_calls=kept, seconds=time.monotonic() - started)
    except httpx.HTTPError as error:
        turns = turns or [Turn(message=task.messages[0].text)]
        turns[-1].error = f"{type(error).__name__}: {error}"
        return Outcome(turns=turns, seconds=time.monotonic() - started)
    finally:
        # The rag service outlives the run, and would keep the documents.
        if task.documents:
            with contextlib.suppress(httpx.HTTPError):
                http.delete("/collections/default")


def _checked(response: httpx.Response) -> httpx.Response:
    if not response.is_success:
        raise httpx.HTTPError(f"{response.url.path} answered {response.status_code}: {response.read().decode()}")
    return response


def _send(http: httpx.Client, turn: Turn, fields: dict[str, Any]) -> None:
    calls: dict[str, Call] = {}
    with http.stream("POST", "/chat", json={"message": turn.message, "temperature": 0, **fields}) as response:
        for event in EventSource(_checked(response)).iter_sse():
            data = event.json() if event.data else {}
            if event.event == "tool_call":
                calls[data["call_id"]] = call = Call(name=data["name"], arguments=data["arguments"])
                turn.calls.append(call)
            elif event.event == "tool_result" and data["call_id"] in calls:
                calls[data["call_id"]].ok, calls[data["call_id"]].content = data["ok"], data["content"]
            elif event.event == "done":
                turn.reply = data["text"]
                turn.notices = [{"code": note["code"], "message": note["message"]} for note in data["notices"]]
                turn.error = None if data["status"] == "completed" else json.dumps(data["error"] or data["status"])
                return
    turn.error = "The stream ended before `done`."
