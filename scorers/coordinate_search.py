"""Coordinate search: the settings with the best score, found by changing one thing at a time."""

import math
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

Settings = TypeVar("Settings")
Coordinate = Callable[[Settings], Iterable[Settings]]
"""From the best settings so far to their neighbours along one line, in the order to try them."""

_LONGEST_CLIMB = 12


def coordinate_search(
    start: Settings,
    coordinates: Iterable[Coordinate[Settings]],
    score: Callable[[Settings], float],
    least_gain: float = 0.0,
    deadline: float = math.inf,
) -> tuple[Settings, float]:
    """Along each coordinate in turn, move to a neighbour for as long as one gains more than `least_gain`.

    No settings are scored twice, and none but `start` after the `time.monotonic` deadline.
    """
    best, highest, tried = start, score(start), [start]
    for neighbours in coordinates:
        for _ in range(_LONGEST_CLIMB):
            for trial in neighbours(best):
                if trial not in tried and time.monotonic() <= deadline:
                    tried.append(trial)
                    if (found := score(trial)) > highest + least_gain:
                        best, highest = trial, found
                        break
            else:
                break
    return best, highest
