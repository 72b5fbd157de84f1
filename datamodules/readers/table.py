"""Sentence pairs from one file: a table with or without a header, JSON, TMX or PO."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from restyle_io.bilingual import read_po, read_tmx
from restyle_io.errors import UserError
from restyle_io.records import field, flat, read_records
from restyle_io.tables import (
    JSON,
    TABLES,
    Row,
    check_distinct,
    fold,
    no_header,
    read_rows,
    read_tables,
    suffix,
)

PAIR_FILES = (*TABLES, ".tmx", ".po")
Names = tuple[str, str]  # of the source and the target
_Sides = Iterator[tuple[int, list[list[str]]]]  # a line number, with its sources and its targets
_NUMBERED = re.compile(r"[ ._-]?(ref)?[ _-]?\d+")


def read_pair_file(path: Path, names: Names, encoding: str) -> list[Row]:
    """Each source with all its rewrites, which may stand in numbered columns such as `neutral1`."""
    names = fold(names[0]), fold(names[1])
    read = (
        _from_json
        if suffix(path) in JSON
        else {".tmx": _from_tmx, ".po": _from_po}.get(suffix(path), _from_table)
    )
    return [
        (number, [source, *_filled(targets)])
        for number, (sources, targets) in read(path, names, encoding)
        for source in _filled(sources)
    ]


def _filled(cells: list[str]) -> list[str]:
    return cells if len(cells) == 1 else [cell for cell in cells if cell.strip()] or [""]


def _columns(header: Iterable[str], names: Names) -> list[list[str]]:
    """The headings of each side."""
    return [
        [
            h
            for h in header
            if h == name or (h not in names and h.startswith(name) and _NUMBERED.fullmatch(h, len(name)))
        ]
        for name in names
    ]


def _from_table(path: Path, names: Names, encoding: str) -> _Sides:
    tables = read_tables(path, lambda header: all(_columns(header, names)), encoding)
    for header, rows in tables:
        check_distinct(path, header, names)
        sides = [[header.index(heading) for heading in side] for side in _columns(header, names)]
        yield from ((number, [[cells[at] for at in side] for side in sides]) for number, cells in rows)
    if not tables:
        yield from _without_header(path, names, read_rows(path, encoding))


def _without_header(path: Path, names: Names, rows: list[Row]) -> _Sides:
    """Two columns, the source first. A header with other names must not pass for a pair."""
    pairs = [cells for _, cells in rows if len(cells) == 2]
    if 2 * len(pairs) < len(rows) or not pairs or _is_header(pairs, names):
        lack = no_header(path, names, [" | ".join(cells) for _, cells in rows[:1]])
        raise UserError(f"{lack} Only two columns of sentences, split by tabs, can do without one.")
    for number, cells in rows:
        if len(cells) > 2:
            raise UserError(f"{path}, line {number}: {len(cells)} cells, in a table of two columns.")
        yield number, [cells[:1], cells[1:] or [""]]


def _is_header(pairs: list[list[str]], names: Names) -> bool:
    first = [cell.strip() for cell in pairs[0]]
    if any(len(words := fold(cell).split()) <= 3 and set(words) & set(names) for cell in first):
        return True
    labels = all(re.fullmatch(r"[\w-]+", cell, re.ASCII) for cell in first)
    alike = first[0].islower() == first[1].islower()
    return labels and alike and 2 * sum(" " in "".join(cells) for cells in pairs) >= len(pairs) - 1


def _from_json(path: Path, names: Names, encoding: str) -> _Sides:
    for number, record in read_records(path, encoding):
        sides = (found or [name] for found, name in zip(_columns(flat(record), names), names, strict=True))
        yield number, [[text for key in side for text in field(record, key, path, number)] for side in sides]


def _from_tmx(path: Path, names: Names, encoding: str) -> _Sides:
    units = read_tmx(path, encoding).units
    languages = sorted({language for _, unit in units for language in unit})
    sides = [_spoken(languages, name) for name in names]
    if not all(sides):
        raise UserError(f"{path} has {', '.join(languages) or 'no text'}: check data.source and data.target.")
    return ((number, [[unit.get(code, "") for code in side] for side in sides]) for number, unit in units)


def _from_po(path: Path, names: Names, encoding: str) -> _Sides:
    """From the messages to their translations, unless the catalogue's language is the source."""
    language, units = read_po(path, encoding)
    backwards = names[0] == "msgstr" or (_spoken([language], names[0]) and not _spoken([language], names[1]))
    keys = ("msgstr", "msgid") if backwards else ("msgid", "msgstr")
    return ((number, [[unit[key]] for key in keys]) for number, unit in units)


def _spoken(codes: list[str], name: str) -> list[str]:
    """The code that is `name`, or failing that its regional forms: `pt-br` and `pt_pt` for `pt`."""
    name, plain = name.replace("_", "-"), {code: code.replace("_", "-") for code in codes}
    return [c for c in codes if plain[c] == name] or [c for c in codes if plain[c].startswith(f"{name}-")]
