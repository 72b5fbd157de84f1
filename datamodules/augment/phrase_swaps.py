"""Turning sentences to the other style by the swaps that its language model likes best."""

import random
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from unicodedata import category

import numpy as np
import regex

from datamodules.augment.noise import Sides
from datamodules.augment.style_phrases import Swaps, learn_swaps, phrases_at, words_in
from datamodules.statistics.style_odds import StyleOdds
from restyle_text.arrays import Ragged, Vocabulary, leaders, offsets_of, ranges
from restyle_text.ngram.bags import key, ngrams, windows
from restyle_text.ngram.kneser_ney import estimate
from restyle_text.ngram.model import NgramModel, sentence_costs

_WORD = regex.compile(r"\s*(?:\S*\w|\S+)")  # with the space before it; closing marks stand apart
_MOST_CHARACTERS = 4_000_000  # a style
_MOST_SWAPPED = 600_000  # of those
_LONGEST_TEXT = 5000  # characters; no `data.max_tokens` lets a longer one through
_ORDER = 4
_ROUNDS = 4  # each makes one swap a sentence
_BATCH = 4000  # words
_DOUBT = 9.0  # the weight of -log P(style | sentence)
_SURE = 0.7  # the share of a swap's gain that its sentence is expected to show
_HOPELESS = 6.0  # a swap that costs more would win only by dropping what the language model finds odd
_CLEAR, _TURNED = 0.7, 0.3  # the log-odds of its style that a sentence has before, and after


def swapped_pairs(sides: Sequence[Sequence[str]], leaning: StyleOdds, seed: int) -> list[Sides]:
    """For writing each style: its real sentences from their rough rewrites, and the soundest rewrites."""
    rng = random.Random(seed)
    sides = [[text for text in side if len(text) <= _LONGEST_TEXT] for side in sides]
    if not all(sides):
        return [([], []), ([], [])]
    texts = [_within(rng.sample(side, len(side)), _MOST_CHARACTERS) for side in sides]
    split = [[_WORD.findall(f" {text}") for text in side] for side in texts]
    vocabulary = Vocabulary(chain.from_iterable(chain(*split)))
    ids = [Ragged.of(map(vocabulary.encode, side)) for side in split]
    is_word = np.array([category(word[-1])[0] in "LM" for word in vocabulary.words])
    swaps = learn_swaps([side.closed() for side in ids], is_word)
    pairs: list[list[tuple[str, str]]] = [[], []]
    for style in (0, 1):
        lm = estimate(ids[style], len(vocabulary), _ORDER)
        swapper = _Swapper(swaps[style], lm, vocabulary, leaning, style)
        others = _within(texts[1 - style], _MOST_SWAPPED)
        rows = np.flatnonzero([leaning.of_text(text, 1 - style) > _CLEAR for text in others])
        before = ids[1 - style].select(rows)
        after = swapper.turn(before)
        is_sound = _is_attested(before, after, ids[style])
        for row, text, sound in zip(rows, swapper.texts(after), is_sound, strict=True):
            if text and leaning.of_text(text, style) > _TURNED:
                pairs[1 - style].append((text, others[row]))
                pairs[style] += [(others[row], text)] * bool(sound)
    # Where no phrase marks a style, copying is all that there is to start from.
    pairs = [its or [(text, text) for text in side] for its, side in zip(pairs, texts, strict=True)]
    return [([source for source, _ in its], [target for _, target in its]) for its in pairs]


@dataclass
class _Swapper:
    swaps: Swaps
    lm: NgramModel
    vocabulary: Vocabulary
    leaning: StyleOdds
    style: int

    def texts(self, sentences: Ragged) -> list[str]:
        return ["".join([self.vocabulary.words[word] for word in row]).strip() for row in sentences.rows()]

    def turn(self, sentences: Ragged) -> Ragged:
        words = list(sentences.rows())
        for rows in np.array_split(np.arange(len(words)), len(sentences.values) // _BATCH + 1):
            for _ in range(_ROUNDS):
                changed, swapped = self._best_swaps(Ragged.of(words[row] for row in rows))
                rows = rows[changed]
                for row, new in zip(rows, swapped.rows(), strict=True):
                    words[row] = new
                if not len(rows):
                    break
        return Ragged.of(words)

    def _best_swaps(self, sentences: Ragged) -> tuple[np.ndarray, Ragged]:
        """Which sentences gain by a swap, and those sentences after their best."""
        swaps, (words, offsets) = self.swaps, sentences
        tried, owner, start, stop = _matches(sentences, swaps.old)
        odds = np.array([self.leaning.of_text(text, self.style) for text in self.texts(sentences)])[owner]
        doubt = np.logaddexp(0, -odds - _SURE * swaps.gain[tried]) - np.logaddexp(0, -odds)
        costs = swaps.cost[tried] + _DOUBT * doubt
        tried, owner, start, stop, costs = (
            its[costs < _HOPELESS] for its in (tried, owner, start, stop, costs)
        )
        # The language model's cost changes only this near a swap.
        left = np.maximum(start - _ORDER + 1, offsets[owner])
        right = np.minimum(stop + _ORDER - 1, offsets[owner + 1])
        for sign, phrases in ((1, swaps.new), (-1, swaps.old)):
            costs += sign * sentence_costs(self.lm, _spliced(words, left, start, stop, right, phrases[tried]))
        order = np.lexsort((costs, owner))
        best = leaders(order[costs[order] < 0], owner, 1)
        rows = owner[best]
        return rows, _spliced(
            words, offsets[rows], start[best], stop[best], offsets[rows + 1], swaps.new[tried[best]]
        )


def _matches(sentences: Ragged, wanted: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each occurrence of one of these sorted phrases: its index, its sentence, its start and stop."""
    closed = sentences.closed()  # so that there is a position for a phrase at a sentence's end
    phrases = phrases_at(closed).ravel()
    first = wanted.searchsorted(phrases)
    counts = wanted.searchsorted(phrases, "right") - first
    length, position = np.divmod(np.repeat(np.arange(len(phrases)), counts), len(closed.values))
    owner = closed.owners[position]
    start = position - owner  # among the words, which have no EOS between them
    return ranges(first, counts), owner, start, start + length


def _spliced(
    words: np.ndarray,
    left: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    right: np.ndarray,
    put: np.ndarray,
) -> Ragged:
    """Each `words[left:right]`, with a phrase in place of `words[start:stop]`."""
    new = words_in(put)
    firsts = np.column_stack((left, len(words) + new.offsets[:-1], stop))
    lengths = np.column_stack((start - left, new.lengths, right - stop))
    values = np.concatenate((words, new.values))[ranges(firsts.ravel(), lengths.ravel())]
    return Ragged(values, offsets_of(lengths.sum(1)))


def _is_attested(before: Ragged, after: Ragged, real: Ragged) -> np.ndarray:
    """Whether real sentences have every run of three words that the swaps made."""
    old, new, known = (ngrams(windows(side, 1), 3)[:, 0] for side in (before, after, real))
    seen = np.isin(new, known) | np.isin(key(new, after.owners), key(old, before.owners))
    return after.sums(~seen) == 0


def _within(texts: list[str], characters: int) -> list[str]:
    return texts[: 1 + bisect_right(list(accumulate(map(len, texts))), characters)]
