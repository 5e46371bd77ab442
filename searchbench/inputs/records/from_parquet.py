"""Rows from Parquet."""

from pathlib import Path

from searchbench.core.errors import InputError, import_extra
from searchbench.inputs.records.rows import Records


def parquet_records(content: bytes, path: Path) -> Records:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    try:
        table = parquet.ParquetFile(arrow.BufferReader(content)).read(use_threads=False)
    except (arrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a valid Parquet file: {error}") from error
    records = Records()
    for number, row in enumerate(table.to_pylist(), 1):
        records.add(f"{path}: row {number}", row)
    return records
