"""Named columns from CSV, TSV and JSON Lines files."""

import csv
import json
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from restyle_io.errors import UserError
from restyle_io.lines import read_lines, stream_batches

Row = tuple[int, list[str]]  # a line number, and the cells
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_HEADER_WITHIN = 50  # lines; leaves room for a title and notes above the header


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_json_lines(path: Path) -> bool:
    return _suffix(path) in _JSON_SUFFIXES


def is_table(path: Path) -> bool:
    return _suffix(path) in (".csv", ".tsv", *_JSON_SUFFIXES)


def read_records(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object of a JSON Lines file with its line number. Keys are folded to lower case."""
    for number, line in enumerate(chain.from_iterable(stream_batches(path, encoding)), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise UserError(f"{path}, line {number}: not JSON Lines, which has one whole object a line.")
        yield number, {_fold(key): value for key, value in record.items()}


def text_field(path: Path, number: int, record: dict[str, Any], name: str) -> str:
    """A record's field as text. Null is empty, and half an emoji, as truncated posts have, is dropped."""
    if _fold(name) not in record:
        raise UserError(f"{path}, line {number}: no field {name!r}. It has {', '.join(record) or 'none'}.")
    value = record[_fold(name)]
    if isinstance(value, dict | list):
        raise UserError(f"{path}, line {number}: field {name!r} is not text.")
    return "" if value is None else str(value).encode(errors="ignore").decode()


def read_columns(
    path: Path, names: Sequence[str], encoding: str = "utf-8", key: str = "data.encoding"
) -> list[Row]:
    """The cells under the columns `names`, whose letter case does not matter. Empty rows are left out."""
    if is_json_lines(path):
        records = read_records(path, encoding)
        return [(at, [text_field(path, at, record, name) for name in names]) for at, record in records]
    # The csv module would end a row at a stray CR.
    lines = [line.replace("\r", " ") + "\n" for line in read_lines(path, encoding, key)]
    wanted = [_fold(name) for name in names]
    start, delimiter, header = _find_header(path, lines, wanted)
    columns = [header.index(name) for name in wanted]
    rows = []
    for number, cells in _parse(path, lines, start, delimiter):
        if not any(cell.strip() for cell in cells) or [_fold(cell) for cell in cells] == header:
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise UserError(
                f"{path}, line {number}: {len(cells)} cells under {len(header)} headings. "
                f"Put quotes around text that holds {delimiter!r}."
            )
        rows.append((number, [cells[column] if column < len(cells) else "" for column in columns]))
    return rows


def _fold(name: str) -> str:
    return name.strip().casefold()


def _find_header(path: Path, lines: list[str], wanted: list[str]) -> tuple[int, str, list[str]]:
    """The first row that names every wanted column: its line number, its delimiter and its cells."""
    for number, line in enumerate(lines[:_HEADER_WITHIN], 1):
        for delimiter in ",\t;|":
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter))
            header = [_fold(cell).strip('"') for cell in cells]
            if all(name in header for name in wanted):
                if twice := [name for name in wanted if header.count(name) > 1]:
                    raise UserError(f"{path}, line {number}: two columns are named {twice[0]!r}.")
                return number, delimiter, header
    first = next((line.strip()[:80] for line in lines if line.strip()), "")
    raise UserError(f"{path}: no header row names the columns {' and '.join(wanted)}. It starts {first!r}.")


def _parse(path: Path, lines: list[str], start: int, delimiter: str) -> list[Row]:
    """The rows below line `start`."""

    def rows(**dialect: Any) -> list[Row]:
        reader = csv.reader(lines[start:], delimiter=delimiter, strict=True, **dialect)
        parsed, number = [], start + 1
        try:
            for cells in reader:
                parsed.append((number, cells))
                number = start + reader.line_num + 1
        except csv.Error as error:
            raise UserError(f"{path}, line {number}: {error}. Check the quotes in this row.") from None
        return parsed

    if delimiter != "\t":
        return rows(skipinitialspace=True)
    # Spreadsheets quote TSV cells and scripts do not. A script's quotes either fail to parse or swallow tabs.
    try:
        quoted = rows()
        if not any("\t" in cell for _, cells in quoted for cell in cells):
            return quoted
    except UserError:
        pass
    return rows(quoting=csv.QUOTE_NONE)
