"""Reads cases from CSV, TSV, xlsx, JSONL, JSON and YAML."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import BinaryIO

from jurat_common.casefiles import records, tables, workbooks
from jurat_common.casefiles.mapping import Row
from jurat_common.documents.suite import Columns
from jurat_common.errors import InvalidInput

__all__ = ["Row", "read_cases"]


def read_cases(
    stream: BinaryIO, name: str, *, columns: Columns | None = None, sheet: str | None = None
) -> Iterator[Row]:
    """Yield each case of a seekable stream, in the format that `name` ends in, for `Case` to validate.

    Raises InvalidInput, which names the file and line.
    """
    mapped = {key: column for key, column in columns or () if column is not None}
    match PurePath(name).suffix.lower():
        case ".csv" | ".tsv":
            return tables.read_delimited(stream, name, mapped)
        case ".xlsx":
            return workbooks.read_workbook(stream, name, mapped, sheet)
        case ".jsonl" | ".ndjson":
            return records.read_lines(stream, name, mapped)
        case ".json" | ".yaml" | ".yml":
            return records.read_list(stream, name, mapped)
    raise InvalidInput(f"{name}: a file of cases must end in .csv, .tsv, .xlsx, .jsonl, .json or .yaml")
