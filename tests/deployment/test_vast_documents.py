"""Documents past a limit, sent while someone else is chatting."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.reading.inputs import PAST_A_LIMIT, as_bytes


@pytest.fixture
def capped(monkeypatch, request):
    monkeypatch.setenv("ODEL_RAG_MAX_PARSE_MEMORY_MB", "700")
    monkeypatch.setenv("ODEL_RAG_MAX_PARSE_S", "20")
    return request.getfixturevalue("stack")


def test_each_is_refused_for_its_own_cause_within_the_caps_while_a_chat_goes_on(capped):
    finished = threading.Event()

    def chat():
        replies = []
        while not finished.wait(0.2):
            replies.append(capped.http.post("/chat", json={"message": "hi", "stream": False}))
        return replies

    with ThreadPoolExecutor() as pool:
        chatting = pool.submit(chat)
        try:
            for name, make in PAST_A_LIMIT.items():
                response = capped.http.post("/collections/a/documents", files={"file": (name, as_bytes(make()))})
                print(f"{name}: {response.status_code} in {response.elapsed.total_seconds():.2f} s")
                assert response.status_code in (413, 422), response.text
                assert re.search("larger than 50|over 10,000,000|unpacks to|too deeply|5000 pages", response.text)
        finally:
            finished.set()
    replies = chatting.result()
    print(f"{len(replies)} replies, the slowest in {max(reply.elapsed for reply in replies).total_seconds():.2f} s")
    assert {reply.json()["text"] for reply in replies} == {"Fine."}
