"""uv run --no-project --with gradio --with . examples/gradio_chat.py"""

from collections.abc import Iterator
from contextlib import suppress
from html import escape
from typing import Any

import gradio as gr

from odel.client import Odel
from odel.errors import Conflict, NotFound, OdelError
from odel.wire.events import ApprovalNeededEvent, DoneEvent, NoticeEvent, TextEvent

odel = Odel()


def reply(message: str, history: list[dict[str, Any]], model: str, request: gr.Request) -> Iterator[str]:
    conversation, text = f"gradio-{request.session_hash}", ""
    try:
        # Undo, retry and clear all shorten Gradio's history, so Odel is made to forget as much.
        with suppress(NotFound):
            stored = odel.conversation(conversation).messages
            for _ in range(turns([each.role for each in stored]) - turns([each["role"] for each in history])):
                odel.undo(conversation)
        for event in odel.stream(message, model=model, conversation_id=conversation):
            if isinstance(event, TextEvent):
                text += event.delta
                yield text
            elif isinstance(event, ApprovalNeededEvent):
                # This page does not ask, and unanswered the turn would wait until the time ran out.
                with suppress(Conflict):
                    odel.approve(event.turn_id, event.call_id, approved=False)
            elif isinstance(event, NoticeEvent):
                gr.Warning(escape(event.message))
            elif isinstance(event, DoneEvent) and event.error:
                raise gr.Error(escape(event.error.message))
    except OdelError as error:
        raise gr.Error(escape(error.message)) from None


def turns(roles: list[str]) -> int:
    return roles.count("user")


models = gr.Dropdown(odel.models(), label="Model", render=False)
accordion = gr.Accordion("Options", open=True, render=False)
gr.ChatInterface(reply, additional_inputs=[models], additional_inputs_accordion=accordion, title="Odel").launch()
