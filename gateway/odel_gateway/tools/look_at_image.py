from odel_gateway.context import TurnContext
from odel_gateway.core.calls import Call
from odel_gateway.tools.pictures import WHICH_PICTURE, has_picture, look, with_picture_id
from odel_gateway.tools.tool import Outcome, Tool, Updates, required_text, texts

_LONGEST_QUESTION = 2000


async def _run(turn: TurnContext, call: Call) -> Updates:
    file_id, question = call.arguments["file_id"], required_text(call, "question", _LONGEST_QUESTION)
    seen = await look(turn, await turn.workspace.read_file(file_id), file_id, question)
    yield Outcome(f"You look at the picture again and see: {seen}")


async def _is_usable(turn: TurnContext) -> bool:
    """A picture that comes with the message has just been looked at, with that message as the question."""
    return not any(file.kind == "image" for file in turn.attachments) and await has_picture(turn)


LOOK_AT_IMAGE = Tool(
    "look_at_image",
    "Find out something about what an earlier picture shows.",
    texts("file_id", question="What to find out.", file_id=WHICH_PICTURE),
    _run,
    "Looking at the picture",
    read_only=True,
    only_for="this tool",
    service="vision",
    is_usable=_is_usable,
    with_defaults=with_picture_id,
)
