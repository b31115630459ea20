import asyncio
import re

from odel.errors import ClientError
from odel.wire.events import NoticeEvent
from odel_gateway.context import TurnContext
from odel_gateway.core.calls import Call
from odel_gateway.fetching.fetcher import Fetcher
from odel_gateway.fetching.page_text import page_text
from odel_gateway.tools.tool import Outcome, Tool, ToolFailed, Updates, required_text, texts

_LINK = re.compile(r"""https?://[^\s<>"]+""", re.IGNORECASE)
_CLOSING_MARKS = ".,;:!?'*\u2019\u201d\u3002"
# Each thousand costs a CPU some seconds to read.
_LONGEST_TEXT = 4000


async def _run(turn: TurnContext, call: Call) -> Updates:
    # A link that the model makes up, or takes from a page, could carry the conversation to a stranger's server.
    given = {_plain(link): link for link in await _given_links(turn)}
    if (link := given.get(_plain(required_text(call, "url")))) is None:
        raise ToolFailed("Only a link that the user or a search gave can be read.")
    try:
        name, data = await Fetcher(turn.settings).fetch(link)
        text = await asyncio.to_thread(page_text, data, name)
    except ClientError as error:
        raise ToolFailed(error.message, code=error.code) from error
    if len(text) > _LONGEST_TEXT:
        message = f"The page has {len(text):,} characters, of which the first {_LONGEST_TEXT:,} were read."
        yield NoticeEvent(code="result_cut", message=f"{message} Attach the link to have all of it searched.")
    yield Outcome(text[:_LONGEST_TEXT])


async def _given_links(turn: TurnContext) -> list[str]:
    history = await turn.workspace.history()
    words = "\n".join(await turn.users_words())
    found = [link for trace in [*(past.trace for past in history), turn.record.trace] for link in trace.links]
    return [*map(_without_punctuation, _LINK.findall(words)), *found]


def _without_punctuation(link: str) -> str:
    """A closing bracket belongs to a link only if the link opened it."""
    while link[-1] in _CLOSING_MARKS or any(link[-1] == b and link.count(b) > link.count(a) for a, b in ("()", "[]")):
        link = link[:-1]
    return link


def _plain(link: str) -> str:
    return link.partition("://")[2].rstrip("/") or link.rstrip("/")


async def _has_links(turn: TurnContext) -> bool:
    return bool(await _given_links(turn))


READ_PAGE = Tool(
    "read_page",
    "Read the web page at a link, to learn what it says.",
    texts(url="The link."),
    _run,
    "Reading the page",
    read_only=True,
    is_usable=_has_links,
)
