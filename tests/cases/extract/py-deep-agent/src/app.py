from deepagents import create_deep_agent

def fetch_page(url: str) -> str:
    """Fetch a page."""
    return url

def make(model):
    return create_deep_agent(model=model, tools=[fetch_page])
