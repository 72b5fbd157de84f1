"""Interpolated, modified Kneser-Ney estimation (Chen and Goodman 1998) with sentence weights."""

from typing import NamedTuple

import numpy as np

from restyle_text.arrays import BOS, EOS, Ragged, offsets_of, ranges
from restyle_text.ngram.model import Level, NgramModel, from_levels

TINY_CORPUS_DISCOUNTS = np.array([0.5, 1.0, 1.5])


class _Counts(NamedTuple):
    history: np.ndarray
    suffix: np.ndarray
    token: np.ndarray
    seen: np.ndarray
    """The summed weights of the n-gram's occurrences."""
    opens_sentence: np.ndarray


def estimate(sentences: Ragged, size: int, order: int, weights: np.ndarray | None = None) -> NgramModel:
    """A model over the tokens below `size`. A sentence of weight 25 counts as 25 copies of it."""
    tables = _count(sentences, size, order, np.ones(len(sentences.lengths)) if weights is None else weights)
    levels: list[Level] = []
    lower = np.array([1 / (size - 1)])  # uniform over every token but <s>, which is never predicted
    for table, above in zip(tables, [*tables[1:], None], strict=True):
        counts = table.seen if above is None else _continuation_counts(table, above)
        counts = np.where(table.token == BOS, 0, counts)
        lower, spared = _interpolate(table, counts, lower)
        if levels:
            levels[-1].backoff_cost[:] = -np.log(spared)
        levels.append(Level(table.history, table.suffix, table.token, -np.log(lower), np.zeros(len(lower))))
    return from_levels(levels)


def _count(sentences: Ragged, size: int, order: int, weights: np.ndarray) -> list[_Counts]:
    lengths = sentences.lengths + 2
    offsets = offsets_of(lengths)
    text = np.full(offsets[-1], EOS, np.int32)
    text[offsets[:-1]] = BOS
    text[ranges(offsets[:-1] + 1, sentences.lengths)] = sentences.values
    depth, weight = ranges(np.zeros_like(lengths), lengths), np.repeat(weights, lengths)

    tokens, root = np.arange(size), np.zeros(size, np.int64)
    tables = [_Counts(root, root, tokens, np.bincount(text, weight, size), tokens == BOS)]
    rows = text.astype(np.int64)  # for each position, the row of the n-gram that ends there
    for n in range(2, order + 1):
        ends = np.flatnonzero(depth >= n - 1)
        keys, inverse = np.unique(rows[ends - 1] * size + text[ends], return_inverse=True)
        example = np.empty(len(keys), np.int64)
        example[inverse] = ends
        seen = np.bincount(inverse, weight[ends], len(keys))
        tables.append(_Counts(keys // size, rows[example], keys % size, seen, depth[example] == n - 1))
        rows[ends] = inverse
    return tables


def _continuation_counts(table: _Counts, above: _Counts) -> np.ndarray:
    """How many different tokens precede each n-gram. Nothing precedes <s>, so those keep their counts."""
    return np.where(table.opens_sentence, table.seen, np.bincount(above.suffix, minlength=len(table.seen)))


def _interpolate(table: _Counts, counts: np.ndarray, lower: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each n-gram's probability, and the share that each history spares for the order below."""
    classes = np.ceil(counts).astype(np.int64)
    discount = np.minimum(counts, _discounts(classes)[np.clip(classes, 1, 3) - 1])
    totals = np.bincount(table.history, counts, len(lower))
    spared = np.ones(len(lower))
    np.divide(np.bincount(table.history, discount, len(lower)), totals, out=spared, where=totals > 0)
    return (counts - discount) / totals[table.history] + spared[table.history] * lower[table.suffix], spared


def _discounts(counts: np.ndarray) -> np.ndarray:
    """D1, D2 and D3+ from the counts of counts, which a tiny corpus has too few of."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not n.all():
        return TINY_CORPUS_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    return discounts if (discounts > 0).all() else TINY_CORPUS_DISCOUNTS
