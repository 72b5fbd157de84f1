"""Translating prose so that each pair of marks encloses the translation of its own words.

What a pair encloses is translated alone. Brackets and quotes then pass through their sentence as one token.
A sentence is translated without its emphasis, links and tags, which go back around the words that match;
only if none do are they treated as brackets are.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

from fst.surface.pieces import Ranking, joined
from fst.surface.spelling import CAPITAL, Spelling, is_bracket
from fst.surface.tokens import verbatim
from restyle_text.markup import FILLER
from restyle_text.prose import CLOSE, OPEN, Prose
from restyle_text.sentences import ends_sentence, sentence_ends

_READINGS = 30  # of the enclosed words, to look for in the sentence
_QUOTES = frozenset('"“”')


class Request(NamedTuple):
    prose: Prose
    is_sentence: bool


@dataclass
class _Pair:
    start: int
    end: int
    opening: str
    closing: str
    inner: Prose
    readings: Ranking[str]

    @property
    def token(self) -> str:
        """What passes through its sentence in its place."""
        return verbatim(self.name)

    @property
    def name(self) -> str:
        return f"{OPEN}{self.start}"

    @property
    def is_formatting(self) -> bool:
        """Around some words of one sentence, which would read the same without it."""
        text = self.inner.text
        is_plain = not (OPEN in text or ends_sentence(text) or any(sentence_ends(text)))
        return bool(self.opening and self.closing and not is_bracket(self.closing)) and is_plain


@dataclass
class PairedMarks:
    translate: Callable[[Sequence[Request], int], list[Ranking[str]]]
    """For prose without marks, its best translations as words."""
    spelling: Spelling

    def __call__(self, requests: Sequence[Request], nbest: int) -> list[Ranking[str]]:
        if not any(OPEN in prose.text or CLOSE in prose.text for prose, _ in requests):
            return self.translate(requests, nbest) if requests else []
        lines = [[Request(part, whole) for part in _sentences(prose)] for prose, whole in requests]
        rankings = iter(self._sentences([sentence for line in lines for sentence in line], nbest))
        return [joined([next(rankings) for _ in line], nbest) for line in lines]

    def _sentences(self, sentences: Sequence[Request], nbest: int) -> list[Ranking[str]]:
        pairs = [list(_outer_pairs(prose)) for prose, _ in sentences]
        inner = [
            Request(pair.inner, is_sentence and _wraps(pair, prose))
            for (prose, is_sentence), its in zip(sentences, pairs, strict=True)
            for pair in its
        ]
        readings = self(inner, max(nbest, _READINGS))
        for pair, request, ranking in zip(chain(*pairs), inner, readings, strict=True):
            may_stop = request.is_sentence or ends_sentence(pair.inner.text)
            pair.readings = [(cost, words if may_stop else _without_stop(words)) for cost, words in ranking]
        rankings: list[Ranking[str]] = [[] for _ in sentences]
        for first_try in (True, False):
            rows = [row for row, ranking in enumerate(rankings) if not ranking]
            loose = [
                [
                    p
                    for p in pairs[row]
                    if first_try and p.is_formatting and not _wraps(p, sentences[row].prose)
                ]
                for row in rows
            ]
            bare = [
                sentences[row]._replace(prose=_without_marks(sentences[row].prose, pairs[row], its))
                for row, its in zip(rows, loose, strict=True)
            ]
            for row, its, ranking in zip(
                rows, loose, self.translate(bare, nbest) if bare else (), strict=True
            ):
                rankings[row] = list(self._marked(ranking, sentences[row].prose, pairs[row], its))[:nbest]
        return rankings

    def _marked(
        self, ranking: Ranking[str], prose: Prose, pairs: Sequence[_Pair], loose: Sequence[_Pair]
    ) -> Iterator[tuple[float, list[str]]]:
        if pairs and _wraps(pairs[0], prose):
            yield from ((cost, self._enclosed(pairs[0], words)) for cost, words in pairs[0].readings)
            return
        passing = {pair.token: pair for pair in pairs}
        for rank, (cost, words) in enumerate(ranking):
            if pairs and _QUOTES.isdisjoint(prose.text):  # the model expects a quotation, and opens it itself
                words = [word for word in words if word not in _QUOTES]
            if (places := _places(words, loose, len(prose.text))) is None:
                if not rank:
                    return
                continue
            marked: list[str] = []
            for index, word in enumerate(words):
                if pair := passing.get(word):
                    marked += self._enclosed(pair, pair.readings[0][1])
                elif not (
                    word in ".。"
                    and index
                    and (before := passing.get(words[index - 1]))
                    and ends_sentence(before.inner.text)
                ):
                    marked += [
                        OPEN + pair.opening for pair, at in zip(loose, places, strict=True) if at[0] == index
                    ]
                    marked.append(word)
                    marked += [
                        CLOSE + pair.closing
                        for pair, at in zip(loose, places, strict=True)
                        if at[-1] == index
                    ]
            yield cost + sum(pair.readings[0][0] for word in words if (pair := passing.get(word))), marked

    def _enclosed(self, pair: _Pair, words: list[str]) -> list[str]:
        if not (pair.opening and is_bracket(pair.closing)):
            return [
                *[OPEN + pair.opening] * bool(pair.opening),
                *words,
                *[CLOSE + pair.closing] * bool(pair.closing),
            ]
        opening, closing = self.spelling.mark(pair.opening, True), self.spelling.mark(pair.closing, False)
        return [opening, *[CAPITAL] * ends_sentence(pair.inner.text), *words, closing]


def _wraps(pair: _Pair, prose: Prose) -> bool:
    return (pair.start, pair.end) == (0, len(prose.text))


def _sentences(prose: Prose) -> list[Prose]:
    """Cut where a sentence ends with a pair, which would hide that end from the sentence's tokens."""
    ends = set(sentence_ends(prose.text)) if CLOSE in prose.text else set()
    cuts = [(pair.end, pair.end) for pair in _outer_pairs(prose) if pair.end in ends]
    cuts += [(pair.start, pair.start) for pair in _outer_pairs(prose) if {pair.start, pair.start - 1} & ends]
    return [part.stripped() for part in prose.around(sorted(cuts))[::2] if part.text.strip()] or [prose]


def _outer_pairs(prose: Prose) -> Iterator[_Pair]:
    """A mark whose partner stands in another cell is a pair with nothing in it."""
    slots, stack, spans = list(prose.slots()), list[int](), list[tuple[int, int]]()
    for index, (place, _) in enumerate(slots):
        if prose.text[place] == OPEN:
            stack.append(index)
        elif prose.text[place] == CLOSE:
            first = stack.pop() if stack else index
            while spans and spans[-1][0] > first:
                spans.pop()
            spans.append((first, index))
    for first, last in sorted(spans + [(index, index) for index in stack]):
        (start, opening), (end, closing) = slots[first], slots[last]
        marks = opening.text * (opening.kind == "open"), closing.text * (closing.kind == "close")
        inner = Prose(prose.text[start + 1 : end], prose.carried[first + 1 : last])
        yield _Pair(start, end + 1, *marks, inner, [])


def _without_marks(prose: Prose, pairs: Sequence[_Pair], loose: Sequence[_Pair]) -> Prose:
    parts, kept = prose.around((pair.start, pair.end) for pair in pairs), {pair.start for pair in loose}
    for index, pair in enumerate(pairs):
        passing = Prose(FILLER, (parts[2 * index + 1].carried[0]._replace(text=pair.name),))
        parts[2 * index + 1] = pair.inner if pair.start in kept else passing
    return Prose.of(parts)


def _places(words: list[str], pairs: Sequence[_Pair], length: int) -> list[range] | None:
    """For each pair, the words that translate its own: of several alike, those nearest its place."""
    places: list[range] = []
    for pair in pairs:
        taken = set(chain(*places))
        free = ([at for at in alike if taken.isdisjoint(at)] for alike in _matches(words, pair.readings))
        if not (best := next(filter(None, free), None)):
            return None
        places.append(min(best, key=lambda at: abs(at[0] / len(words) - pair.start / length)))
    return places


def _matches(words: list[str], readings: Ranking[str]) -> Iterator[list[range]]:
    """Where each reading stands in `words`, and failing those, the longest run of the readings' words."""
    for _, one in readings:
        yield [
            range(at, at + len(one)) for at in range(len(words)) if one and words[at : at + len(one)] == one
        ]
    seen = {word for _, one in readings for word in one if word[-1].isalnum()}
    runs = [list(run) for is_seen, run in groupby(range(len(words)), lambda at: words[at] in seen) if is_seen]
    yield from ([range(run[0], run[-1] + 1)] for run in sorted(runs, key=len, reverse=True))


def _without_stop(words: list[str]) -> list[str]:
    return words[:-1] if words and words[-1] in ".?!。" else words
