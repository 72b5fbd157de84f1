"""What every format's reader yields, and how a document is put together again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

TEXTS_AT_ONCE = 1024
_PARTS_AT_ONCE = 20_000  # bounds the memory of a long stretch without prose


class Source(NamedTuple):
    """A document, and what its reader must know."""

    name: str
    lines: Iterator[str]
    """Each with its line end."""
    columns: Sequence[str] = ()
    translating: bool = False


class Passage(NamedTuple):
    """A stretch of a document that holds prose."""

    line: int
    raw: str
    texts: list[str]
    """The prose, without line breaks or the format's escapes."""
    write: Callable[[list[str]], str]
    """From other texts to what stands in the place of `raw`."""
    is_label: bool = False
    """A heading or a button's text, which gains no full stop."""


Part = str | Passage
Change = Callable[[list[str], list[int]], list[str]]
"""From texts and their line numbers to a new text for each."""


def convert(parts: Iterable[Part], change: Change) -> Iterator[str]:
    """The document with its prose changed, a batch at a time. An unchanged passage keeps every byte."""
    for batch in _batches(parts):
        passages = [part for part in batch if isinstance(part, Passage)]
        texts = [text for passage in passages for text in passage.texts]
        outputs = iter(change(texts, [passage.line for passage in passages for _ in passage.texts]))
        yield "".join(part if isinstance(part, str) else _written(part, outputs) for part in batch)


def _written(passage: Passage, outputs: Iterator[str]) -> str:
    # A blank would end a cue or a paragraph, and lose what was there.
    texts = [
        output.strip() or text
        for text, output in zip(passage.texts, islice(outputs, len(passage.texts)), strict=True)
    ]
    if passage.is_label:
        texts = list(map(_without_new_stop, passage.texts, texts))
    return passage.raw if texts == passage.texts else passage.write(texts)


def _without_new_stop(old: str, new: str) -> str:
    """Where there are other stops, the last ends a second sentence or an abbreviation."""
    is_new = new[-1] in ".。" and new.count(new[-1]) == 1 < len(new) and old[-1] not in ".。!！?？…"
    return new[:-1] if is_new else new


def _batches(parts: Iterable[Part]) -> Iterator[list[Part]]:
    batch: list[Part] = []
    texts = 0
    for part in parts:
        batch.append(part)
        texts += len(part.texts) if isinstance(part, Passage) else 0
        if texts >= TEXTS_AT_ONCE or len(batch) >= _PARTS_AT_ONCE:
            yield batch
            batch, texts = [], 0
    yield batch


def margins(text: str) -> tuple[str, str, str]:
    """The white space before, the rest, and the white space after."""
    core = text.strip()
    start = len(text) - len(text.lstrip())
    return text[:start], core, text[start + len(core) :]


def line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def prose_of(value: str) -> list[str]:
    """The lines of a cell or a message. Their author broke them on purpose, so each is a text."""
    return [text for line in value.splitlines() if (text := line.strip())]


def with_prose(value: str, texts: Iterator[str]) -> str:
    """`value` with the next texts in the places of `prose_of(value)`."""
    lines = map(margins, value.splitlines(keepends=True))
    return "".join(before + (core and next(texts)) + after for before, core, after in lines)


def field(line: int, raw: str, value: str, quote: Callable[[str], str]) -> Part:
    """A value that the file spells as `raw`, and that `quote` spells once it has changed."""
    texts = prose_of(value)
    return Passage(line, raw, texts, lambda new: quote(with_prose(value, iter(new)))) if texts else raw
