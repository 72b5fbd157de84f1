"""Columns of CSV and TSV files. A cell is replaced where it stands, so its row keeps its quotes."""

import csv
import io
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from restyle_io.errors import UserError, did_you_mean
from restyle_io.tables import find_header, fold
from restyle_text.documents.parts import Part, Source, field

FORMULA = tuple("=+-@")  # what a spreadsheet's formula may start with
_LINES_TO_LOOK = 50
_TABS_IN_CELLS = 50  # a TSV row with more has a stray quote, and is not read further


class _Row(NamedTuple):
    raw: str
    lines: int
    cells: list[str]
    has_quotes: bool
    """Whether a quotation mark that opens a cell belongs to the format, and not to the text."""


def read(source: Source) -> Iterator[Part]:
    head = list(islice(source.lines, _LINES_TO_LOOK))
    if not any(line.strip() for line in head):
        yield from chain(head, source.lines)
        return
    start, delimiter, header, wanted = _layout(source, head)
    yield "".join(head[:start])
    number = start + 1
    for row in _rows(source.name, number, chain(head[start:], source.lines), delimiter, len(header)):
        if any(cell.strip() for cell in row.cells[len(header) :]):
            raise UserError(
                f"{source.name}, line {number}: {len(row.cells)} cells in a table of {len(header)} columns. "
                f"Put quotes around text that holds {delimiter!r}."
            )
        is_header = list(map(fold, row.cells)) == header
        yield from [row.raw] if is_header else _cells(number, row, wanted, delimiter)
        number += row.lines


def no_column(source: Source, names: Sequence[str]) -> UserError:
    known = {name.casefold() for name in names}
    wrong = next((column for column in source.columns if column.casefold() not in known), None)
    cause = f"has no column {wrong!r}.{did_you_mean(wrong, names)}" if wrong else "is a table."
    listed = ", ".join(name[:40] for name in names[:50])
    return UserError(f"{source.name} {cause} Choose one with --column. Its columns are: {listed}.")


def _layout(source: Source, head: list[str]) -> tuple[int, str, list[str], set[int]]:
    """The lines down to the header, the delimiter, the columns' names, and the places of the wanted ones."""
    wanted = list(map(fold, source.columns))
    delimiter, names = _first_row(head)
    if not wanted:
        raise no_column(source, names)
    try:
        start, delimiter, header = find_header(source.name, head, wanted)
    except UserError:
        if set(wanted) <= set(map(fold, names)):
            raise
        if not all(name.isdecimal() and 0 < int(name) <= len(names) for name in wanted):
            raise no_column(source, names) from None
        return 0, delimiter, [""] * len(names), {int(name) - 1 for name in wanted}
    return start, delimiter, header, set(map(header.index, wanted))


def _first_row(head: list[str]) -> tuple[str, list[str]]:
    """The delimiter that gives the most rows one width, and the first of those rows that is not a title."""

    def even_rows(delimiter: str) -> list[list[str]]:
        rows = csv.reader((line[:2000] for line in head), delimiter=delimiter, skipinitialspace=True)
        wide = [cells for cells in rows if sum(bool(cell.strip()) for cell in cells) > 1]
        usual = [width for width, _ in Counter(map(len, wide)).most_common(1)]
        return [[cell.strip() for cell in cells] for cells in wide if len(cells) in usual]

    delimiter = max("\t;,|", key=lambda delimiter: len(even_rows(delimiter)))
    lone = [next(line.strip() for line in head if line.strip())]
    return delimiter, next(iter(even_rows(delimiter)), lone)


def _rows(name: str, number: int, lines: Iterator[str], delimiter: str, width: int) -> Iterator[_Row]:
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        tabs = 0
        while tabs < width + _TABS_IN_CELLS and (line := again.popleft() if again else next(lines, "")):
            tabs += line.count("\t") * (delimiter == "\t")
            taken.append(line)
            yield line

    while True:
        reader = csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")
        try:
            cells = next(reader, None)
            if cells is None:
                return
            is_sound = delimiter != "\t" or not _swallows_tabs(taken, cells, width)
        except csv.Error as error:
            if delimiter != "\t":
                raise UserError(f"{name}, line {number}: {error}. Check the quotes in this row.") from None
            is_sound = False
        if is_sound:
            row = _Row("".join(taken), len(taken), cells or [], True)
        else:
            again.extendleft(reversed(taken[1:]))
            row = _Row(taken[0], 1, taken[0].rstrip("\r\n").split("\t"), False)
        taken.clear()
        number += row.lines
        yield row


def _swallows_tabs(lines: list[str], cells: list[str], width: int) -> bool:
    """Spreadsheets quote TSV cells and scripts do not. A script's marks would join whole rows or cells."""
    return any("\t" in cell for cell in cells) and all(line.count("\t") == width - 1 for line in lines)


def _cells(number: int, row: _Row, wanted: set[int], delimiter: str) -> Iterator[Part]:
    done = start = 0
    for place, cell in enumerate(row.cells[: max(wanted) + 1]):
        while delimiter != "\t" and row.raw.startswith(" ", start):
            start += 1
        quoted = row.has_quotes and row.raw.startswith('"', start)
        end = start + len(cell) + quoted * (cell.count('"') + 2)
        if place in wanted and not cell.startswith("="):
            yield row.raw[done:start]
            yield field(number, row.raw[start:end], cell, partial(_spelled, cell, delimiter, quoted))
            done = end
        start = end + 1
    yield row.raw[done:]


def _spelled(old: str, delimiter: str, quoted: bool, new: str) -> str:
    if new.lstrip().startswith(FORMULA) and new.lstrip()[0] != old.lstrip()[0]:
        new = f"'{new}"
    # A mark inside a TSV cell reads the same without quotes, whichever program reads it.
    if delimiter == "\t" and not quoted and "\t" not in new and (new[0] != '"' or old[0] == '"'):
        return new
    spelled = io.StringIO()
    csv.writer(spelled, delimiter=delimiter, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL).writerow(
        [new]
    )
    return spelled.getvalue().removesuffix("\r\n")
