"""A line as sentences that are decoded one at a time, and their translations put together again."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from fst.surface.tokens import SENTENCE_END, is_markup

MOST_TOKENS = 100
Ranking = list[tuple[float, list[int]]]
"""Costs and word ids, cheapest first."""

_CLAUSE_END = frozenset(",;:，；：、")


def pieces(tokens: Sequence[str], by_sentence: bool = True) -> Iterator[Sequence[str]]:
    """Runs of at most MOST_TOKENS spaced tokens. Markup around a sentence is a piece apart.

    A longer line is always cut after its sentences, and a shorter one only `by_sentence`.
    """
    text = "".join(tokens) if by_sentence or len(tokens) > MOST_TOKENS else ""
    ends = {found.end() for found in SENTENCE_END.finditer(text)}
    cuts = [index for index, end in enumerate(accumulate(map(len, tokens[:-1])), 1) if end in ends]
    for start, end in pairwise([0, *cuts, len(tokens)]):
        last = end
        while start < last - 1 and is_markup(tokens[last - 1]):
            last -= 1
        while start < last - 1 and is_markup(tokens[start]):
            yield tokens[start : (start := start + 1)]
        while last - start > MOST_TOKENS:
            stops = range(start + MOST_TOKENS // 2, start + MOST_TOKENS // 10, -1)
            cut = next((stop for stop in stops if tokens[stop - 1].strip() in _CLAUSE_END), stops[0])
            yield tokens[start : (start := cut)]
        yield tokens[start:last]
        yield from ([token] for token in tokens[last:end])


def joined(rankings: Sequence[Ranking], count: int) -> Ranking:
    """The `count` cheapest ways to take one entry from each ranking in turn."""
    if len(rankings) == 1:
        return rankings[0]
    left, right = joined(rankings[: len(rankings) // 2], count), joined(rankings[len(rankings) // 2 :], count)
    # Entries i and j together are beaten by (i + 1) * (j + 1) - 1 other pairs.
    pairs = [
        (a + b, i, j) for i, (a, _) in enumerate(left) for j, (b, _) in enumerate(right[: count // (i + 1)])
    ]
    return [(cost, left[i][1] + right[j][1]) for cost, i, j in heapq.nsmallest(count, pairs)]
