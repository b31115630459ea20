from odel_gateway.context import TurnContext
from odel_gateway.core.calls import Call
from odel_gateway.text.shortening import one_line
from odel_gateway.tools.tool import Outcome, Tool, Updates, required_text, texts
from odel_gateway.upstream.searxng import search_web

_LONGEST_QUERY = 400
_SNIPPET_CHARACTERS = 300


async def _run(turn: TurnContext, call: Call) -> Updates:
    found = await search_web(turn.settings.searxng_url or "", required_text(call, "query", _LONGEST_QUERY))
    entries = [f"{each.url}\n{one_line(f'{each.title}: {each.snippet}', _SNIPPET_CHARACTERS)}" for each in found]
    yield Outcome("\n\n".join(entries) or "Found nothing.", links=[each.url for each in found])


SEARCH_WEB = Tool(
    "search_web",
    "Search the web for news or other current information.",
    texts(query="What to look for."),
    _run,
    "Searching the web",
    read_only=True,
    is_set_up=lambda settings: settings.searxng_url is not None,
)
