"""From a file to its changed bytes, in its own encoding."""

import codecs
import io
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from pkgutil import resolve_name

from restyle_io.errors import UserError
from restyle_io.lines import MAX_LINE_CHARS, stream_text
from restyle_io.tables import suffix
from restyle_text.documents.parts import Change, Part, Source, convert, field

# Named by import path, so that a format costs nothing until it is used.
FORMATS = {
    "text": "formats:_plain",
    "csv": "tables:read",
    "tsv": "tables:read",
    "jsonl": "json_lines:read",
    "markdown": "markdown:read",
    "srt": "subtitles:read",
    "vtt": "subtitles:read",
    "po": "po:read",
}
OTHER_NAMES = {
    "md": "markdown",
    "ndjson": "jsonl",
    "json": "jsonl",
    "tab": "tsv",
    "webvtt": "vtt",
    "pot": "po",
}
_TABLES = ("csv", "tsv", "jsonl")


def choose_format(path: Path | None, name: str | None, columns: Sequence[str]) -> str:
    """The format that is named, or else the one of the file's extension."""
    chosen = (name or (suffix(path)[1:] if path else "")).lower()
    chosen = OTHER_NAMES.get(chosen, chosen)
    if chosen not in FORMATS:
        if name:
            raise UserError(f"There is no format {name!r}. The formats are {', '.join(FORMATS)}.")
        chosen = "text"
    if columns and chosen not in _TABLES:
        raise UserError(f"--column is for tables. Add --format and one of {', '.join(_TABLES)}.")
    return chosen


class Document:
    """A file (None: standard input) that is read once, as it is converted."""

    def __init__(
        self, path: Path | None, form: str | None, columns: Sequence[str], encoding: str, translating: bool
    ) -> None:
        read = resolve_name(f"{__package__}.{FORMATS[choose_format(path, form, columns)]}")
        self.name = str(path or "standard input")
        blocks = stream_text(path, encoding)
        first, self._codec = next((block for block in blocks if block[0]), ("", "utf-8"))
        text = first.lstrip("\ufeff")
        lines = _lines(self.name, chain([text], (block for block, _ in blocks)))
        parts = read(Source(self.name, lines, columns, translating))
        # A wrong column or format shows in the first part, before anyone has waited for a model to load.
        self._parts = chain([first.removesuffix(text), next(parts, "")], parts)

    def converted(self, change: Change) -> Iterator[bytes]:
        # Half an emoji can only have come from a JSON escape, and goes back as one.
        is_unicode = codecs.lookup(self._codec).name.startswith("utf")
        encoder = codecs.getincrementalencoder(self._codec)("backslashreplace" if is_unicode else "strict")
        for text in convert(self._parts, change):
            try:
                yield encoder.encode(text)
            except UnicodeEncodeError as error:
                raise UserError(
                    f"{self.name} is in {self._codec}, which has no {error.object[error.start]!r}. "
                    "Save it as UTF-8."
                ) from None


def _lines(name: str, blocks: Iterator[str]) -> Iterator[str]:
    """Lines with their ends, which may be LF, CRLF or CR."""
    count, tail = 0, ""
    for block in blocks:
        *lines, tail = io.StringIO(tail + block, newline="").readlines() or [""]
        count += len(lines)
        if len(tail) > MAX_LINE_CHARS:
            raise UserError(f"{name}, line {count + 1}: longer than {MAX_LINE_CHARS:,} characters.")
        yield from lines
    yield from filter(None, [tail])


def _plain(source: Source) -> Iterator[Part]:
    return (field(number, line, line, str) for number, line in enumerate(source.lines, 1))
