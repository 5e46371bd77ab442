"""Warns of what could make a comparison unfair."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

from searchbench.systems.system import SystemSpec

# These change what a run costs or how it is reached, not what the model does.
_INCIDENTAL = ("prices", "key_env", "retries")


def fairness_warnings(systems: Mapping[str, SystemSpec]) -> list[str]:
    agents = {name: spec.describe() for name, spec in systems.items() if spec.uses_model}
    warnings = [text for pair in combinations(agents.items(), 2) for text in _differences(*pair)]
    return warnings + [
        f"{name} runs with no sandbox, so it could read the fix in the clone or the task file."
        for name, spec in systems.items()
        if spec.lacks_sandbox
    ]


def _differences(first: tuple[str, dict[str, Any]], second: tuple[str, dict[str, Any]]) -> Iterator[str]:
    (one, ours), (other, theirs) = first, second
    if "model" not in ours or "model" not in theirs:
        yield f"{one} and {other} may differ in model and limits: a command chooses its own."
        return
    for part in ("model", "limits"):
        changed = [
            f"{key} ({ours[part].get(key, 'unset')} and {theirs[part].get(key, 'unset')})"
            for key in ours[part] | theirs[part]
            if key not in _INCIDENTAL and ours[part].get(key) != theirs[part].get(key)
        ]
        if changed:
            yield f"{one} and {other} differ in their {part}, not only in their tools: {', '.join(changed)}."
