"""A user's own System."""

from dataclasses import dataclass
from typing import Any

from searchbench.inputs.plugins import Part, read_part
from searchbench.inputs.settings import Table
from searchbench.systems.system import System, SystemSpec


@dataclass(frozen=True)
class PluginSystem(SystemSpec):
    part: Part

    def build(self) -> System:
        system: System = self.part.build()
        return system

    def describe(self) -> dict[str, Any]:
        return self.part.describe()


def read(table: Table, round_table: Table) -> PluginSystem:
    return PluginSystem(read_part("system", table.values, {}, table))
