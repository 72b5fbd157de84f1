"""Noticing that the two sides of a corpus have slipped against each other."""

import math
from collections.abc import Sequence
from statistics import StatisticsError, correlation

from restyle_io.messages import say
from restyle_io.tables import Row

_WINDOW, _FEWEST = 100, 30  # pairs
_UNRELATED, _RELATED = 0.3, 0.55  # correlations of length; chance gives about 0.1 in a window


def warn_of_drift(origin: object, rows: Sequence[Row]) -> None:
    """Long sentences have long counterparts. Warn where those stand a few lines away instead."""
    source, target = ([math.log1p(len(cells[side])) for _, cells in rows] for side in (0, 1))

    def agreement(start: int, shift: int) -> float:
        first, end = max(start, -shift), min(start + _WINDOW, len(rows) - max(shift, 0))
        try:
            return correlation(source[first:end], target[first + shift : end + shift])
        except StatisticsError:  # all of one length
            return 0.0

    for start in range(0, len(rows) - _FEWEST + 1, _WINDOW):
        if agreement(start, 0) < _UNRELATED:
            best, shift = max((agreement(start, shift), shift) for shift in (-3, -2, -1, 1, 2, 3))
            if best > _RELATED:
                last = rows[min(start + _WINDOW, len(rows)) - 1][0]
                say(
                    f"Warning: the sides of {origin} seem out of step. Each source fits the target "
                    f"{abs(shift)} line(s) {'below' if shift > 0 else 'above'} it. Before line {last:,}, "
                    "look for a line that one side lacks, or that is broken in two."
                )
                return
