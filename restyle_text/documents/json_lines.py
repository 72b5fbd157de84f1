"""Fields of JSON Lines. A value is replaced where it stands, so the rest of its line keeps its spelling."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from restyle_io.errors import UserError
from restyle_text.documents.parts import Part, Source, field
from restyle_text.documents.tables import no_column

_LINES_TO_LOOK = 1000  # a field may be missing from the first objects
_decode = json.JSONDecoder().raw_decode

_Value = tuple[str, object, int, int]  # a dotted name, the value, and where its spelling starts and ends


def read(source: Source) -> Iterator[Part]:
    objects = (
        (number, line, _values(source.name, number, line)) for number, line in enumerate(source.lines, 1)
    )
    first = list(islice(objects, _LINES_TO_LOOK))
    names = list(dict.fromkeys(value[0] for _, _, values in first for value in values))
    wanted = {column.casefold() for column in source.columns}
    if names and not (wanted and wanted <= {name.casefold() for name in names}):
        raise no_column(source, names)
    for number, line, values in chain(first, objects):
        done = 0
        for name, value, start, end in values:
            if name.casefold() not in wanted:
                continue
            if isinstance(value, list):
                raise UserError(f"{source.name}, line {number}: field {name!r} is a list, not text.")
            if isinstance(value, str):
                raw = line[start:end]
                yield line[done:start]
                yield field(number, raw, value, partial(json.dumps, ensure_ascii=_is_escaped(raw)))
                done = end
        yield line[done:]


def _is_escaped(raw: str) -> bool:
    return raw.isascii() and "\\u" in raw


def _values(name: str, number: int, line: str) -> list[_Value]:
    try:
        if not line.strip():
            return []
        if isinstance(json.loads(line), dict):
            return list(_members(line, line.index("{"), ""))
    except (ValueError, RecursionError):
        pass
    raise UserError(f"{name}, line {number}: not JSON Lines, which has one whole object a line.")


def _members(line: str, start: int, prefix: str) -> Iterator[_Value]:
    """The values in the well-formed object that opens at `start`, and in the objects inside it."""
    end = start + 1
    while line[start := _skip(line, end)] != "}":
        key, end = _decode(line, start)
        value, end = _decode(line, start := _skip(line, end))
        if isinstance(value, dict):
            yield from _members(line, start, f"{prefix}{key}.")
        else:
            yield prefix + key, value, start, end


def _skip(line: str, at: int) -> int:
    while line[at] in " \t\r\n:,":
        at += 1
    return at
