"""A line as the prose that goes to a model, and all that is carried around the model."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import regex

from restyle_text.characters import plain
from restyle_text.glossary import Glossary
from restyle_text.literals import Kind, Knows, Span, literal_spans
from restyle_text.markup import FILLER
from restyle_text.sentences import ends_sentence, sentence_ends
from restyle_text.words import LETTERS, UNSPACED

OPEN, CLOSE = "\ufff9", "\ufffb"
SLOT = re.compile(f"[{FILLER}{OPEN}{CLOSE}]")

_BREAK = re.compile(r"([\t\n\r\v\f\x85\u2028\u2029]\s*)")
_COUNT = "[\\d一二三四五六七八九十]"
_MARGIN = regex.compile(
    rf"""\s*+(?:
        >++(?!=|[ ]?\d[^.)]|[_.]?<)\s*+                              # a quotation, but not "> 5 mg"
      | (?:[-*+•◦‣▪·–—] | \#++ | \[[ xX]\])\s++                      # a bullet, a heading, a task
      | (?:\d{{1,3}}(?:\.\d{{1,2}})*[.)] | \(?(?:[a-z]|[ivx]{{1,4}}|\d{{1,2}})\))\s++
      | (?:{_COUNT}{{1,3}}[.．、)）](?!{_COUNT}) | [(（]{_COUNT}{{1,2}}[)）] | [-•・①-⑳])\s*+(?={UNSPACED})
    )*+""",
    regex.V1 | regex.VERBOSE,
)
_UNREADABLE = re.compile(f"[{FILLER}{OPEN}{CLOSE}\ud800-\udfff]+")
_EMPTY_PAIR = re.compile(rf"{OPEN}[^\w{FILLER}{OPEN}{CLOSE}]*+{CLOSE}")
_WANTS_NOUN = re.compile(r"\b(?:an?|the|my|ur|your|our|their|some|of|with|from|at|and|or) +$", re.I)
_ROW = re.compile(rf"{FILLER}(?:\s*+{FILLER})++")


@dataclass(frozen=True)
class Prose:
    """`text` has a slot of one character for each of `carried`: OPEN, CLOSE, or FILLER for a literal."""

    text: str
    carried: tuple[Span, ...] = ()

    @classmethod
    def of(cls, parts: Sequence["Prose"]) -> "Prose":
        return cls(
            "".join(part.text for part in parts), tuple(span for part in parts for span in part.carried)
        )

    def __str__(self) -> str:
        spans = iter(self.carried)
        return SLOT.sub(lambda _: next(spans).text, self.text)

    @property
    def has_words(self) -> bool:
        return bool(LETTERS.search(plain(self.text)))

    def slots(self) -> Iterator[tuple[int, Span]]:
        return zip((slot.start() for slot in SLOT.finditer(self.text)), self.carried, strict=True)

    def divided(self, parts: Iterable[str]) -> list["Prose"]:
        """`parts`, which make up the text, each with what it carries."""
        divided, done = [], 0
        for part in parts:
            count = len(SLOT.findall(part))
            divided.append(Prose(part, self.carried[done : done + count]))
            done += count
        return divided

    def around(self, places: Iterable[tuple[int, int]]) -> list["Prose"]:
        """What stands at each (start, end) at the odd indices, and the rest at the even."""
        edges = [0, *(edge for place in places for edge in place), len(self.text)]
        return self.divided(self.text[start:end] for start, end in pairwise(edges))

    def carrying(self, places: Iterable[tuple[int, int]]) -> "Prose":
        """With what stands at each (start, end) as one literal."""
        parts = self.around(places)
        for index in range(1, len(parts), 2):
            kinds: set[Kind] = {span.kind for span in parts[index].carried}
            kind: Kind = kinds.pop() if kinds in ({"quantity"}, {"emoji"}) else "literal"
            parts[index] = Prose(FILLER, (Span(str(parts[index]), 0, 0, kind),))
        return Prose.of(parts)

    def stripped(self) -> "Prose":
        return Prose(self.text.strip(), self.carried)

    def trimmed(self) -> list["str | Prose"]:
        """Between its white space. Without a word it is all a string."""
        if not self.has_words:
            return [str(self)]
        before, _, after = self.text.partition(self.text.strip())
        return [before, self.stripped(), after]


def read_line(
    line: str, glossary: Glossary | None = None, knows: Knows | None = None, emoticons: bool = True
) -> list[str | Prose]:
    """Prose between strings that stay: tabs, indentation, list markers, and whatever has no words.

    Without `emoticons`, those are prose.
    """
    parts: list[str | Prose] = []
    for cell in _BREAK.split(line):
        margin = _MARGIN.match(cell).end()
        text = cell[margin:]
        spans = [span for span in literal_spans(text, knows) if emoticons or span.kind != "emoticon"]
        parts += [cell[:margin], *_laid_out(text, _closing_emoji_apart(text, spans), glossary)]
    return parts


def read_verbatim(line: str, glossary: Glossary | None = None) -> list[str | Prose]:
    """The whole line as prose, but for a glossary's terms and what no model can read."""
    return _laid_out(line, [Span(s[0], *s.span(), "literal") for s in _UNREADABLE.finditer(line)], glossary)


def _closing_emoji_apart(text: str, spans: list[Span]) -> list[Span]:
    """Emoji that end a text, with any hashtags, follow its sentence, unless it lacks a noun: "get a 🍕"."""
    count, end = len(spans), len(text)
    for index, span in reversed([*enumerate(spans)]):
        is_emoji = span.kind in ("emoji", "emoticon")
        if not (is_emoji or span.text[0] == "#") or text[span.end : end].strip():
            break
        count, end = index if is_emoji else count, span.start
    if count == len(spans) or _WANTS_NOUN.search(text, max(0, spans[count].start - 12), spans[count].start):
        return spans
    return [*spans[:count], *(span._replace(kind="layout") for span in spans[count:])]


def _laid_out(text: str, spans: list[Span], glossary: Glossary | None) -> list[str | Prose]:
    spans = _with_terms(text, spans, glossary) if glossary else spans
    if not spans:
        return Prose(text).trimmed()
    slots = ({"open": OPEN, "close": CLOSE}.get(span.kind, FILLER) for span in spans)
    gaps = [text[before.end : after.start] for before, after in pairwise([Span("", 0, 0, "layout"), *spans])]
    prose = Prose("".join(map(str.__add__, gaps, slots)) + text[spans[-1].end :], tuple(spans))
    parts: list[str | Prose] = []
    for index, part in enumerate(prose.around(_standing_apart(prose))):
        for pattern in (_EMPTY_PAIR, _ROW) if index % 2 == 0 else ():
            part = part.carrying(found.span() for found in pattern.finditer(part.text))
        parts += [str(part)] if index % 2 else part.trimmed()
    return parts


def _standing_apart(prose: Prose) -> Iterator[tuple[int, int]]:
    """Literals that are part of no sentence: layout, approved sentences, and any between two sentences."""
    ends, tail = set(sentence_ends(prose.text)), len(prose.text.rstrip(f"{FILLER} "))
    between, done = True, 0
    for place, span in prose.slots():
        if before := prose.text[done:place].rstrip():
            between = done + len(before) in ends
        is_sentence = span.kind == "term" and ends_sentence(span.text)
        is_aside = place >= tail or span.kind in ("emoji", "emoticon")
        between, done = span.kind == "layout" or (between and (is_sentence or is_aside)), place + 1
        if between:
            yield place, done


def _with_terms(text: str, spans: Sequence[Span], glossary: Glossary) -> list[Span]:
    """A term may take in whole literals and whole pairs, but never a part of one, such as a link's."""
    starts, ends = [span.start for span in spans], [span.end for span in spans]

    def within(start: int, end: int) -> range:
        return range(bisect_right(ends, start), bisect_left(starts, end))

    def fits(start: int, end: int) -> bool:
        inner = [spans[index] for index in within(start, end)]
        kinds = [span.kind for span in inner]
        whole = all(start <= span.start and span.end <= end for span in inner)
        return whole and kinds.count("open") == kinds.count("close")

    terms = list(glossary.find(text, fits))
    taken = {index for term in terms for index in within(term.start, term.end)}
    return sorted(
        [*terms, *(s for index, s in enumerate(spans) if index not in taken)], key=lambda s: s.start
    )
