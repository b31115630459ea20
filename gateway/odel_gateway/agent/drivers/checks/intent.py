"""Whether the user asked for a tool to be used. Only their own words count, never a document's or a result's."""

from cachetools import LRUCache

from odel_gateway.agent.drivers.retelling import request_of, summary_of
from odel_gateway.core.driver import ToolSpec
from odel_gateway.core.transcript import Transcript
from odel_gateway.upstream.llm import Llm
from odel_gateway.upstream.questions import FewShot, ask_label, ask_yes_no

_KNOW, _GET = "The user wants to know", "The user wants to get"
_INTENT = FewShot(
    "Say what the user wants: to know something, or to get something done.",
    [
        ("Message: Book the ferry to Hull", f"{_GET} the ferry booked."),
        ("Message: Is it still possible to book a ferry?", f"{_KNOW} whether booking is possible."),
        ("Message: If the soil is dry, water the roses", f"{_GET} the roses watered, if they are dry."),
        ("Message: Could you water the herbs?", f"{_GET} the herbs watered."),
        ("Message: What happens if I switch the pump off?", f"{_KNOW} what would happen."),
        ("Message: Ola is curious whether F2 can be booked.", f"{_KNOW} whether booking is possible."),
        ("Message: Können Sie bitte die Pumpe starten?", f"{_GET} the pump started."),
        ("Message: Should I prune the roses?", f"{_KNOW} whether to prune."),
        ("Message: When is high tide? Fax it to Ola", f"{_GET} the time faxed to Ola."),
        ("Message: How do I change my ferry booking?", f"{_KNOW} how to change it."),
    ],
)
_READS, _CHANGES = "It only gives information", "It takes an action"
_EFFECT = FewShot(
    "Say whether a tool only gives information, or takes an action in the world.",
    [
        ("tide_times: Look up the tides at a harbour.", _READS),
        ("book_ferry: Book a seat on a ferry.", _CHANGES),
        ("paint_needed: Work out the paint for a wall.", _READS),
        ("send_fax: Send a fax.", _CHANGES),
        ("fit_curve: Fit a curve to points, and make a table of it.", _READS),
        ("set_pump: Switch the pump on or off.", _CHANGES),
    ],
)
_effects: LRUCache[tuple[str, str, str], bool] = LRUCache(1024)


async def only_asks(llm: Llm, transcript: Transcript) -> bool:
    return await ask_label(llm, _INTENT, request_of(transcript, "Message"), [_KNOW, _GET]) == _KNOW


async def is_read_only(llm: Llm, tool: ToolSpec) -> bool:
    if tool.read_only is not None:
        return tool.read_only
    if (key := (llm.upstream.name, tool.name, summary_of(tool))) not in _effects:
        _effects[key] = await ask_label(llm, _EFFECT, f"{tool.name}: {summary_of(tool)}", [_READS, _CHANGES]) == _READS
    return _effects[key]


async def is_asked_for(llm: Llm, transcript: Transcript, tool: ToolSpec) -> bool:
    request, does = request_of(transcript, "Message"), summary_of(tool).rstrip(".")
    if tool.built_in:
        question = f"{request}\n\nDoes the message ask for this, among other things: {does}?"
    else:
        question = f"Functions:\n- {tool.name}: {summary_of(tool)}\n\n{request_of(transcript)}\n\nDoes the request call for one of these functions?"
    return await ask_yes_no(llm, question) is not False
