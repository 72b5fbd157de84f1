"""A MaxEnt model of word order: which of the chosen words comes next, given the source.

The slides order words by the language model alone, which cannot tell who does what to whom. This model scores
pairs of words by the source words that they translate, and `fst.search.word_order` turns the scores into the
probability of each step of a permutation. It is one softmax, not a set of one-vs-other classifiers, so it is
trained online, by AdaGrad, over a table of hashed features.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fst.permutations import REACH
from fst.search.queries import Preferences
from fst.search.word_order import FOLLOWS, PRECEDES, price_moves
from maxent.word_classes import WordClasses
from restyle_text.arrays import Ragged, in_parallel, inlined, kernel, offsets_of
from restyle_text.ngram.bags import key, windows

# A template joins traits of one word, traits of the other, and the side (s) or distance (d) between them.
# `_traits` names the traits.
_TEMPLATES = """
    ||d  slot|slot|d  e|e|s  e|E|s  E|e|s  E|E|d  e||d  |e|d  E,slot|E,slot|s
    f|f|s  F|F|d  e,f||s  |e,f|s  e,f|E|s  E|e,f|s  E,F|E,F|s
    e,f+1||s  |e,f+1|s  e,f-1||s  |e,f-1|s  E,f+1|E|s  E|E,f+1|s  E,f-1|E|s  E|E,f-1|s
    F+1|F-1|d  F-1|F+1|d  f+1|f+1|s  f-1|f-1|s  E,F+1|E,F+1|s  E,F-1|E,F-1|s
    E,F+1,F+2||s  |E,F+1,F+2|s  E,F-1,F-2||s  |E,F-1,F-2|s  f,f+1||d  |f,f+1|d  f-1,f||d  |f-1,f|d
    E,last|E|s  E,first|E|s  E,before|after|s  after|E,before|s  E,after|before|s  before|E,after|s
"""
*_HALVES, _RELATIONS = zip(*(template.split("|") for template in _TEMPLATES.split()), strict=True)
_BY_DISTANCE = np.array([relation == "d" for relation in _RELATIONS], np.uint32)
_EPOCHS, _RATE = 2, 0.01
_MOST_PAIRS = 15_000_000  # in an epoch, so that a large corpus of long sentences is sampled
_FEWEST_BITS, _MOST_BITS = 12, 22
_CHUNK = 1000


class Items(NamedTuple):
    """Target words, sorted by their source words and then by falling slot."""

    words: np.ndarray
    anchors: np.ndarray
    """Where each one's source word stands among all the source tokens."""
    slots: np.ndarray
    """How many words of the same tuple follow it."""


class _Hashed(NamedTuple):
    offsets: np.ndarray
    """Where each sentence's items begin."""
    anchors: np.ndarray
    firsts: np.ndarray
    """[items, templates]: each one's half of a feature, as the first of a pair."""
    seconds: np.ndarray


class OrderModel(NamedTuple):
    table: np.ndarray
    """[features, 2]: the weights for following at once and for preceding."""

    def preferences(self, sources: Ragged, classes: WordClasses, items: Items) -> Preferences:
        """For the words of any number of candidates. One sentence's share most words, and so scores."""
        keys = (items.anchors << 10 | 1023 - items.slots) << 32 | items.words
        _, distinct, numbers = np.unique(keys, return_index=True, return_inverse=True)
        hashed = _hash(sources, classes, Items(*(values[distinct] for values in items)))
        sizes = np.diff(hashed.offsets)
        starts, owners = offsets_of(sizes**2), sources.owners[items.anchors]
        scores = np.empty((starts[-1], 2), np.float32)

        def fill(index: int) -> None:
            _score_pairs(self.table, hashed, index, scores[starts[index] : starts[index + 1]])

        in_parallel(fill, range(len(sizes)))
        columns = numbers - hashed.offsets[owners]
        return Preferences(starts[owners] + columns * sizes[owners], columns, scores)


def _traits(sources: Ragged, classes: WordClasses, items: Items) -> dict[str, np.ndarray]:
    """e is the word and f its source word, and capitals are their classes."""
    owners = sources.owners[items.anchors]
    starts, ends = sources.offsets[owners], sources.offsets[owners + 1]
    traits = {"e": items.words, "E": classes.target[items.words], "slot": items.slots}
    for shift, words in zip(("-2", "-1", "", "+1", "+2"), windows(sources, 2, items.anchors).T, strict=True):
        traits |= {f"f{shift}": words, f"F{shift}": classes.source[words]}
    return traits | {
        "first": classes.source[sources.values[starts]],
        # The last token is mostly a full stop, and the one before it says more.
        "last": key(sources.values[ends - 1], classes.source[sources.values[np.maximum(ends - 2, starts)]]),
        "before": np.minimum(items.anchors - starts, 4),
        "after": np.minimum(ends - 1 - items.anchors, 6),
    }


def _hash(sources: Ragged, classes: WordClasses, items: Items) -> _Hashed:
    traits = _traits(sources, classes, items)
    halves = np.empty((2, len(items.words), len(_RELATIONS)), np.uint32)
    for side, templates in enumerate(_HALVES):
        for number, names in enumerate(templates):
            halves[side, :, number] = (
                key(side, number, *(traits[name] for name in names.split(",") if name)) >> 32
            )
    return _Hashed(np.searchsorted(items.anchors, sources.offsets), items.anchors, *halves)


def train_order(
    sources: Ragged, targets: Ragged, anchors: Ragged, classes: WordClasses, seed: int
) -> OrderModel:
    """`anchors` gives each target word's source position in its sentence."""
    rng, sizes = np.random.default_rng(seed), targets.lengths**2
    # A row for each pair of words: a larger table predicts held-out orders no better.
    bits = np.clip(int(sizes.sum()).bit_length(), _FEWEST_BITS, _MOST_BITS)
    table = np.zeros((1 << bits, 2), np.float32)
    squares, costs = np.full_like(table, 1e-2), np.empty(REACH)
    scores, slopes = np.empty((2, REACH * REACH, 2), np.float32)
    for _ in range(_EPOCHS):
        rows = rng.permutation(np.flatnonzero(targets.lengths <= REACH))
        rows = rows[np.cumsum(sizes[rows]) <= _MOST_PAIRS]
        for start in range(0, len(rows), _CHUNK):
            chunk = [side.select(rows[start : start + _CHUNK]) for side in (sources, targets, anchors)]
            items, orders = in_source_order(*chunk)
            hashed = _hash(chunk[0], classes, items)
            for index, (first, last) in enumerate(pairwise(hashed.offsets.tolist())):
                columns = np.arange(last - first)
                _score_pairs(table, hashed, index, scores)
                _slopes(
                    Preferences(columns * len(columns), columns, scores), orders[first:last], slopes, costs
                )
                _learn(table, squares, hashed, index, slopes, _RATE)
    return OrderModel(table)


def in_source_order(sources: Ragged, targets: Ragged, anchors: Ragged) -> tuple[Items, np.ndarray]:
    """The words as the first pass would write them, and where each word of the true order then stands."""
    tuples = sources.offsets[anchors.owners] + anchors.values
    order = np.argsort(tuples, kind="stable")
    slots = np.searchsorted(tuples[order], tuples[order], "right") - 1 - np.arange(len(order))
    places = np.argsort(order) - targets.offsets[anchors.owners]
    return Items(targets.values[order], tuples[order], slots), places


@inlined
def _feature(hashed: _Hashed, first: int, second: int, template: int, size: int) -> int:
    """Where in a table of this size a template's weights for two words are."""
    jump = hashed.anchors[second] - hashed.anchors[first]
    side = 3 if first == second else 1 + (second > first) + 4 * (jump == 0)
    far = min(abs(jump), 4) + (abs(jump) > 5) + (abs(jump) > 8)
    mixed = hashed.firsts[first, template] + hashed.seconds[second, template]
    return (mixed + np.uint32((side + 8 * far * _BY_DISTANCE[template]) * 40507)) & np.uint32(size - 1)


@kernel
def _score_pairs(table: np.ndarray, hashed: _Hashed, index: int, scores: np.ndarray) -> None:
    start, end, pair = hashed.offsets[index], hashed.offsets[index + 1], 0
    for first in range(start, end):
        for second in range(start, end):
            follows = precedes = np.float32(0)
            for template in range(len(_BY_DISTANCE)):
                feature = _feature(hashed, first, second, template, len(table))
                follows, precedes = follows + table[feature, FOLLOWS], precedes + table[feature, PRECEDES]
            scores[pair, FOLLOWS], scores[pair, PRECEDES] = follows, precedes
            pair += 1


@kernel
def _slopes(preferences: Preferences, order: np.ndarray, slopes: np.ndarray, costs: np.ndarray) -> None:
    """The gradient of -log P(order) in the scores."""
    rows, covered, previous = preferences.rows, 0, -1
    for pair in range(len(order) ** 2):
        slopes[pair, FOLLOWS] = slopes[pair, PRECEDES] = 0.0
    for chosen in order:
        price_moves(preferences, previous, 0, covered, costs)
        for position, row in enumerate(rows):
            if not covered >> position & 1:
                error = math.exp(-costs[position]) - (position == chosen)
                slopes[(row if previous < 0 else rows[previous]) + position, FOLLOWS] += error
                for other in range(len(rows)):
                    slopes[row + other, PRECEDES] += (~covered >> other & 1) * error
        covered, previous = covered | 1 << chosen, chosen


@kernel
def _learn(
    table: np.ndarray, squares: np.ndarray, hashed: _Hashed, index: int, slopes: np.ndarray, rate: float
) -> None:
    start, end, pair = hashed.offsets[index], hashed.offsets[index + 1], 0
    for first in range(start, end):
        for second in range(start, end):
            for kind in range(2):
                slope = slopes[pair, kind]
                if abs(slope) > 0.01:
                    for template in range(len(_BY_DISTANCE)):
                        feature = _feature(hashed, first, second, template, len(table))
                        squares[feature, kind] += slope * slope
                        table[feature, kind] -= np.float32(rate) * slope / math.sqrt(squares[feature, kind])
            pair += 1
