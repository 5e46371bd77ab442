"""Which of a task's files, and which definitions in them, count as right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from searchbench.core.graph import Definition, FileGraph
from searchbench.core.roles import role_of
from searchbench.core.task import Lines, Task
from searchbench.core.trace import Location
from searchbench.scoring.rules import GoldRule

Spans = Mapping[str, Sequence[Definition]]


@dataclass(frozen=True)
class Gold:
    """`grades` has the files that count; `left_out` has the others, each with its reason."""

    grades: dict[str, int]
    left_out: dict[str, str]
    any_of: bool

    @property
    def files(self) -> frozenset[str]:
        return frozenset(self.grades)


def select_gold(task: Task, rule: GoldRule, graph: FileGraph | None) -> Gold:
    grades, left_out = {}, {}
    for file in task.gold_files:
        is_absent = file not in graph.position if graph else file in task.added_files
        if is_absent and not rule.keep_absent:
            left_out[file] = "not in the snapshot"
        elif (role := role_of(task.path_of(file))) in rule.leave_out:
            left_out[file] = role
        else:
            grades[file] = task.grades.get(file, 1)
    return Gold(grades, left_out, rule.any_of or task.any_of)


def functions_at(definitions: Sequence[Definition], lines: Lines) -> list[str]:
    """The outermost functions and methods that the lines touch."""
    names, covered = [], 0
    for definition in definitions:
        if definition.kind == "function" and definition.end > covered:
            covered = definition.end
            if definition.start <= lines[1] and lines[0] <= definition.end:
                names.append(definition.name)
    return names


def gold_functions(task: Task, gold: Gold, spans: Spans) -> dict[str, int]:
    """Grades by `path:name`."""
    return {
        f"{file}:{name}": grade
        for file, grade in gold.grades.items()
        for lines in task.gold_hunks.get(file, ())
        for name in functions_at(spans.get(file, ()), lines)
    }


def ranked_functions(locations: Sequence[Location], spans: Spans) -> list[str]:
    """Each place as `path:name`. Spans are known only in gold files; elsewhere a place is just a miss."""
    ranked = []
    for place in locations:
        definitions = spans.get(place.path, ())
        named = next((each for each in definitions if each.name == place.definition), None)
        if named and (named.kind == "function" or not place.lines):
            names = functions_at(definitions, (named.start, named.start)) or [named.name]
        elif place.lines:
            names = functions_at(definitions, place.lines) or [place.definition or str(place.lines)]
        else:
            names = [place.definition] if place.definition else []
        ranked += [f"{place.path}:{name}" for name in names]
    return list(dict.fromkeys(ranked))
