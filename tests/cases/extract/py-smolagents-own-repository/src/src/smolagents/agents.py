class CodeAgent:
    def __init__(self, tools, model):
        self.tools = tools
