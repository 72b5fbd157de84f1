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
_ASCII = re.compile(r"[\x00-\x7f]+")
_ESCAPE = re.compile(r"\\([0-3][0-7][0-7])|\\?(.)")
_SHORT_NAMES = {"UTTERANCE": "U", "NODES": "N", "LINKS": "L", "WORD": "W", "START": "S", "END": "E"}
_SHORT_NAMES |= {"acoustic": "a", "language": "l"}
# Marks of silence, noise and a sentence's ends, in HTK, Sphinx and Kaldi.
_NOT_SPOKEN = re.compile(r"![A-Z_]+|SENT[-_](START|END)|</?\w+>|\[[A-Za-z_-]+\]|\+\+\w+\+\+|sil|SIL|sp|#\d+")
_PRONUNCIATION = re.compile(r"(?<=.)\(\d+\)$")  # Sphinx's `read(2)`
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


def read_slf(
    lines: Iterable[str], origin: str, name: str, encoding: str = "utf-8", lm_scale: float | None = None
) -> Iterator[Lattice]:
    """The lattices in a file. One with no UTTERANCE field is called `name`. `lm_scale` replaces `lmscale`."""
    if lm_scale is not None and not 0 < lm_scale < math.inf:
        raise UserError(f"A lattice's lmscale must be above 0, not {lm_scale}.")
    header, body = _Fields(origin), list[_Fields]()
    for number, line in enumerate(lines, 1):
        if line.strip() in ("", ".") or line.lstrip().startswith("#"):
            continue
        fields = _parse(line, f"{origin}, line {number}", encoding)
        if fields.values.keys() & {"I", "J"}:
            body.append(fields)
            if len(body) > MAX_LINES:
                raise UserError(
                    f"{fields.place}: more than {MAX_LINES:,} nodes and links. Prune the lattice."
                )
            continue
        if body:
            yield _lattice(header, body, name, lm_scale)
            header, body = _Fields(fields.place), []
        header.values |= fields.values
    if not (body or header.values):
        raise UserError(f"{origin} holds no lattice.")
    yield _lattice(header, body, name, lm_scale)


def _parse(line: str, place: str, encoding: str) -> _Fields:
    fields, position = _Fields(place), 0
    while position < len(line):
        if not (match := _FIELD.match(line, position)):
            raise UserError(f"{place}: expected an SLF field such as W=word, got {line[position:][:40]!r}.")
        value = match[3] if match[2] else match[4]
        try:
            fields.values[_SHORT_NAMES.get(match[1], match[1])] = _unescaped(value, encoding)
        except UnicodeError:
            raise UserError(
                f"{place}: the escapes in {value} are not {encoding}. Set data.encoding."
            ) from None
        position = match.end()
    return fields


def _unescaped(value: str, encoding: str) -> str:
    """HTK writes the bytes of a non-ASCII word as octal escapes. A second byte of GBK may stand plain."""

    def text(run: re.Match[str]) -> str:
        parts = _ESCAPE.findall(run[0])
        return bytes(int(octal, 8) if octal else ord(plain) for octal, plain in parts).decode(encoding)

    return _ASCII.sub(text, value) if "\\" in value else value


def _lattice(header: _Fields, body: list[_Fields], name: str, lm_scale: float | None) -> Lattice:
    links = [fields for fields in body if "J" in fields.values]
    if len(links) != header.number("L", len(links)):
        raise UserError(f"{header.place}: L={header.values['L']}, but the lattice has {len(links)} links.")
    on_node = {fields.node("I"): fields.values.get("W", "") for fields in body if "J" not in fields.values}
    header.values |= {"lmscale": str(lm_scale)} if lm_scale else {}
    words = [_spoken(link.values.get("W", on_node.get(link.node("E"), ""))) for link in links]
    # Posteriors include the language model, which the acoustic scores alone would leave out.
    if all("p" in link.values and "l" not in link.values for link in links):
        costs = _posterior_costs(links)
    else:
        costs = [_cost(header, link, word) for link, word in zip(links, words, strict=True)]
    arcs = [
        Arc(link.node("S"), link.node("E"), word, cost)
        for link, word, cost in zip(links, words, costs, strict=True)
    ]
    starts, ends = {arc.start for arc in arcs}, {arc.end for arc in arcs}
    firsts = [header.node("start")] if "start" in header.values else sorted(starts - ends)
    lasts = [header.node("end")] if "end" in header.values else sorted(ends - starts)
    arcs += [Arc(_FIRST, node, _spoken(on_node.get(node, "")), 0.0) for node in firsts]
    arcs += [Arc(node, _LAST, "", 0.0) for node in lasts]
    return Lattice(header.values.get("U", name), _trim(arcs, header.place) if links else [])


def _spoken(word: str) -> str:
    return "" if _NOT_SPOKEN.fullmatch(word) else _PRONUNCIATION.sub("", word)


def _posterior_costs(links: list[_Fields]) -> list[float]:
    """A link's share of what leaves its node, so that a path's costs add up to its own posterior."""
    posteriors = [max(link.number("p"), 1e-30) for link in links]
    leaving: dict[int, float] = defaultdict(float)
    for link, posterior in zip(links, posteriors, strict=True):
        leaving[link.node("S")] += posterior
    return [math.log(leaving[link.node("S")] / p) for link, p in zip(links, posteriors, strict=True)]


def _cost(header: _Fields, link: _Fields, word: str) -> float:
    """HTK's score over `lmscale`, which puts it on the scale of a language model's natural logarithms."""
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
