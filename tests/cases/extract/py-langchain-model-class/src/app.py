from langchain_core.tools import tool
from langchain.chat_models import init_chat_model
from pydantic import BaseModel
@tool
def write_email(to: str):
    """Write an email."""
    return to
@tool
class Done(BaseModel):
    """The email has been sent."""
    done: bool
init_chat_model(input()).bind_tools([write_email, Done]).invoke("hi")
