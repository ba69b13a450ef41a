from ollama import chat
from openai.types.responses import FunctionToolParam
class Bash:
    name = "bash"
    def schema(self): return {"type": "object", "properties": {"command": {"type": "string"}}}
class Search:
    name = "search"
    def schema(self): return {"type": "object", "properties": {"query": {"type": "string"}}}
REGISTRY = {"bash": Bash, "search": Search}
def ask(tools):
    schemas = [FunctionToolParam(name=t.name, description="d", parameters=t.schema(), strict=False, type="function") for t in tools]
    chat(model=input(), messages=[], tools=[
        {"type": "function", "function": {"name": s["name"], "description": "d", "parameters": s["parameters"]}}
        for s in schemas])
ask([REGISTRY[n]() for n in input().split()])
