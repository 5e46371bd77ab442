"""What could make a comparison unfair, and what must be in place before money is spent."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

from searchbench.core.errors import InputError
from searchbench.systems.system import SystemSpec

# These change what a run costs or how it is reached, not what the model does.
_INCIDENTAL = ("prices", "key_env", "retries")


def fairness_warnings(systems: Mapping[str, SystemSpec]) -> list[str]:
    agents = {name: spec.describe() for name, spec in systems.items() if spec.uses_model}
    warnings = [text for pair in combinations(agents.items(), 2) for text in _differences(*pair)]
    for name, described in agents.items():
        has_open_shell = any(each.get("sandbox") is False for each in described.get("tools", ()))
        if has_open_shell or not getattr(systems[name], "is_sandboxed", True):
            warnings.append(
                f"{name} runs with no sandbox, so it could read the fix in the clone or the task file."
            )
    return warnings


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


def check_ready(systems: Mapping[str, SystemSpec]) -> None:
    """A system, its model and its tool sets may each have a `check`, which raises what every run would."""
    for spec in systems.values():
        for part in (spec, getattr(spec, "model", None), *getattr(spec, "tools", ())):
            if check := getattr(part, "check", None):
                check()


def check_priced(systems: Mapping[str, SystemSpec]) -> None:
    """A limit on cost would never be reached by a model with no prices."""
    for name, spec in systems.items():
        if (model := getattr(spec, "model", None)) and model.prices is None:
            raise InputError(
                f"--max-cost-usd needs the prices of {name}'s model, in dollars for a million tokens. "
                "Add prices = { input = ..., output = ... } to model."
            )
