_registry = set()
def mcp_tool(func):
    _registry.add(func)
    return func
def register_all(m):
    for f in sorted(_registry, key=lambda f: f.__name__):
        m.tool(name=None)(f)
