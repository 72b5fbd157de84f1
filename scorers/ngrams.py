"""BLEU's per-sentence statistics, counted over arrays of token ids."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count

import numpy as np

ORDERS = 4


def bleu_statistics(sides: Sequence[Sequence[Sequence[str]]]) -> np.ndarray:
    """`sides[0][i]` holds the tokens of output i, and `sides[1:]` those of its references.

    Row i is in sacreBLEU's order: the output's length, the closest reference's, the matched n-grams of each
    order, and the written ones.
    """
    lengths = np.array([list(map(len, side)) for side in sides])  # [sides, sentences]
    ours, theirs = lengths[0], np.sort(lengths[1:], axis=0)  # of two equally close, the shorter counts
    closest = np.take_along_axis(theirs, np.abs(theirs - ours).argmin(0)[None], 0)[0]
    ids: defaultdict[str, int] = defaultdict(count().__next__)
    tokens = np.fromiter(map(ids.__getitem__, chain.from_iterable(chain(*sides))), np.int64, lengths.sum())
    written = [(ours - order).clip(min=0) for order in range(ORDERS)]
    return np.stack([ours, closest, *_matches(tokens, lengths), *written], axis=1)


def _matches(tokens: np.ndarray, lengths: np.ndarray) -> list[np.ndarray]:
    """For each order, each output's n-grams, clipped at the most that any one of its references has."""
    sides, sentences = lengths.shape
    line = np.repeat(np.arange(lengths.size), lengths.ravel())  # [tokens]
    side, sentence = np.divmod(line, sentences)
    ends = lengths.cumsum()[line]
    # An n-gram's id stands for its sentence, its first n - 1 tokens' id and its last token.
    starts, grams, matches = np.arange(len(tokens)), sentence, []
    for order in range(ORDERS):
        fits = starts + order < ends[starts]
        starts = starts[fits]
        distinct, grams = np.unique(grams[fits] * len(tokens) + tokens[starts + order], return_inverse=True)
        counts = np.bincount(side[starts] * len(distinct) + grams, minlength=sides * len(distinct))
        counts = counts.reshape(sides, len(distinct))
        clipped = np.minimum(counts[0], counts[1:].max(0))
        owner = np.empty(len(distinct), np.int64)
        owner[grams] = sentence[starts]
        matches.append(np.bincount(owner, clipped, minlength=sentences))
        shared = clipped[grams] > 0  # no other n-gram starts a longer match
        starts, grams = starts[shared], grams[shared]
    return matches
