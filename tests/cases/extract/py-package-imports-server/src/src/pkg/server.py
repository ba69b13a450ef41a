from fastmcp import FastMCP
try:
    from core.tools.registry import register_all
except ImportError:
    from .core.tools.registry import register_all
mcp = FastMCP("s")
register_all(mcp)
mcp.run()
