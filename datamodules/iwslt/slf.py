"""HTK's Standard Lattice Format, in which IWSLT distributes a recogniser's word lattices."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from datamodules.iwslt.lattices import Arc, Lattice
from restyle_io.errors import UserError

MAX_LINES = 50_000
_FIELD = re.compile(r"""\s*(\w+)=(?:(["'])((?:\\.|[^\\])*?)\2(?!\S)|((?:\\.|\S)*))\s*""")
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7][0-7])|(.))")
_SHORT_NAMES = {"UTTERANCE": "U", "NODES": "N", "LINKS": "L", "WORD": "W", "START": "S", "END": "E"}
_SHORT_NAMES |= {"acoustic": "a", "language": "l"}
_NOT_SPOKEN = {"!NULL", "!SENT_START", "!SENT_END", "!ENTER", "!EXIT", "<s>", "</s>", "<sil>", "<eps>"}
_FIRST, _LAST = -1, -2


@dataclass
class _Fields:
    """The `name=value` fields of one line, or of a whole header."""

    place: str
    values: dict[str, str] = field(default_factory=dict)

    def number(self, name: str, default: float = math.nan) -> float:
        try:
            if math.isfinite(value := float(self.values.get(name, default))):
                return value
        except ValueError:
            pass
        raise UserError(f"{self.place}: {name}= needs a number, not {self.values.get(name, '')!r}.")

    def node(self, name: str) -> int:
        if not self.values.get(name, "").isdecimal():
            raise UserError(
                f"{self.place}: {name}= needs a node's number, not {self.values.get(name, '')!r}."
            )
        return int(self.values[name])


def read_slf(lines: Iterable[str], origin: str, name: str) -> Iterator[Lattice]:
    """The lattices in a file. One with no UTTERANCE field is called `name`."""
    header, body = _Fields(origin), list[_Fields]()
    for number, line in enumerate(lines, 1):
        if line.strip() in ("", ".") or line.lstrip().startswith("#"):
            continue
        fields = _parse(line, f"{origin}, line {number}")
        if fields.values.keys() & {"I", "J"}:
            body.append(fields)
            if len(body) > MAX_LINES:
                raise UserError(
                    f"{fields.place}: more than {MAX_LINES:,} nodes and links. Prune the lattice."
                )
            continue
        if body:
            yield _lattice(header, body, name)
            header, body = _Fields(fields.place), []
        header.values |= fields.values
    if body or header.values:
        yield _lattice(header, body, name)


def _parse(line: str, place: str) -> _Fields:
    fields, position = _Fields(place), 0
    while position < len(line):
        if not (match := _FIELD.match(line, position)):
            raise UserError(f"{place}: expected an SLF field such as W=word, got {line[position:][:40]!r}.")
        value = match[3] if match[2] else match[4]
        # HTK writes the bytes of a non-ASCII word as octal escapes.
        raw = _ESCAPE.sub(lambda m: bytes([int(m[1], 8)]) if m[1] else m[2], value.encode())
        try:
            fields.values[_SHORT_NAMES.get(match[1], match[1])] = raw.decode()
        except UnicodeDecodeError:
            raise UserError(f"{place}: the escapes in {value} are not UTF-8.") from None
        position = match.end()
    return fields


def _lattice(header: _Fields, body: list[_Fields], name: str) -> Lattice:
    links = [fields for fields in body if "J" in fields.values]
    if len(links) != header.number("L", len(links)):
        raise UserError(f"{header.place}: L={header.values['L']}, but the lattice has {len(links)} links.")
    on_node = {fields.node("I"): fields.values.get("W", "") for fields in body if "J" not in fields.values}
    arcs = []
    for link in links:
        word = _spoken(link.values.get("W", on_node.get(link.node("E"), "")))
        arcs.append(Arc(link.node("S"), link.node("E"), word, _cost(header, link, word)))
    starts, ends = {arc.start for arc in arcs}, {arc.end for arc in arcs}
    firsts = [header.node("start")] if "start" in header.values else sorted(starts - ends)
    lasts = [header.node("end")] if "end" in header.values else sorted(ends - starts)
    arcs += [Arc(_FIRST, node, _spoken(on_node.get(node, "")), 0.0) for node in firsts]
    arcs += [Arc(node, _LAST, "", 0.0) for node in lasts]
    return Lattice(header.values.get("U", name), _trim(arcs, header.place) if links else [])


def _spoken(word: str) -> str:
    return "" if word in _NOT_SPOKEN else word


def _cost(header: _Fields, link: _Fields, word: str) -> float:
    """HTK's score over `lmscale`, which puts it on the scale of a language model's natural logarithms."""
    if "p" in link.values and not link.values.keys() & {"a", "l"}:
        return -math.log(max(link.number("p"), 1e-30))
    base, lm_scale = header.number("base", math.e), header.number("lmscale", 1)
    acoustic, language = (
        link.number(name, 0) * math.log(base) if base > 0 else math.log(max(link.number(name, 1), 1e-30))
        for name in "al"
    )
    penalty = header.number("wdpenalty", 0) if word else 0
    return -(header.number("acscale", 1) * acoustic + lm_scale * language + penalty) / (lm_scale or 1)


def _trim(arcs: list[Arc], place: str) -> list[Arc]:
    before: dict[int, set[int]] = defaultdict(set)
    for arc in arcs:
        before[arc.end].add(arc.start)
    try:
        order = list(TopologicalSorter(before).static_order())
    except CycleError as error:
        raise UserError(f"{place}: the lattice has a cycle through node {error.args[1][0]}.") from None
    reached, leading = {_FIRST}, {_LAST}
    for node in order:
        if before[node] & reached:
            reached.add(node)
    for node in reversed(order):
        if node in leading:
            leading |= before[node]
    if _LAST not in reached:
        raise UserError(f"{place}: no path leads from the lattice's start to its end.")
    return [arc for arc in arcs if arc.start in reached and arc.end in leading]
