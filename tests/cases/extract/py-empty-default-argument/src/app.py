from agents import Agent, Runner, function_tool

async def run(query: str, answers: str | None = None):
    text = (answers or "").strip()
    if not text:
        return "Please answer first."

    @function_tool
    async def plan(context: str) -> str:
        """Make a plan."""
        return context

    manager = Agent(name="Manager", instructions="Plan.", tools=[plan])
    return await Runner.run(manager, query)

async def on_click(query: str, answers: str = ""):
    return await run(query, answers.strip() or None)

import gradio as gr
gr.Button("Run").click(fn=on_click, inputs=[gr.Textbox(), gr.Textbox()])
