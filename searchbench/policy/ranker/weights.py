"""The ranker's weights as a JSON file: a line for each signal."""

import json
import math
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path

from searchbench.core.errors import InputError
from searchbench.inputs.text import read_text
from searchbench.policy.ranker.model import SoftmaxModel

FORMAT = 1
SHIPPED = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Weights:
    files: SoftmaxModel
    files_without_history: SoftmaxModel
    windows: SoftmaxModel

    def to_json(self) -> bytes:
        sections = [f'  "format": {FORMAT}']
        for field in fields(self):
            model: SoftmaxModel = getattr(self, field.name)
            rows = {"bias": model.bias, "output": model.output, **model.signals}
            lines = ",\n".join(f"    {json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items())
            sections.append(f'  "{field.name}": {{\n{lines}\n  }}')
        return ("{\n" + ",\n".join(sections) + "\n}\n").encode()


def read_weights(path: Path | None = None) -> Weights:
    """The shipped weights, unless a file is given."""
    path = path or SHIPPED
    return _parsed(read_text(path), path)


@lru_cache(maxsize=8)
def _parsed(text: str, path: Path) -> Weights:
    def error(word: str, cause: str, section: str = "format") -> InputError:
        line = text.count("\n", 0, max(text.find(f'"{word}"', max(text.find(f'"{section}"'), 0)), 0)) + 1
        return InputError(f"{path}:{line}: {cause}")

    try:
        document = json.loads(text, parse_int=float)
    except json.JSONDecodeError as problem:
        raise InputError(f"{path}:{problem.lineno}: not valid JSON: {problem.msg}") from problem
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise error("format", f'not ranker weights with "format": {FORMAT}. Fit them again with tune --fit.')
    models = []
    for field in fields(Weights):
        section = document.get(field.name)
        if not isinstance(section, dict) or not isinstance(bias := section.get("bias"), list):
            raise error(
                field.name, f"{field.name} must be an object of bias, output and a list for each signal"
            )
        for name, row in {"output": "", **section}.items():
            count = len(bias) + (name not in ("bias", "output"))
            is_sized = isinstance(row, list) and len(row) == count
            if not (is_sized and all(isinstance(each, float) and math.isfinite(each) for each in row)):
                raise error(
                    name, f"{name} in {field.name} must be a list of {count} finite numbers", field.name
                )
        rows = {name: tuple(row) for name, row in section.items()}
        models.append(SoftmaxModel(bias=rows.pop("bias"), output=rows.pop("output"), signals=rows))
    return Weights(*models)
