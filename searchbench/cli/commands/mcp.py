from pathlib import Path

import click

from searchbench.cli.options import FILE, json_option
from searchbench.cli.output import print_json


@click.group("mcp")
def command() -> None:
    """Work with other people's MCP servers."""


@command.command("check")
@click.argument("config", type=FILE)
@click.option("--server", "servers", metavar="NAME", multiple=True, help="Check only this server.")
@json_option
def check(config: Path, servers: tuple[str, ...], as_json: bool) -> None:
    """Start the servers in CONFIG, an mcpServers JSON file, and list what their tools' schemas cost."""
    from searchbench.core.escaping import printable
    from searchbench.core.tokens import count_tokens
    from searchbench.inputs.settings import Table
    from searchbench.reports.wording import count
    from searchbench.tools.list_tools import list_tools
    from searchbench.tools.sets import read_tool_sets
    from searchbench.tools.tool import schema_tokens

    options = {"use": "mcp", "config": str(config), "servers": list(servers)}
    tools, instructions = list_tools(read_tool_sets(Table({"tools": [options]})))
    schemas, told = schema_tokens(tools), count_tokens(instructions)
    if as_json:
        rows = [
            {"name": t.name, "description": t.description, "schema_tokens": schema_tokens([t])} for t in tools
        ]
        print_json({"tools": rows, "schema_tokens": schemas, "instruction_tokens": told})
        return
    lines = ["tokens  tool", *(f"{schema_tokens([tool]):6,}  {tool.name}" for tool in tools)]
    cost = f"{schemas:,} tokens of schemas" + (f" and {told:,} of instructions" if told else "")
    click.echo(printable("\n".join([*lines, f"{count(len(tools), 'tool')}: {cost} in every request."])))
