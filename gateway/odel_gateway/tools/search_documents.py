from odel_gateway.context import TurnContext
from odel_gateway.core.calls import Call
from odel_gateway.documents import retrieval
from odel_gateway.tools.tool import Outcome, Tool, Updates, required_text, texts


async def _run(turn: TurnContext, call: Call) -> Updates:
    query = required_text(call, "query")
    reading = await retrieval.search(turn, query, turn.record.words, asked_for=True)
    if reading.sources:
        titles = ", ".join(dict.fromkeys(source.title for source in reading.sources))
        yield Outcome(f"Found passages in {titles}.", reading=reading)
    elif turn.record.prompt != turn.record.words:
        # The message came with passages or notes, so the model has something to go on.
        yield Outcome("Found nothing more.")
    else:
        yield Outcome("Found nothing.", reply=f'I found nothing about "{query}" in your documents.')


SEARCH_DOCUMENTS = Tool(
    "search_documents",
    "Search the user's own notes and files.",
    texts(query="What to look for."),
    _run,
    "Searching your documents",
    read_only=True,
    only_for="this tool",
    service="rag",
)
