"""From a system's name to its settings."""

import pkgutil
from pathlib import Path

from searchbench.core.folders import shipped_files
from searchbench.inputs.settings import Table, find_table
from searchbench.systems.system import SystemSpec
from searchbench.tools.sets import tool_set_names

# The first of these keys that a table has picks its kind. Each reader takes (table, round_table).
_KINDS = {
    "use": "searchbench.systems.system:read_plugin",
    "ask": "searchbench.systems.model_system:read_ask",
    "command": "searchbench.systems.command_system:read",
    "preset": "searchbench.systems.command_system:read",
    "tools": "searchbench.systems.model_system:read",
}
_OTHERWISE = "searchbench.systems.policy_system:read"

SHARED_KEYS = ("model", "limits")
"""Keys at the top of a round file that its systems read."""


def find_system(name: str, round_table: Table) -> tuple[str, SystemSpec]:
    """A table of the round, a shipped policy, a tool set, a file or `file.py:name`, with a short label."""
    tables = round_table.table("systems")
    if name in tables.values:
        return name, read_system(tables.table(name), round_table)
    if name.rpartition(":")[0].endswith(".py") or _is_entry_point(name):
        return name.rpartition(":")[2], read_system(round_table.child({"use": name}), round_table)
    if name in tool_set_names() and name not in shipped_files("policies", ".toml"):
        return name, read_system(round_table.child({"tools": [name]}), round_table)
    table = find_table("system", "policies", name, round_table)
    return Path(name).name.removesuffix(".toml"), read_system(table, round_table)


def read_system(table: Table, round_table: Table) -> SystemSpec:
    reader = next((reader for key, reader in _KINDS.items() if key in table.values), _OTHERWISE)
    spec: SystemSpec = pkgutil.resolve_name(reader)(table, round_table)
    return spec


def _is_entry_point(name: str) -> bool:
    from importlib.metadata import entry_points

    is_shipped = name in shipped_files("policies", ".toml")
    return not is_shipped and bool(entry_points(group="searchbench.system", name=name))
