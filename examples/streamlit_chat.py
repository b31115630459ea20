"""uv run --no-project --with streamlit --with . streamlit run examples/streamlit_chat.py"""

import uuid
from collections.abc import Iterator
from contextlib import suppress

import streamlit as st

from odel.client import Odel
from odel.errors import Conflict, NotFound, OdelError
from odel.wire.events import ApprovalNeededEvent, DoneEvent, NoticeEvent, TextEvent

odel = st.cache_resource(Odel)()
# Odel keeps the conversation. With its id in the address, it outlives a reload.
conversation = st.query_params.setdefault("conversation", uuid.uuid4().hex)


def reply(question: str) -> Iterator[str]:
    for event in odel.stream(question, conversation_id=conversation):
        if isinstance(event, TextEvent):
            yield event.delta
        elif isinstance(event, ApprovalNeededEvent):
            # This page does not ask, and unanswered the turn would wait until the time ran out.
            with suppress(Conflict):
                odel.approve(event.turn_id, event.call_id, approved=False)
        elif isinstance(event, NoticeEvent):
            st.warning(event.message)
        elif isinstance(event, DoneEvent) and event.error:
            st.error(event.error.message)


st.title("Odel")
try:
    with suppress(NotFound):
        for message in odel.conversation(conversation).messages:
            st.chat_message(message.role).markdown(message.text)
    if question := st.chat_input("Message Odel"):
        st.chat_message("user").text(question)
        st.chat_message("assistant").write_stream(reply(question))
except OdelError as error:
    st.error(error.message)
