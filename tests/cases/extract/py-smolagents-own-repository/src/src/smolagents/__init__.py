from .tools import *
from .agents import *
