import pytest

from odel.errors import Unavailable
from odel_llm import settings
from odel_llm.loader import load
from odel_llm.settings import LlmSettings


@pytest.mark.parametrize(("gigabytes", "tokens"), [(4, 8320), (25, 20_000), (500, 65_536)])
def test_the_cache_follows_the_memory_between_one_context_and_one_for_each_stream(monkeypatch, gigabytes, tokens):
    monkeypatch.setattr(settings, "usable_memory", lambda: gigabytes * 10**9)
    assert LlmSettings().tokens_to_cache(50_000) == tokens
    assert LlmSettings(cache_tokens=300).tokens_to_cache(50_000) == 300


@pytest.mark.parametrize("content", [None, b"", b"<html>", b"GGUF\x03\0\0\0\x01", b"GGUF\x03" + bytes(19)])
def test_a_gguf_file_that_is_missing_or_damaged_is_named(tmp_path, content):
    file = tmp_path / "model.gguf"
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(Unavailable, match=r"model\.gguf"):
        load(LlmSettings(model=str(file)), print)
