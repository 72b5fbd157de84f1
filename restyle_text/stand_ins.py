"""Prose as a rewriting model reads it, and the model's output with all that was carried put back.

A literal is replaced by an everyday name or number, which any model copies without having been taught to.
Marks are left out, and go back around the words that their own words became.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import regex

from restyle_text.characters import plain, shown
from restyle_text.literals import Span, literal_spans
from restyle_text.markup import FILLER
from restyle_text.prose import CLOSE, OPEN, Prose
from restyle_text.words import SPACED, WHOLE_WORD, place_in

Edit = tuple[int, int, str]  # a start, an end, and what takes that place

# Each is both a person and a place, so it fits most places in a sentence.
_NAMES = ("Paris", "Jordan", "Sydney", "Dallas", "Georgia", "Victoria", "Phoenix", "Madison", "Charlotte")
_NUMBERS = range(171, 50_000, 47)
_AFTER_AN = {"quantity": ("83", "86", "87"), "literal": ("Austin", "Orlando", "Adelaide")}
_MARKS = re.compile(f"[{OPEN}{CLOSE}]")
_GLUED = regex.compile(rf"(?<={SPACED})(?={FILLER})|(?<={FILLER})(?={SPACED})", regex.V1)
_QUOTES = re.compile('["“”]')
_STOP = re.compile(r"[.;!?]\s")
_LONGEST_TERM = 40  # characters; a longer one is not worth a model's copying it


class StandIns:
    def __init__(
        self,
        prose: Prose,
        tidy: Callable[[str], str],
        usable: Callable[[str], bool],
        numbers: bool,
        lowercase: bool,
    ) -> None:
        """`tidy` puts text in the model's form. With `numbers`, every stand-in is one."""
        self.prose = prose
        marked = _GLUED.sub(" ", plain(prose.text))
        bare = _MARKS.sub("", marked)
        self._literals = [(at, span) for at, span in prose.slots() if prose.text[at] == FILLER]
        self._words = [word.lower() if lowercase else word for word in self._choose(bare, usable, numbers)]
        self._marked, self.plain = self._filled(marked), self._filled(bare)
        tidied = tidy(bare)
        self.text = self._filled(tidied)
        """What the model reads."""
        self._parts = tidied.split(FILLER)

    def _filled(self, text: str) -> str:
        words = iter(self._words)
        return re.sub(FILLER, lambda _: next(words), text)

    def _choose(self, text: str, usable: Callable[[str], bool], numbers: bool) -> Iterator[str]:
        taken = text.casefold()

        def first(*groups: Iterable[str]) -> str:
            free = (word for group in groups for word in group if word.casefold() not in taken)
            return next(filter(usable, free), _NAMES[0])

        for before, (_, span) in zip(text.split(FILLER), self._literals, strict=False):
            own = "" if numbers else _own_reading(span)
            kind = "quantity" if numbers or span.kind == "quantity" else "literal"
            word = own if own and usable(own) else ""
            word = word or first(
                _AFTER_AN[kind] if before.lower().split()[-1:] == ["an"] else (),
                _NAMES if kind == "literal" else (),
                map(str, _NUMBERS),
            )
            taken += f" {word.casefold()}"
            yield word

    def restore(self, output: str) -> str | None:
        """None unless each stand-in came through once, and each pair still has words to enclose."""
        if output.split() == self.plain.split():
            return str(self.prose)
        is_quoted = any(_QUOTES.fullmatch(plain(span.text)) for span in self.prose.carried)
        if is_quoted and not _QUOTES.search(self.text):
            output = _QUOTES.sub("", output)  # the model's own would double them
        literals, marks = self._literal_edits(output), self._mark_edits(output)
        if literals is None or self._emptied(marks):
            return None
        parts, done = [], 0
        for start, end, text in sorted([*marks, *literals], key=lambda edit: edit[:2]):
            parts += [output[done:start], text]
            done = max(done, end)
        return "".join([*parts, output[done:]])

    def emptied(self, output: str) -> list[tuple[int, int]]:
        """Where in the prose the pairs stand whose words `output` has dropped."""
        return self._emptied(self._mark_edits(output))

    def _emptied(self, marks: list[Edit]) -> list[tuple[int, int]]:
        places = [found.start() for found in _MARKS.finditer(self.prose.text)]
        empty = [(places[i], places[j] + 1) for i, j in self._pairs().items() if marks[i][0] >= marks[j][0]]
        return [(start, end) for start, end in empty if not any(a < start and end < b for a, b in empty)]

    def _pairs(self) -> dict[int, int]:
        """Each opening mark's number, and that of its closing one. A cut may have left a mark alone."""
        pairs, stack = {}, []
        for number, mark in enumerate(_MARKS.findall(self._marked)):
            if mark == OPEN:
                stack.append(number)
            elif stack:
                pairs[stack.pop()] = number
        return pairs

    def _literal_edits(self, output: str) -> list[Edit] | None:
        """A stand-in such as "and" may stand in the prose too, so each is known by its rank."""
        if not self._words:
            return []
        words = "|".join(map(_whole, sorted(set(self._words), key=len, reverse=True)))
        found: defaultdict[str, list[regex.Match[str]]] = defaultdict(list)
        for match in regex.finditer(words, output, regex.V1):
            found[match[0].casefold()].append(match)
        edits, place, ranks = [], 0, {}
        for match in regex.finditer(words, self.text, regex.V1):
            if not (like := found[match[0].casefold()]):
                return None
            ranks[match.span()] = like.pop(0)
        for part, word, (at, span) in zip(self._parts, self._words, self._literals, strict=False):
            place += len(part) + len(word)
            if any(found.values()) or not (match := ranks.get((place - len(word), place))):
                return None
            edits.append(self._placed(span, at, output, *match.span()))
        return edits

    def _placed(self, span: Span, at: int, output: str, start: int, end: int) -> Edit:
        """Without the space, comma or full stop that only the stand-in called for."""
        before, after, text = self.prose.text[at - 1 : at], self.prose.text[at + 1 : at + 2], span.text
        if before.isalnum() or (span.kind == "emoji" and self.prose.text[:at].rstrip()[-1:].isalnum()):
            start, text = len(output[:start].rstrip(", ")), before * before.isspace() + text
        if after.isalnum():
            end = len(output) - len(output[end:].lstrip(", "))
        return start, end + (text[-1] in ".!?" and output[end : end + 1] == "."), text

    def _mark_edits(self, output: str) -> list[Edit]:
        spans = [span for span in self.prose.carried if span.kind in ("open", "close")]
        if not spans:
            return []
        marked, pairs, words = self._marked, self._pairs(), list(WHOLE_WORD.finditer(output))
        old, new = WHOLE_WORD.findall(marked), [word[0] for word in words]
        starts, ends = [*(word.start() for word in words), len(output)], [0, *(word.end() for word in words)]
        places = [found.start() for found in _MARKS.finditer(marked)]
        ranks = [len(WHOLE_WORD.findall(marked, 0, place)) for place in places]
        partners = pairs | {close: opening for opening, close in pairs.items()}
        edits, least = [], 0
        for number, (span, place, rank) in enumerate(zip(spans, places, ranks, strict=True)):
            opens = span.kind == "open"
            inner = (marked[place + 1 :] if opens else marked[:place][::-1]).lstrip(OPEN + CLOSE)
            gap, has_punctuation = " " * inner[:1].isspace(), not inner.lstrip()[:1].isalnum()
            outer = _MARKS.sub("", marked[:place] if opens else marked[place:])
            other = ranks[partners[number]] if number in partners else len(old) * opens
            index = place_in(new, old, rank)[opens]
            if not opens and rank:  # one word does not become two sentences: the second is the next word's
                later = range(place_in(new, old, rank - 1)[1] + 1, index)
                index = next(
                    (word for word in later if _STOP.search(output, ends[word], starts[word])), index
                )
            if {rank, other} == {0, len(old)} and (opens or not outer):  # around the whole text
                at = 0 if opens else len(output)
            elif opens:
                at = starts[index] - has_punctuation * len(output[ends[index] : starts[index]].split(" ")[-1])
            else:
                at = ends[index] + has_punctuation * len(output[ends[index] : starts[index]].rstrip())
            least = max(least, at)
            edits.append((least, least, span.text + gap if opens else gap + span.text))
        return edits


def _own_reading(span: Span) -> str:
    """An entity or a glossary's term can stand for itself, which fits its sentence better than a name."""
    if span.kind == "entity":
        return shown(span.text) or "and"
    is_prose = span.kind == "term" and len(span.text) <= _LONGEST_TERM and not literal_spans(span.text)
    return span.text if is_prose and span.text.split(" ") == span.text.split() else ""


def _whole(word: str) -> str:
    """A pattern for `word` in any case, but not within a longer word, number or price."""
    before = rf"(?<!{SPACED}|\p{{Sc}}|\d[.,:])" if word[0].isalnum() else ""
    after = rf"(?!{SPACED}|%|[.,:]\d)" if word[-1].isalnum() else ""
    return f"{before}(?i:{regex.escape(word)}){after}"  # folding the bounds' case too is slow to compile
