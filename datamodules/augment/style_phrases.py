"""Phrases that stand in the same places in the two styles, such as "won't" and "will definitely"."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from datamodules.statistics.style_odds import log_odds
from restyle_text.arrays import UNK, Ragged, leaders, offsets_of
from restyle_text.ngram.bags import key, windows

LONGEST = 3  # words
_BITS = 21  # a word, in the number that stands for a phrase
_PLACES = ((2, 2), (2, 1), (1, 2), (1, 1))  # words before a phrase and after it
_FUNCTION_WORDS = 70  # any other word must lean to its style, or swapping it would change the content
_LEANS, _GAIN, _NEUTRAL = 0.7, 1.5, 0.5  # log-odds: of such a word, of a swap, and of a phrase of no style
_SIGNIFICANT = 5.0  # the least log-odds times the root of a count: a rare word may lean by chance
_FEWEST_TIMES, _FEWEST_PLACES = 3, 3
_MOST_PHRASES = 8000  # a style
_KEPT = 15  # swaps a phrase
# What a swap costs, in the language model's nats: for -log P(new | old), for -log P(old | new), for each word
# that comes or goes, and for the rarity that it removes, which the language model would reward.
_FORWARD, _BACKWARD, _CHANGE, _RARITY = 0.6, 1.0, 2.0, 0.3


class Swaps(NamedTuple):
    """The swaps that lead to one style, sorted by the phrase that they replace."""

    old: np.ndarray
    new: np.ndarray
    cost: np.ndarray
    gain: np.ndarray
    """What each adds to the log-odds of that style."""


def phrases_at(sentences: Ragged) -> np.ndarray:
    """[lengths, positions]: the phrase of each length that starts there, as one number. Empty is 0."""
    following = windows(sentences, LONGEST - 1)[:, LONGEST - 1 :].astype(np.int64)
    return np.pad((following << _BITS * np.arange(LONGEST)).T.cumsum(0), ((1, 0), (0, 0)))


def words_in(phrases: np.ndarray) -> Ragged:
    words = phrases[:, None] >> _BITS * np.arange(LONGEST) & (1 << _BITS) - 1
    return Ragged(words[words > 0], offsets_of((words > 0).sum(1)))


def learn_swaps(sides: Sequence[Ragged], is_word: np.ndarray) -> list[Swaps]:
    """For writing each style. Sentences end with EOS, and `is_word` is false for the ids of punctuation."""
    phrases, counts = _frequent_phrases(sides)
    odds = log_odds(counts, counts.sum(1))
    words, single = words_in(phrases), phrases < len(is_word)
    word_odds, times = np.zeros(len(is_word)), np.ones(len(is_word))
    word_odds[phrases[single]], times[phrases[single]] = odds[single], counts.sum(0)[single]
    is_function = np.isin(np.arange(len(times)), np.argsort(-times * is_word)[:_FUNCTION_WORDS]) & is_word

    def usable(style: int) -> np.ndarray:
        sign = 2 * style - 1
        is_content = ~is_function & (sign * word_odds < np.maximum(_LEANS, _SIGNIFICANT / np.sqrt(times)))
        rows = np.flatnonzero((words.sums(is_content[words.values]) == 0) & (sign * odds > -_NEUTRAL))
        return np.sort(rows[np.argsort(-counts[style, rows], kind="stable")[:_MOST_PHRASES]])

    rows = [usable(style) for style in (0, 1)]
    found, surprises = _alike(sides, [phrases[its] for its in rows])
    ends = np.stack([its[chosen] for its, chosen in zip(rows, found, strict=True)])
    gain = odds[ends[1]] - odds[ends[0]]
    kept = (gain > _GAIN) & _differ_at_both_ends(words, ends)
    ends, surprises, gain = ends[:, kept], surprises[:, kept], gain[kept]
    rarity = words.sums(-np.log(times / sum(len(side.values) for side in sides))[words.values])

    def towards(style: int) -> Swaps:
        old, new = ends[1 - style], ends[style]
        marked = words.sums(np.maximum((1 - 2 * style) * word_odds - 1, 0)[words.values])
        cost = _FORWARD * surprises[1 - style] + _BACKWARD * surprises[style] - marked[old]
        cost += _CHANGE * (words.lengths[old] + words.lengths[new]) + _RARITY * (rarity[old] - rarity[new])
        best = leaders(np.lexsort((surprises.sum(0), old)), old, _KEPT)
        return Swaps(phrases[old[best]], phrases[new[best]], cost[best], gain[best])

    return [towards(0), towards(1)]


def _frequent_phrases(sides: Sequence[Ragged]) -> tuple[np.ndarray, np.ndarray]:
    """The phrases in order, and how often each style has them."""
    each = [phrases_at(side).ravel() for side in sides]
    phrases, totals = np.unique(np.concatenate(each), return_counts=True)
    words = words_in(phrases := phrases[totals >= _FEWEST_TIMES])
    phrases = phrases[words.sums(words.values <= UNK) == 0]
    ordered = list(map(np.sort, each))
    return phrases, np.array(
        [its.searchsorted(phrases, "right") - its.searchsorted(phrases) for its in ordered]
    )


def _alike(sides: Sequence[Ragged], phrases: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Pairs [2, N] of the styles' phrases that share places, and -log P(the other | this one) for each."""
    rows, keys = zip(*map(_occurrences, sides, phrases), strict=True)
    places, columns = np.unique(np.concatenate(keys), return_inverse=True)
    tables = [
        csr_array((np.ones(len(row), np.float32), (row, column)), (len(its), len(places)))
        for its, row, column in zip(phrases, rows, np.split(columns, [len(keys[0])]), strict=True)
    ]
    # A place that takes many phrases says little about any two of them.
    first, second = (table.log1p() for table in tables)
    joint = (first / (first.sum(0) + second.sum(0))).tocsr() @ second.T
    pairs = (joint * (tables[0].sign() @ tables[1].sign().T >= _FEWEST_PLACES)).tocoo()
    ends = np.stack((pairs.row, pairs.col))
    return ends, np.stack([np.log((joint.sum(1 - style)[ends[style]] + 1) / pairs.data) for style in (0, 1)])


def _occurrences(side: Ragged, phrases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each place around each occurrence of these phrases: the phrase's index, and the place's key."""
    rows, places, reach = [], [], LONGEST + 1
    for length, every in enumerate(phrases_at(side)):
        index = phrases.searchsorted(every)
        positions = np.flatnonzero(np.append(phrases, -1)[index] == every)
        around = windows(side, reach, positions).T
        for before, after in _PLACES:
            rows.append(index[positions])
            places.append(key(before, *around[reach - before : reach], *around[reach + length :][:after]))
    return np.concatenate(rows), np.concatenate(places)


def _differ_at_both_ends(words: Ragged, ends: np.ndarray) -> np.ndarray:
    """A pair with a common first or last word is a shorter swap, counted again."""
    padded = np.append(words.values, 0)
    first, last = (padded[at[ends]] for at in (words.offsets[:-1], words.offsets[1:] - 1))
    return (words.lengths[ends] == 0).any(0) | ((first[0] != first[1]) & (last[0] != last[1]))
