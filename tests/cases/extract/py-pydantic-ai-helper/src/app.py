from pydantic_ai import RunContext
def register_skill(agent):
    @agent.tool
    async def activate_skill(context: RunContext, name: str) -> str:
        """Activate a skill."""
        return name
