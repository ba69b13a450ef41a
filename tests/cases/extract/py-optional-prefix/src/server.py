import os
from fastmcp import FastMCP
PREFIX = os.environ.get("TOOL_PREFIX", "")
def tool_name(name):
    return f"{PREFIX}_{name}" if PREFIX else name
mcp = FastMCP(f"Demo ({PREFIX})" if PREFIX else "Demo")
@mcp.tool(name=tool_name("ping"))
def ping() -> str:
    """Ping."""
    return "pong"
mcp.run()
