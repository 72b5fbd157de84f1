"""IWSLT's text files: BTEC's `ID\\01\\text` lines, and the TED releases' tagged text and XML."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from restyle_io.errors import UserError

_BTEC = re.compile(r"([^\\]+)\\([0-9]{1,9})\\(.*)", re.DOTALL)
_TED_METADATA = re.compile(
    r"\s*</?(url|keywords|speaker|talkid|title|description|reviewer|translator|doc|transcript)[\s>]"
)
_TED_XML = re.compile(r"""<(?:doc\s[^>]*?docid|seg\s[^>]*?id)\s*=\s*["']?([^"'\s>]+)[^>]*>""")


class Segment(NamedTuple):
    line: int
    id: str
    number: int
    """Which reference this is, or its rank in an n-best list."""
    text: str


def is_btec(line: str) -> bool:
    return bool(_BTEC.fullmatch(line))


def btec_line(name: str, text: str) -> str:
    return f"{name}\\01\\{text}"


def read_btec(lines: Iterable[str], origin: object) -> Iterator[Segment]:
    for number, line in enumerate(lines, 1):
        if match := _BTEC.fullmatch(line):
            yield Segment(number, match[1].strip(), int(match[2]), match[3].strip())
        elif line.strip():
            raise UserError(f"{origin}, line {number}: expected ID\\01\\text, got {line[:40]!r}.")


def is_ted_metadata(line: str) -> bool:
    return bool(_TED_METADATA.match(line))


def read_ted_xml(lines: Iterable[str], origin: object) -> Iterator[Segment]:
    """Segments named `DOCID_SEGID`. The releases have bare ampersands, so no XML parser accepts them."""
    text, talk, line, position = "\n".join(lines), "", 1, 0
    for tag in _TED_XML.finditer(text):
        line, position = line + text.count("\n", position, tag.start()), tag.start()
        if tag[0].startswith("<doc"):
            talk = f"{tag[1]}_"
            continue
        end = tag.end() if tag[0].endswith("/>") else text.find("</seg>", tag.end())
        if end < 0 or "<seg " in text[tag.end() : end]:
            raise UserError(f"{origin}, line {line}: this <seg> is not closed.")
        yield Segment(line, talk + tag[1], 1, " ".join(html.unescape(text[tag.end() : end]).split()))
    if not position and "<seg" not in text:
        raise UserError(f'{origin} has no <seg id="..."> elements.')


def by_id(segments: Iterable[Segment], origin: object) -> dict[str, list[Segment]]:
    """Each id's references or n-best list, by number, in the order in which the ids first appear."""
    groups: dict[str, dict[int, Segment]] = {}
    for segment in segments:
        earlier = groups.setdefault(segment.id, {}).setdefault(segment.number, segment)
        if earlier is not segment:
            raise UserError(f"{origin}, line {segment.line}: {segment.id} is already on line {earlier.line}.")
    return {name: [group[number] for number in sorted(group)] for name, group in groups.items()}
