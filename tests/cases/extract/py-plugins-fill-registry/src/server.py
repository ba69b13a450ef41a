import trimming  # noqa: F401
from imaging.registry import ACTIONS
from mcp.server.fastmcp import FastMCP

mcp = FastMCP("pictures")


@mcp.tool()
def ping():
    """Says that the server is up."""


for action in ACTIONS.values():
    mcp.add_tool(action)
