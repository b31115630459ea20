"""An MCP server's tools. The connection is made on first need, and made again after it breaks."""

import asyncio
import base64
import json
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from odel.errors import Unavailable, first_line
from odel_gateway.core.calls import Arguments
from odel_gateway.tools.operators import Handling, operators_tool
from odel_gateway.tools.schemas import parameters_schema
from odel_gateway.tools.tool import Tool, ToolFailed

if TYPE_CHECKING:
    import mcp

logger = logging.getLogger(__name__)

_CONNECT_TIMEOUT_S = 20
# Without a pause, a server that hangs on start would hold up every turn for the whole time limit.
_RETRY_AFTER_S = 30


@dataclass(frozen=True)
class McpAddress:
    command: Sequence[str] = ()
    folder: Path | None = None
    env: dict[str, str] = field(default_factory=dict)
    url: str | None = None
    headers: dict[str, str] = field(default_factory=dict)


class McpServer:
    def __init__(
        self,
        name: str,
        address: McpAddress,
        only: Sequence[str] | None,
        handling: Handling,
        confirm: Sequence[str] = (),
    ) -> None:
        """`confirm` names tools that need approval, if `handling` does not demand it for all."""
        self.name = name
        self.tools: list[Tool] = []
        """As last listed. They stay on offer while the server is down, so that a call can say so."""
        self.problems: list[str] = []
        self._address = address
        self._only = only
        self._handling = handling
        self._confirm = confirm
        self._holder: asyncio.Task[None] | None = None
        self._connected: asyncio.Future[mcp.Client | None] | None = None
        self._retry_at = 0.0

    async def connect(self) -> "mcp.Client | None":
        """None if it cannot be reached, which `problems` explains."""
        if self._connected is None or (self._holder and self._holder.done() and time.monotonic() >= self._retry_at):
            self._connected = asyncio.get_running_loop().create_future()
            self._holder = asyncio.create_task(self._hold(self._connected))
        return await asyncio.shield(self._connected)

    async def close(self) -> None:
        if self._holder:
            self._holder.cancel()
            await asyncio.wait([self._holder])

    async def _hold(self, connected: "asyncio.Future[mcp.Client | None]") -> None:
        """The SDK's context must be left by the task that entered it, so one task keeps it open."""
        try:
            async with asyncio.timeout(_CONNECT_TIMEOUT_S) as limit, self._client() as client:
                await self._list_tools(client)
                limit.reschedule(None)
                connected.set_result(client)
                await asyncio.Future()
        except Exception as error:
            if not connected.done():
                self.problems = [f"MCP server '{self.name}' cannot be reached ({_cause(error)}). Check that it runs."]
                logger.warning("%s", self.problems[0])
                self._retry_at = time.monotonic() + _RETRY_AFTER_S * isinstance(error, TimeoutError)
        finally:
            if not connected.done():
                connected.set_result(None)

    @asynccontextmanager
    async def _client(self) -> AsyncIterator["mcp.Client"]:
        # Imported here because it takes a second, which a gateway without MCP servers should not pay.
        import httpx2
        import mcp
        from mcp.client.streamable_http import streamable_http_client

        address = self._address
        if address.url is None:
            program, *arguments = address.command
            process = mcp.StdioServerParameters(command=program, args=arguments, env=address.env, cwd=address.folder)
            async with mcp.Client(process) as client:
                yield client
        else:
            async with (
                httpx2.AsyncClient(headers=address.headers, timeout=None) as http,
                mcp.Client(streamable_http_client(address.url, http_client=http)) as client,
            ):
                yield client

    async def _list_tools(self, client: "mcp.Client") -> None:
        page = await client.list_tools()
        listed = list(page.tools)
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            listed += page.tools
        missing = {*(self._only or ()), *self._confirm} - {tool.name for tool in listed}
        self.tools = []
        self.problems = [
            f"MCP server '{self.name}' has no tool '{name}'. Correct the agent's file." for name in missing
        ]
        for tool in listed:
            if self._only is None or tool.name in self._only:
                try:
                    parameters = parameters_schema(tool.input_schema)
                except ValueError as error:
                    self.problems.append(f"{tool.name} of MCP server '{self.name}' has a faulty schema: {error}.")
                    continue
                call = partial(self._call, tool.name)
                description = tool.description or tool.title or ""
                # A misspelt name must not leave the tool that was meant unguarded.
                confirm = self._handling.confirm or tool.name in self._confirm or bool(missing & set(self._confirm))
                read_only = tool.annotations.read_only_hint if tool.annotations else None
                handling = replace(self._handling, confirm=confirm, read_only=read_only)
                self.tools.append(operators_tool(tool.name, description, parameters, call, handling))

    async def _call(self, name: str, arguments: Arguments) -> str:
        import mcp

        client = await self.connect()
        if client is None:
            raise Unavailable(" ".join(self.problems))
        try:
            result = await client.call_tool(name, arguments)
        except Exception as error:
            if isinstance(error, mcp.MCPError) and await self._answers(client):
                raise ToolFailed(f"{first_line(error)}.") from error
            # The call is not sent again, since it may have had its effect.
            await self.close()
            raise Unavailable(f"MCP server '{self.name}' broke off ({_cause(error)}). Try again.") from error
        parts = [_text_of(part) for part in result.content]
        text = "\n".join(parts) or (json.dumps(result.structured_content) if result.structured_content else "")
        if result.is_error:
            raise ToolFailed(text or "It gave no reason.")
        return text

    @staticmethod
    async def _answers(client: "mcp.Client") -> bool:
        try:
            await client.list_tools(cache_mode="bypass")
        except Exception:
            return False
        return True


def _text_of(part: "mcp.types.ContentBlock") -> str:
    import mcp

    match part:
        case mcp.types.TextContent(text=text):
            return text
        case mcp.types.EmbeddedResource(resource=mcp.types.TextResourceContents(text=text)):
            return text
        case mcp.types.EmbeddedResource(resource=mcp.types.BlobResourceContents(blob=blob, mime_type=str(kind))):
            with suppress(ValueError):
                if kind.startswith("text/") or kind.partition(";")[0].endswith(("json", "xml")):
                    return base64.b64decode(blob).decode()
            return f"({kind} content, left out)"
        case mcp.types.ResourceLink():
            return " ".join(filter(None, [f"{part.title or part.name}: {part.uri}", part.description]))
    return f"({part.type} content, left out)"


def _cause(error: BaseException) -> str:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else first_line(error)
