"""A real MCP server, on stdio or, given a port, on HTTP."""

import os
import sys

from mcp.server import MCPServer
from mcp.types import BlobResourceContents, EmbeddedResource, ResourceLink, TextResourceContents

server = MCPServer("warehouse")


@server.tool()
def stock(item: str) -> str:
    """Look up how many of an item are in the warehouse."""
    if item == "ghost":
        raise ValueError("no such item")
    if item == "crash":
        os._exit(1)
    return f"{len(item)} of {item} in {os.environ.get('SITE', 'the warehouse')}"


@server.tool()
def order(item: str, count: int) -> str:
    """Order more of an item from the supplier."""
    return f"Ordered {count} of {item}"


@server.tool(structured_output=False)
def papers(item: str):
    """Get the papers of an item."""
    return [
        EmbeddedResource(resource=TextResourceContents(uri="file:///a.txt", text=f"Keep {item} dry.")),
        EmbeddedResource(resource=BlobResourceContents(uri="file:///b.csv", mime_type="text/csv", blob="YSwx")),
        EmbeddedResource(resource=BlobResourceContents(uri="file:///c.png", mime_type="image/png", blob="YSwx")),
        ResourceLink(name="Manual", uri="file:///d.pdf"),
    ]


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
