"""A chat completion as a turn of an agent. The client supplies the history, and nothing is stored."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Self

from odel.data_urls import decode_data_url
from odel.errors import InvalidInput, TooLarge, require_room
from odel.media import MediaType
from odel.wire.events import Event, NoticeEvent, ToolCallEvent
from odel.wire.files import FileInfo
from odel.wire.gateway import LONGEST_MESSAGE, ChatRequest
from odel.wire.llm import Usage
from odel.wire.openai import ChatCompletionRequest, ToolCall
from odel_gateway.agent import prompts, steps
from odel_gateway.agent.citations import without_citations
from odel_gateway.agent.context import TurnContext, TurnRecord
from odel_gateway.agent.definition import Agent
from odel_gateway.agent.history import Exchange, Picture, Trace
from odel_gateway.agent.memory import room_beside
from odel_gateway.agent.perceive import Perception
from odel_gateway.agent.templates import Briefing
from odel_gateway.agent.turn import Turn
from odel_gateway.fetching.fetcher import Fetcher
from odel_gateway.metrics import Metrics
from odel_gateway.openai.calling import CallersTools
from odel_gateway.openai.limits import check_limits
from odel_gateway.openai.models import agent_for
from odel_gateway.openai.rounds import DRAWING, Round, rounds_of
from odel_gateway.openai.workspace import PassingWorkspace
from odel_gateway.state import GatewayState
from odel_gateway.store.files import NewFile
from odel_gateway.tools.base import Cue, Outcome, Step
from odel_gateway.turns import attachments


class CompletionTurn:
    def __init__(
        self,
        request: ChatCompletionRequest,
        agent: Agent,
        blank: TurnContext,
        space: PassingWorkspace,
        metrics: Metrics,
    ) -> None:
        self.workspace = space
        self.notices: list[NoticeEvent] = []
        self._agent = agent
        self._metrics = metrics
        self._context = blank
        self._tools = CallersTools(request)
        *self._past, self._current = rounds_of(request.messages)
        self._attached: list[list[FileInfo]] = []

    @property
    def usage(self) -> Usage:
        return self._context.record.usage

    @classmethod
    async def prepare(cls, gateway: GatewayState, owner: str, request: ChatCompletionRequest) -> Self:
        """Every refusal that can be foreseen happens here."""
        check_limits(request)
        agent, notices = await agent_for(gateway, request)
        # The client names no conversation, but sends the same opening with each of its turns.
        opening = next((message.text for message in request.messages if message.role == "user"), "")
        llm = (await gateway.services.backend(agent.model)).for_conversation(owner, hash(opening))
        require_room(llm.upstream.name, await llm.upstream.health())
        found = [await gateway.store.collections.find(owner, name=name) for name in agent.collections]
        workspace = PassingWorkspace([collection for collection in found if collection])
        services = gateway.recollection.services_for(owner, gateway.services)
        blank = TurnContext(ChatRequest(stream=False), [], workspace, services, llm, gateway.settings)
        turn = cls(request, agent, blank, workspace, gateway.metrics)
        turn.notices += notices
        await room_beside(llm, agent.memory, agent.system, turn._current.message or "")
        for each in [*turn._past, turn._current]:
            files = await attachments.gather(
                gateway.store.files, Fetcher(gateway.settings), owner, [], each.attachments
            )
            turn._attached.append([await turn._keep(file) for file in files])
        if agent.inputs or agent.prompt:
            texts, pictures = gateway.roster.member(agent.name).latest(owner, triggered=False)
            files_by_input = {name: await turn._keep(picture) for name, picture in pictures.items()}
            turn._attached[-1] += files_by_input.values()
            inputs = {file.id: name for name, file in files_by_input.items()}
            turn._context = replace(blank, briefing=Briefing(agent.inputs, agent.prompt, texts, inputs))
        return turn

    async def events(self) -> AsyncGenerator[Event | ToolCall, None]:
        """Those of the agent's turn, or else one call for the caller to run."""
        for past, files in zip(self._past, self._attached, strict=False):
            self.workspace.exchanges.append(await self._as_exchange(past, files))
        context = self._context_of(self._current, self._attached[-1])
        if call := await self._next_call(context):
            yield call
            return
        # What the caller's tools returned is the answer's material, so the agent looks for no other.
        agent = replace(self._agent, tools=()) if self._current.calls else self._agent
        self.workspace.collections = [] if self._current.calls else self.workspace.collections
        turn = Turn(agent, context, results=_result_notes(self._current))
        async with aclosing(self._metrics.observed(turn.events(), context.record)) as events:
            async for event in events:
                # The turn would admit a failure in words, which are no JSON.
                if agent.response_format and isinstance(event, NoticeEvent) and event.failure:
                    raise InvalidInput(event.message, code=event.code)
                yield event

    async def _next_call(self, context: TurnContext) -> ToolCall | None:
        if not self._tools.offered:
            return None
        seen, current = await _perceived(context), self._current
        made = [
            Step(
                ToolCallEvent(call_id=call.id, name=call.function.name, arguments={}), Outcome(current.results[call.id])
            )
            for call in current.calls
        ]
        cue = Cue(seen.words, self.workspace.exchanges, seen.pictures, made)
        if call := await self._tools.next_call(context.llm, cue):
            context.record.usage = Usage.of(*(await context.llm.count([seen.words, call.function.arguments])).counts)
        return call

    async def _as_exchange(self, past: Round, files: list[FileInfo]) -> Exchange:
        seen = await _perceived(replace(self._context_of(past, files), briefing=None, record=TurnRecord()))
        trace = Trace(pictures=seen.pictures, tools=[call.function.name for call in past.calls])
        reply = "\n\n".join(past.replies)
        for drawing in DRAWING.finditer(reply):
            png = decode_data_url(drawing["url"], "messages")
            file = await self.workspace.save_file("picture.png", MediaType("image", "image/png"), png)
            trace.pictures.append(Picture(file_id=file.id, description=drawing["prompt"], drawn=True))
            trace.tools.append(steps.DRAW)
        prompt = prompts.user_message(seen.words, seen.notes) + prompts.results(_result_notes(past))
        reply = DRAWING.sub("", reply).strip()
        return Exchange(
            seen.words, prompt, without_citations(reply) if self.workspace.collections else reply, trace=trace
        )

    def _context_of(self, each: Round, files: list[FileInfo]) -> TurnContext:
        if len(each.message or "") > LONGEST_MESSAGE:
            raise TooLarge(f"A message is over {LONGEST_MESSAGE:,} characters. Shorten it.", param="messages")
        return replace(self._context, request=ChatRequest(message=each.message, stream=False), attachments=files)

    async def _keep(self, file: NewFile | FileInfo) -> FileInfo:
        if isinstance(file, FileInfo) or file.media_type.kind == "document":
            raise InvalidInput("A part must hold a picture or a recording, as data or as a link.", param="messages")
        return await self.workspace.save_file(file.name, file.media_type, file.data)


async def _perceived(context: TurnContext) -> Perception:
    perception = Perception(context)
    async for _ in perception.run():
        pass
    return perception


def _result_notes(each: Round) -> list[str]:
    return [prompts.result_note(call.function.name, each.results.get(call.id, "none")) for call in each.calls]
