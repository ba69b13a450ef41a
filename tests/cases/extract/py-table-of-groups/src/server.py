from enum import Enum
import click
from fastmcp import FastMCP
from fastmcp.tools import Tool
app = FastMCP("s")
def get_dag(dag_id: str): return dag_id
def dag_functions(): return [(get_dag, "get_dag", "Get a DAG")]
class API(str, Enum):
    A0 = "a0"; A1 = "a1"; A2 = "a2"; A3 = "a3"; A4 = "a4"; A5 = "a5"; A6 = "a6"; A7 = "a7"; A8 = "a8"
def none(): return []
GROUPS = {API.A0: dag_functions, API.A1: none, API.A2: none, API.A3: none, API.A4: none, API.A5: none, API.A6: none, API.A7: none, API.A8: none}
@click.command()
@click.option("--apis", type=click.Choice([a.value for a in API]), default=[a.value for a in API], multiple=True)
def main(apis):
    for api in apis:
        for func, name, description in GROUPS[API(api)]():
            app.add_tool(Tool.from_function(func, name=name, description=description))
    app.run()
if __name__ == "__main__":
    main()
