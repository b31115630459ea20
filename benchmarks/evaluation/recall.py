"""Whether facts outlive the prompt's budget: one long conversation, through a gateway of its own."""

import asyncio
import statistics
import tempfile
from pathlib import Path

from benchmarks.evaluation.rows import Row, share
from odel.keys import LOCAL_OWNER
from odel.settings import SharedSettings
from odel.wire.gateway import ChatRequest
from odel_gateway.settings import GatewaySettings
from odel_gateway.state import GatewayState

# Left alone, replies grow with every turn, and the run takes three times as long.
_REPLY_TOKENS = 220


async def score(rows: list[Row], budget: int, model: str | None) -> str:
    """A row with `recalls` is a question, whose reply must hold one of those words."""
    with tempfile.TemporaryDirectory() as folder:
        await asyncio.to_thread(Path(folder, "odel.toml").write_text, f"memory.tokens = {budget}")
        gateway = GatewayState(GatewaySettings(shared=SharedSettings(data_dir=Path(folder)), agents_dir=Path(folder)))
        try:
            return await _converse(gateway, rows, model)
        finally:
            await gateway.close()


async def _converse(gateway: GatewayState, rows: list[Row], model: str | None) -> str:
    texts, prompt_sizes, waits, recalled = [], [], [], []
    for row in rows:
        request = ChatRequest(
            message=row["message"], conversation_id="recall", model=model, seed=0, max_tokens=_REPLY_TOKENS
        )
        done = await (await gateway.chat.send(LOCAL_OWNER, request, [], None)).result()
        if done.error:
            raise SystemExit(f"{row['message']!r} failed: {done.error.message}")
        prompt_sizes.append(done.usage.prompt_tokens)
        waits.append((done.timings.first_token_ms or 0) / 1000)
        if "recalls" not in row:
            texts += [row["message"], done.text]
        else:
            recalled.append(any(word.lower() in done.text.lower() for word in row["recalls"]))
            if not recalled[-1]:
                print(f"  miss: {row['message']!r} gave {done.text!r}, without {row['recalls']}")
        # A person reads the reply before typing, and summaries are made in that time.
        await gateway.starter.upkeep.finished()
    tokens = sum((await (await gateway.services.backend(model)).count(texts)).counts)
    return (
        f"recalled {share(sum(recalled), len(recalled))} after {len(texts) // 2} turns of {tokens:,} tokens; "
        f"largest prompt {max(prompt_sizes):,} tokens; first token median {statistics.median(waits):.1f} s, "
        f"worst {max(waits):.1f} s"
    )
