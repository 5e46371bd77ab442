"""Rows from CSV or TSV, perhaps under a title."""

import csv
import io
from collections.abc import Collection
from pathlib import Path

from searchbench.core.errors import InputError
from searchbench.inputs.records.rows import Records, field_name
from searchbench.inputs.text import MAX_INPUT_BYTES

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 20


def table_records(text: str, path: Path, id_fields: Collection[str]) -> Records:
    lines = text.split("\n")
    header = next(
        (
            (number, delimiter)
            for number, line in enumerate(lines[:_TITLE_ROWS])
            for delimiter in _DELIMITERS
            if len(cells := line.split(delimiter)) > 1
            and any(field_name(cell.strip("\"' ")) in id_fields for cell in cells)
        ),
        None,
    )
    if header is None:
        raise InputError(f"{path}:1: neither JSON nor a table with a column named {' or '.join(id_fields)}")
    skipped, delimiter = header
    csv.field_size_limit(MAX_INPUT_BYTES)
    body = io.StringIO("\n".join(lines[skipped:]))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    records, start = Records(), skipped + 1
    try:
        names = [field_name(cell) for cell in next(reader)]
        if repeated := sorted({name for name in names if name and names.count(name) > 1}):
            raise InputError(f"{path}:{start}: more than one column is named {repeated[0]}")
        start = skipped + reader.line_num + 1
        for cells in reader:
            where, start = f"{path}:{start}", skipped + reader.line_num + 1
            if any(cell.strip() for cell in cells[len(names) :]):
                records.problems.append(
                    f"{where}: {len(cells)} cells under {len(names)} columns. "
                    f"Put quotes around a cell that holds {delimiter!r}."
                )
            elif any(cell.strip() for cell in cells) and [field_name(cell) for cell in cells] != names:
                records.add(where, {n: c.strip() for n, c in zip(names, cells, strict=False) if n})
    except csv.Error as error:
        records.problems.append(f"{path}:{start}: not valid CSV: {error}")
    return records
