"""Cases as the rows of a CSV, TSV or xlsx table. Cells stay text."""

import csv
import datetime
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

from jurat_common import limits
from jurat_common.casefiles.mapping import Row, match_columns, missing_column
from jurat_common.casefiles.structured import as_text
from jurat_common.documents.fields import suggest
from jurat_common.documents.templates import fold
from jurat_common.errors import InvalidInput, TooLarge

WORKBOOK_BYTES = 512 * limits.MIB
WORKBOOK_CELLS = 20_000_000
# A title and notes may stand above the header, within this many rows.
_HEADER_SEARCH = 30
_CELL_ADDRESS = re.compile(rb"""\br=["']([A-Z]{1,3})([0-9]{1,7})["']""")

_Line = tuple[int, list[str]]


class _Header(NamedTuple):
    """A row that may be the header. Of several, the greatest is."""

    complete: bool
    known: int
    width: int
    earliness: int

    @property
    def line(self) -> int:
        return -self.earliness


def _find_header(lines: Iterable[_Line], mapped: Mapping[str, str]) -> _Header:
    best, widest_above = _Header(False, 0, 0, -1), 0
    for number, cells in islice(lines, _HEADER_SEARCH):
        names = [cell.strip() for cell in cells]
        found = match_columns(names, mapped)
        width = sum(map(bool, names))
        # Straight under a row that is as wide, a single known name is only a cell that happens to say so.
        if width > widest_above or widest_above == 1 or len(found) > 1:
            best = max(best, _Header(found.keys() >= {"input", *mapped}, len(found), width, -number))
        if best.complete and best.width > 1:
            break
        widest_above = max(widest_above, width) if width else 0
    return best


def _to_cases(lines: Iterator[_Line], header: _Header, name: str, mapped: Mapping[str, str]) -> Iterator[Row]:
    if not header.width:
        return
    header_cells = next(cells for number, cells in lines if number == header.line)
    names = [cell.strip() for cell in header_cells]
    found = match_columns(names, mapped)
    for key in ("input", *mapped):
        if key not in found:
            raise missing_column(key, names, mapped).at(f"{name}:{header.line}")
    named = [index for index, column in enumerate(names) if column]
    for column, count in Counter(fold(names[index]) for index in named).items():
        if count > 1:
            raise InvalidInput(f"{name}:{header.line}: there are two columns named {column!r}")
    others = [(names[index], index) for index in named if index not in found.values()]
    # An unnamed first column holds row numbers, as pandas and R write them.
    unnamed = [index for index in range(named[0], len(names)) if not names[index]]
    # An empty answer is a value; any other empty cell is a value that is left out.
    always = [(key, index) for key, index in found.items() if key in ("input", "answer")]
    optional = [(key, index) for key, index in found.items() if key not in ("input", "answer")]

    width = len(names)
    for number, cells in lines:
        if not "".join(cells).strip() or cells == header_cells:
            continue
        if len(cells) <= named[-1] or (len(cells) > width and "".join(cells[width:]).strip()):
            raise InvalidInput(
                f"{name}:{number}: the header on line {header.line} has {width} cells, but this row has {len(cells)}; "
                "a cell that holds the separator or a line break needs double quotes around it"
            )
        for index in unnamed:
            if index < len(cells) and cells[index].strip():
                raise InvalidInput(f"{name}:{number}: column {index + 1} has a value, but no name in the header")
        if not cells[found["input"]].strip():
            raise InvalidInput(
                f"{name}:{number}: the cell under {names[found['input']]!r} is empty; if the row is no case, such as "
                "a total or a note, remove it"
            )
        case: dict[str, Any] = {key: cells[index] for key, index in always}
        for key, index in optional:
            if cells[index].strip():
                case[key] = cells[index]
        if others:
            case["vars"] = {column: cells[index] for column, index in others}
        yield Row(case, number)


def read_delimited(stream: BinaryIO, name: str, mapped: Mapping[str, str]) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CASE_BYTES))
    with as_text(stream, name) as text:
        top = list(islice(text, 2 * _HEADER_SEARCH))

        def header_with(delimiter: str) -> _Header:
            lines: list[_Line] = []
            with suppress(InvalidInput):
                lines.extend(_split(top, name, delimiter=delimiter, skipinitialspace=True))
            return _find_header(lines, mapped)

        delimiters = "\t,;|" if name.lower().endswith(".tsv") else ",;\t|"
        header, delimiter = max(((header_with(each), each) for each in delimiters), key=lambda pair: pair[0][:3])
        if not header.known and header.width:
            # No row names a known column, so the message is about the first that could be a header.
            delimiter = max(delimiters, key=lambda each: min(line.count(each) for line in top[header.line - 1 :][:2]))
            header = header_with(delimiter)
        # Where the header has a space after every separator, it is layout in the rows too.
        written = top[header.line - 1] if top else ""
        spaced = 0 < written.count(delimiter) == written.count(delimiter + " ")
        lines = _split(chain(top, text), name, delimiter=delimiter, skipinitialspace=spaced, strict=True)
        yield from _to_cases(lines, header, name, mapped)


def _split(text: Iterable[str], name: str, **dialect: Any) -> Iterator[_Line]:
    reader = csv.reader(text, **dialect)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise TooLarge(
                f"{name}:{number}: a cell is larger than {limits.CASE_BYTES // limits.MIB} MiB, or a quote is left open"
            ) from None
        raise InvalidInput(
            f"{name}:{number}: the row's quotes are broken ({error}); a quoted cell must end with a quote, "
            'and a quote inside it is written ""'
        ) from None


def read_workbook(stream: BinaryIO, name: str, mapped: Mapping[str, str], sheet: str | None) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        content = stream.read()
        _refuse_oversized(zipfile.ZipFile(io.BytesIO(content)), name)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is not None and sheet not in workbook.sheet_names:
            raise InvalidInput(f"{name}: there is no sheet {sheet!r}; {suggest(sheet, workbook.sheet_names)}")
        visible = [each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        titles = [sheet] if sheet else visible
        sheets = {title: workbook.get_sheet_by_name(title, load_merged_cells=False) for title in titles}
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InvalidInput(f"{name}: not an xlsx workbook that can be read: {error}") from None

    def lines(title: str) -> Iterator[_Line]:
        # Empty rows above the table are given, but empty columns before it are not.
        if start := sheets[title].start:
            for number, row in enumerate(sheets[title].iter_rows(), 1):
                yield number, [""] * start[1] + [_cell_text(cell) for cell in row]

    headers = {title: _find_header(lines(title), mapped) for title in sheets}
    if len(complete := [title for title, header in headers.items() if header.complete]) > 1:
        raise InvalidInput(
            f"{name}: the sheets {', '.join(complete)} all hold cases; choose one with `cases: {{file: …, sheet: …}}`"
        )
    if headers:
        title = max(headers, key=lambda title: headers[title])
        yield from _to_cases(lines(title), headers[title], name, mapped)


def _refuse_oversized(archive: zipfile.ZipFile, name: str) -> None:
    """A sheet is read as a full rectangle, so one cell in a far corner would take all the memory there is."""
    if sum(entry.file_size for entry in archive.infolist()) > WORKBOOK_BYTES:
        raise TooLarge(f"{name}: the workbook unpacks to more than {WORKBOOK_BYTES // limits.MIB} MiB; save it as CSV")
    for entry in archive.namelist():
        if "worksheets/" not in entry:
            continue
        rows = columns = 0
        with archive.open(entry) as part:
            tail = b""
            while chunk := part.read(limits.MIB):
                addresses, tail = _CELL_ADDRESS.findall(tail + chunk), chunk[-20:]
                rows = max([rows, *(int(row) for _, row in addresses)])
                columns = max([columns, *map(_column_number, {letters for letters, _ in addresses})])
        if rows * columns > WORKBOOK_CELLS:
            raise TooLarge(
                f"{name}: a sheet spans {rows:,} rows and {columns:,} columns, more than {WORKBOOK_CELLS:,} cells; "
                "delete what lies outside the table, or save it as CSV"
            )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _cell_text(cell: object) -> str:
    """A cell as a spreadsheet shows it in the general format, with dates as in ISO 8601."""
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n")
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e17 else f"{cell:.15g}"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(cell)
