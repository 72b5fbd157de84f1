"""Tables: text with commas, semicolons, tabs or bars, spreadsheets, and named fields of JSON."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from restyle_io.errors import UserError
from restyle_io.lines import MAX_LINE_CHARS, read_lines
from restyle_io.records import field, read_records

Row = tuple[int, list[str]]  # a line number, and the cells
IsHeader = Callable[[list[str]], bool]  # of cells in lower case
JSON = (".jsonl", ".ndjson", ".json")
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (".csv", ".tsv", *JSON, *SPREADSHEETS)
_DELIMITERS = "\t;,|"
_HEADER_WITHIN = 50  # lines; leaves room for a title and notes above the header

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))


class Table(NamedTuple):
    header: list[str]  # in lower case
    rows: list[Row]  # each as wide as the header, and none empty


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def fold(name: str) -> str:
    return name.strip().casefold()


def read_columns(
    path: Path, names: Sequence[str], encoding: str = "utf-8", key: str = "data.encoding"
) -> list[Row]:
    """The cells under the columns `names`, whose letter case does not matter."""
    wanted = [fold(name) for name in names]
    if suffix(path) in JSON:
        records = read_records(path, encoding)
        return [(at, [field(record, name, path, at)[0] for name in wanted]) for at, record in records]
    if not (tables := read_tables(path, set(wanted).issubset, encoding, key)):
        raise no_header(
            path, wanted, read_lines(path, encoding, key) if suffix(path) not in SPREADSHEETS else []
        )
    rows = []
    for header, found in tables:
        check_distinct(path, header, wanted)
        rows += [(number, [cells[header.index(name)] for name in wanted]) for number, cells in found]
    return rows


def read_tables(path: Path, is_header: IsHeader, encoding: str, key: str = "data.encoding") -> list[Table]:
    """What stands below the first row that `is_header`, in a text file or in each sheet that has one."""
    if suffix(path) in SPREADSHEETS:
        tables = []
        for rows in _sheets(path):
            headers = ([fold(cell) for cell in cells] for _, cells in rows[:_HEADER_WITHIN])
            if found := next(((at, cells) for at, cells in enumerate(headers, 1) if is_header(cells)), None):
                tables.append(Table(found[1], _filled(rows[found[0] :])))
        return tables
    lines = _csv_lines(path, encoding, key)
    if not (heading := _header_line(lines, is_header)):
        return []
    start, delimiter, header = heading
    width = max(column for column, name in enumerate(header, 1) if name)
    table = Table(header[:width], [])
    for number, cells in _filled(_parse(path, lines, start, delimiter, width)):
        if any(cell.strip() for cell in cells[width:]):
            raise UserError(
                f"{path}, line {number}: {_width(cells)} cells under {width} headings. "
                f"Put quotes around text that holds {delimiter!r}, and give every column a heading."
            )
        if [fold(cell) for cell in cells[:width]] != table.header:  # joined files repeat it
            table.rows.append((number, (cells + [""] * width)[:width]))
    return [table]


def read_rows(path: Path, encoding: str = "utf-8", key: str = "data.encoding") -> list[Row]:
    """Every row that is not empty, a header too, without the empty cells at its end."""
    if suffix(path) in SPREADSHEETS:
        rows = [row for sheet in _sheets(path) for row in sheet]
    else:
        lines = _csv_lines(path, encoding, key)

        def lines_split(delimiter: str) -> int:
            return sum(len(_cells(line, delimiter)) > 1 for line in lines[:1000])

        rows = _parse(
            path, lines, 0, max(_DELIMITERS, key=lines_split) if suffix(path) == ".csv" else "\t", 2
        )
    return [(number, cells[: _width(cells)]) for number, cells in _filled(rows)]


def find_header(name: object, lines: list[str], wanted: list[str]) -> tuple[int, str, list[str]]:
    """The first row that names every wanted column: its line number, its delimiter and its cells."""
    if not (found := _header_line(lines, set(wanted).issubset)):
        raise no_header(name, wanted, lines)
    check_distinct(name, found[2], wanted)
    return found


def no_header(name: object, wanted: Sequence[str], lines: Sequence[str]) -> UserError:
    first = next((f" It starts {line.strip()[:80]!r}." for line in lines if line.strip()), "")
    return UserError(f"{name}: no header row names the columns {' and '.join(wanted)}.{first}")


def check_distinct(name: object, header: list[str], wanted: Sequence[str]) -> None:
    if twice := [column for column in wanted if header.count(column) > 1]:
        raise UserError(f"{name}: two columns are named {twice[0]!r}.")


def _csv_lines(path: Path, encoding: str, key: str) -> list[str]:
    """The csv module would end a row at a stray CR."""
    return [line.replace("\r", " ") + "\n" for line in read_lines(path, encoding, key)]


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter), [])


def _width(cells: list[str]) -> int:
    return max((column for column, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _filled(rows: list[Row]) -> list[Row]:
    return [row for row in rows if any(map(str.strip, row[1]))]


def _header_line(lines: list[str], is_header: IsHeader) -> tuple[int, str, list[str]] | None:
    for number, line in enumerate(lines[:_HEADER_WITHIN], 1):
        for delimiter in ",\t;|":
            if is_header(header := [fold(cell).strip('"') for cell in _cells(line, delimiter)]):
                return number, delimiter, header
    return None


def _sheets(path: Path) -> Iterator[list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    def text(cell: object) -> str:
        return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)

    try:
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                yield [(number, list(map(text, cells))) for number, cells in enumerate(rows, 1)]
    except (CalamineError, OSError) as error:
        raise UserError(f"Cannot read {path} as a spreadsheet: {error}.") from None


def _parse(path: Path, lines: list[str], start: int, delimiter: str, width: int) -> list[Row]:
    """The rows below line `start`, of a table with `width` columns."""

    def rows(**dialect: Any) -> Iterator[tuple[Row, list[str]]]:
        """Each with the lines that it was read from."""
        reader, done = csv.reader(lines[start:], delimiter=delimiter, strict=True, **dialect), start
        try:
            for cells in reader:
                yield (done + 1, cells), lines[done : start + reader.line_num]
                done = start + reader.line_num
        except csv.Error as error:
            raise UserError(f"{path}, line {done + 1}: {error}. Check the quotes in this row.") from None

    if delimiter != "\t":
        parsed = [row for row, _ in rows(skipinitialspace=True)]
        for number, cells in parsed:
            if any(_holds_rows(cell, delimiter, width) for cell in cells if "\n" in cell):
                raise UserError(f"{path}, line {number}: a quote opens here, and swallows the next rows.")
        return parsed
    # Spreadsheets quote TSV cells, and double the quotes inside. Scripts do neither.
    plain = [row for row, _ in rows(quoting=csv.QUOTE_NONE)]
    with suppress(UserError):
        quoted = list(rows())
        doubled = all(
            c.replace('"', '""') in "".join(raw) for (_, cells), raw in quoted for c in cells if '"' in c
        )
        swallows = any("\t" in cell for (_, cells), _ in quoted for cell in cells)
        if doubled and not (swallows and all(_width(cells) <= width for _, cells in plain)):
            return [row for row, _ in quoted]
    return plain


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    """In prose a space follows a comma, or in a number three digits do. Between cells, neither need."""
    breaks = len(re.findall(r"\n+", cell.strip()))
    bare = len(re.findall(rf"{re.escape(delimiter)}(?!\s|\d{{3}}|$)", cell))
    return 0 < breaks <= bare and cell.count(delimiter) >= breaks * (width - 1)
