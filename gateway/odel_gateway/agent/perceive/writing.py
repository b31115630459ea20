"""The text in an attached picture. A vision model sees that it is a receipt, and misreads its figures."""

from odel.errors import OdelError
from odel.wire.events import NoticeEvent
from odel.wire.files import FileInfo
from odel.wire.rag import SCAN_PIXELS
from odel_gateway.agent.perceive.excerpts import excerpt
from odel_gateway.context import TurnContext
from odel_gateway.tools.pictures import as_png


async def writing_in(turn: TurnContext, file: FileInfo, picture: bytes, question: str) -> tuple[str, list[NoticeEvent]]:
    """Empty if it has none, or rag is not running. The picture can still be looked at, so nothing here fails a turn."""
    rag = turn.services.rag
    if (await rag.upstream.health()).status not in ("ready", "idle"):
        return "", []
    try:
        text = await rag.recognise(await as_png(picture, file.name, SCAN_PIXELS))
        room = turn.settings.attachment_tokens // sum(other.kind == "image" for other in turn.attachments)
        shown = text and await excerpt(turn.llm, text, question, room)
    except OdelError as error:
        return "", [NoticeEvent(code="text_not_read", message=f"Any text in {file.name} was not read. {error.message}")]
    if shown == text:
        return text, []
    message = (
        f"The model has room for {len(shown):,} of the {len(text):,} characters in {file.name}. "
        "Add it to a collection to have all of it searched."
    )
    return shown, [NoticeEvent(code="document_partly_read", message=message)]
