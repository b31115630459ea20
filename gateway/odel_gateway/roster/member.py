"""A named agent while the gateway runs: its MCP servers, and the latest value of each input."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import replace

from odel.media import identify
from odel.wire.events import NoticeEvent
from odel_gateway.agent.definition import Agent
from odel_gateway.store.files import NewFile
from odel_gateway.tools.mcp_servers import McpServer

Value = str | NewFile


class Member:
    def __init__(self, agent: Agent, servers: Sequence[McpServer] = ()) -> None:
        self.agent = agent
        self.servers = servers
        self.conversation_id = f"agent:{agent.name}"
        """Where its triggered turns are stored."""
        self.open_inputs = [name for name, spec in agent.inputs.items() if spec.fixed is None]
        self._fixed: dict[str, Value] = {
            name: spec.fixed if isinstance(spec.fixed, str) else NewFile(name, identify(spec.fixed, name), spec.fixed)
            for name, spec in agent.inputs.items()
            if spec.fixed is not None
        }
        self._values: dict[str, dict[str, Value]] = {}
        self._unused: set[tuple[str, str]] = set()

    async def equipped(self) -> tuple[Agent, list[NoticeEvent]]:
        """With its MCP servers' tools, and a notice for whatever is missing of them."""
        await asyncio.gather(*(server.connect() for server in self.servers))
        tools = {tool.name: tool for tool in self.agent.tools}
        problems = [problem for server in self.servers for problem in server.problems]
        for server in self.servers:
            for tool in server.tools:
                if tools.setdefault(tool.name, tool).built_in:
                    tools[tool.name] = tool
                elif tools[tool.name] is not tool:
                    problems.append(
                        f"{tool.name} of MCP server '{server.name}' is left out: another tool has its name."
                    )
        notices = [NoticeEvent(code="tool_unavailable", message=problem) for problem in problems]
        return replace(self.agent, tools=tuple(tools.values())), notices

    def put(self, owner: str, name: str, value: Value) -> bool:
        """Whether it replaced a value that no turn had used."""
        replaced = (owner, name) in self._unused
        self._values.setdefault(owner, {})[name] = value
        self._unused.add((owner, name))
        return replaced

    def has_unused(self, owner: str, names: Collection[str]) -> bool:
        return any((owner, name) in self._unused for name in names)

    def can_run_alone(self, owner: str) -> bool:
        """Whether it has something to go on without a message."""
        return owner in self._values or (not self.open_inputs and bool(self.agent.prompt or self._fixed))

    def latest(self, owner: str, *, triggered: bool) -> tuple[dict[str, str], dict[str, NewFile]]:
        """The texts and the pictures, by input."""
        if triggered or self.agent.trigger is None:
            self._unused -= {(owner, name) for name in self.open_inputs}
        values = self._fixed | self._values.get(owner, {})
        texts = {name: value for name, value in values.items() if isinstance(value, str)}
        return texts, {name: value for name, value in values.items() if isinstance(value, NewFile)}
