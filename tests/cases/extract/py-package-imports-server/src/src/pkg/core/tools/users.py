from .registry import mcp_tool
@mcp_tool
def list_users(limit: int):
    """List users."""
    return limit
