"""A line as sentences that are decoded one at a time, and their translations put together again."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

from restyle_text.sentences import CLAUSE_ENDS, sentence_ends

MOST_TOKENS = 100
Word = TypeVar("Word")
Ranking = list[tuple[float, list[Word]]]
"""Costs and words, cheapest first."""


def pieces(tokens: Sequence[str], by_sentence: bool = True) -> Iterator[Sequence[str]]:
    """Runs of at most MOST_TOKENS spaced tokens.

    A longer line is always cut after its sentences, and a shorter one only `by_sentence`.
    """
    text = "".join(tokens) if by_sentence or len(tokens) > MOST_TOKENS else ""
    ends = set(sentence_ends(text))
    cuts = [index for index, end in enumerate(accumulate(map(len, tokens[:-1])), 1) if end in ends]
    for start, end in pairwise([0, *cuts, len(tokens)]):
        while end - start > MOST_TOKENS:
            stops = range(start + MOST_TOKENS // 2, start + MOST_TOKENS // 10, -1)
            cut = next((stop for stop in stops if tokens[stop - 1].strip() in CLAUSE_ENDS), stops[0])
            yield tokens[start : (start := cut)]
        yield tokens[start:end]


def joined(rankings: Sequence[Ranking[Word]], count: int) -> Ranking[Word]:
    """The `count` cheapest ways to take one entry from each ranking in turn."""
    if len(rankings) == 1:
        return rankings[0]
    left, right = joined(rankings[: len(rankings) // 2], count), joined(rankings[len(rankings) // 2 :], count)
    # Entries i and j together are beaten by (i + 1) * (j + 1) - 1 other pairs.
    pairs = [
        (a + b, i, j) for i, (a, _) in enumerate(left) for j, (b, _) in enumerate(right[: count // (i + 1)])
    ]
    return [(cost, left[i][1] + right[j][1]) for cost, i, j in heapq.nsmallest(count, pairs)]
