"""Rows from YAML: a list, or a document each."""

from pathlib import Path
from typing import Any

from searchbench.inputs.records.rows import Records

_MOST_YAML_VALUES = 100_000


def yaml_records(text: str, path: Path) -> Records:
    import yaml

    class Loader(yaml.BaseLoader):
        """Every scalar but null stays text, so that a commit such as 1234e56 is not read as a number."""

        def construct_scalar(self, node: Any) -> Any:
            is_null = not node.style and node.value in ("null", "Null", "NULL", "~")
            return None if is_null else super().construct_scalar(node)

    records = Records()
    try:
        loader = Loader(text)
        while loader.check_node():
            document = loader.get_node()
            for node in document.value if isinstance(document, yaml.SequenceNode) else [document]:
                if node is not None:
                    row = loader.construct_object(node, deep=True)
                    where = f"{path}:{node.start_mark.line + 1}"
                    if _holds_more_than(row, _MOST_YAML_VALUES):
                        records.problems.append(
                            f"{where}: aliases expand it past {_MOST_YAML_VALUES:,} values"
                        )
                    else:
                        records.add(where, row)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        records.problems.append(f"{path}:{line}: not valid YAML: {error.problem}")
    except (yaml.YAMLError, RecursionError) as error:
        records.problems.append(f"{path}: not valid YAML: {error}")
    return records


def _holds_more_than(value: object, limit: int) -> bool:
    values = [value]
    for each in values:
        values += each.values() if isinstance(each, dict) else each if isinstance(each, list) else ()
        if len(values) > limit:
            return True
    return False
