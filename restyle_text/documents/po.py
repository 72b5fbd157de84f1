"""Gettext catalogues. polib writes every entry anew, so it only reads and spells the strings here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polib

from restyle_io.errors import UserError
from restyle_text.documents.parts import Part, Passage, Source, line_end, prose_of, with_prose

_STRING = re.compile(r'\s*+(msgctxt|msgid|msgid_plural|msgstr(?:\[\d+\])?)?\s*"((?:[^"\\]|\\.)*)"\s*')


@dataclass
class _Field:
    keyword: str
    line: int
    lines: list[str]
    strings: list[str]

    @property
    def value(self) -> str:
        return str(polib.unescape("".join(self.strings)))

    def holding(self, value: str) -> str:
        """Its lines with another value, broken after each line feed as gettext does."""
        strings = [f'"{polib.escape(line)}"' for line in re.split(r"(?<=\n)(?=.)", value, flags=re.DOTALL)]
        lines = [f"{self.keyword} {strings[0]}"] if len(strings) == 1 else [f'{self.keyword} ""', *strings]
        return (line_end(self.lines[0]) or "\n").join(lines) + line_end(self.lines[-1])


def read(source: Source) -> Iterator[Part]:
    originals: list[_Field] = []
    messages: list[_Field] = []
    for item in _fields(source):
        is_message = isinstance(item, _Field) and item.keyword.startswith("msgstr")
        if messages and not is_message:
            yield _entry(originals, messages, source.translating)
            originals, messages = [], []
        if isinstance(item, str):
            yield item
        elif is_message:
            if not originals:
                raise UserError(f"{source.name}, line {item.line}: {item.keyword} has no msgid before it.")
            messages.append(item)
        else:
            originals += [item] * item.keyword.startswith("msgid")
            yield "".join(item.lines)


def _fields(source: Source) -> Iterator[_Field | str]:
    """Keywords with their strings, and the lines between them. The last item is always such a line."""
    field = None
    for number, line in enumerate(source.lines, 1):
        match = _STRING.fullmatch(line)
        if match and not match[1] and field:
            field.lines.append(line)
            field.strings.append(match[2])
            continue
        if field:
            yield field
        field = _Field(match[1], number, [line], [match[2]]) if match and match[1] else None
        if not field:
            if line.strip()[:1] not in ("", "#"):
                raise UserError(f"{source.name}, line {number}: not a PO keyword, string or comment.")
            yield line
    if field:
        yield field
    yield ""


def _entry(originals: list[_Field], messages: list[_Field], translating: bool) -> Part:
    """A translator fills in what is missing. A rewriter changes what is shown: msgstr, or else msgid."""
    raw = "".join(line for message in messages for line in message.lines)
    # A language with one form uses it for every number.
    fallbacks = [originals[-1 if form or len(messages) == 1 else 0] for form in range(len(messages))]
    shown = [
        (message, message if message.value else fallback)
        for message, fallback in zip(messages, fallbacks, strict=True)
        if not (translating and message.value)
    ]
    is_header = not originals[0].value
    # polib reads an octal or hexadecimal escape as plain text, and would write its backslash twice.
    if is_header or any(polib.escape(field.value) != "".join(field.strings) for _, field in shown):
        return raw

    def write(texts: list[str]) -> str:
        new = iter(texts)
        values = {message.line: with_prose(field.value, new) for message, field in shown}
        return "".join(
            message.holding(values[message.line]) if message.line in values else "".join(message.lines)
            for message in messages
        )

    return Passage(
        messages[0].line,
        raw,
        [text for _, field in shown for text in prose_of(field.value)],
        write,
        is_label=True,
    )
