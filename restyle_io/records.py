"""The objects of a JSON Lines file, or of one JSON document."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from restyle_io.errors import UserError
from restyle_io.lines import stream_batches

Record = dict[str, Any]


def read_records(path: Path, encoding: str) -> Iterator[tuple[int, Record]]:
    """Each object with its line number, or in a list, its place there. Keys are folded to lower case."""
    lines = enumerate(chain.from_iterable(stream_batches(path, encoding)), 1)
    for index, (number, line) in enumerate((number, line) for number, line in lines if line.strip()):
        if not index and _is_unfinished(line):
            line = "\n".join([line, *(rest for _, rest in lines)])
        value = _parse(line, path, number)
        for place, record in enumerate(value, 1) if isinstance(value, list) else [(number, value)]:
            if not isinstance(record, dict):
                raise UserError(f"{path}, line {number}: expected an object with named fields.")
            yield place, record


def _is_unfinished(line: str) -> bool:
    return line.lstrip().startswith(("[", "{")) and line.rstrip().endswith(("[", "{", ","))


def _parse(text: str, path: Path, number: int) -> Any:
    try:
        # pandas writes a missing value as NaN. A number keeps its spelling.
        return json.loads(
            text,
            object_hook=lambda record: {key.strip().casefold(): value for key, value in record.items()},
            parse_constant=lambda _: None,
            parse_float=str,
        )
    except (ValueError, RecursionError) as error:
        line = number + getattr(error, "lineno", 1) - 1
        raise UserError(f"{path}, line {line}: not JSON Lines, with an object a line, nor JSON.") from None


def field(record: Record, name: str, path: Path, number: int) -> list[str]:
    """The text or texts of a field, which may lie in an inner object, as in Hugging Face's `translation`.

    Null is empty, and half an emoji, as truncated posts have, is dropped.
    """
    if name not in (fields := flat(record)):
        raise UserError(f"{path}, line {number}: no field {name!r}. It has {', '.join(fields) or 'none'}.")
    values = fields[name] if isinstance(fields[name], list) else [fields[name]]
    if any(isinstance(value, dict | list | bool) for value in values):
        raise UserError(f"{path}, line {number}: field {name!r} is not text.")
    return ["" if value is None else str(value).encode(errors="ignore").decode() for value in values] or [""]


def flat(record: Record) -> Record:
    inner = [value for value in record.values() if isinstance(value, dict)]
    return {key: value for fields in (*inner, record) for key, value in fields.items()} if inner else record
