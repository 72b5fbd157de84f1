"""Which word comes next: a softmax over the uncovered positions of a permutation."""

import math

import numpy as np

from fst.permutations import REACH
from fst.search.queries import Preferences
from restyle_text.arrays import kernel

FOLLOWS, PRECEDES = 0, 1


@kernel
def price_moves(preferences: Preferences, previous: int, gap: int, ahead: int, costs: np.ndarray) -> None:
    """-log P(next position | the previous one, the coverage), into `costs[position - gap]`.

    A position scores for following `previous`, which is -1 at the start, and for preceding all the others.
    """
    rows, columns, scores = preferences
    reach, best, total = min(len(rows) - gap, REACH), -np.inf, 0.0
    for offset in range(reach):
        if not ahead >> offset & 1:
            row = rows[gap + offset]
            score = scores[(row if previous < 0 else rows[previous]) + columns[gap + offset], FOLLOWS]
            for other in range(reach):
                score += (~ahead >> other & 1) * scores[row + columns[gap + other], PRECEDES]
            costs[offset], best = score, max(best, score)
    for offset in range(reach):
        if not ahead >> offset & 1:
            total += math.exp(costs[offset] - best)
    normaliser = best + math.log(total)
    for offset in range(reach):
        costs[offset] = normaliser - costs[offset]
