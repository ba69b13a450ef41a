from smolagents import CodeAgent, Tool

class Retriever(Tool):
    name = "retriever"
    description = "Search the docs."
    inputs = {"query": {"type": "string", "description": "The query."}}
    output_type = "string"

    def forward(self, query: str) -> str:
        return query

agent = CodeAgent(tools=[Retriever()], model=None)
