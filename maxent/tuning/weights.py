"""Tuning the log-linear weights for BLEU: minimum risk over pooled n-best lists."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from maxent.config import LogLinear
from maxent.decode import LATE_FEATURES
from maxent.models import Scored
from maxent.tuning.risk import centred, first_rows, least_risk, posterior
from scorers.coordinate_search import Coordinate, coordinate_search

Statistics = Callable[[int, tuple[int, ...]], list[int]]
"""sacreBLEU's for a sentence's candidate: its length, the reference's, then matches and totals by order."""
Bleu = Callable[[np.ndarray], float]
"""From the sums of those."""

NBEST = 30
_ROUNDS = 3
_NUDGES = np.array(sorted(np.linspace(-3, 3, 61), key=abs))
_LEAST = {
    "order_weight": 0.02,
    "tuple_weight": 0.02,
    "joint_weight": 0.02,
}  # at 0 these features are not computed
# A list shows only what lies near its own settings, so tuning first looks at other lengths and at less
# reordering. At the end it tries the settings that decide what is in a list, and so are no weights.
_PROBES = ({"insertion_penalty": 0.6}, {"insertion_penalty": -0.6}, {"target_jump": 0.6})
_LAST_STEPS = ({"insertion_penalty": 0.25}, {"length_penalty": 0.25, "insertion_penalty": -0.25})
_THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.4)


class _Pool:
    """Every candidate seen so far, and the BLEU of every setting tried."""

    def __init__(self, decode: Callable[[LogLinear], Scored], statistics: Statistics, bleu: Bleu) -> None:
        self._decode, self._statistics, self._bleu = decode, cache(statistics), bleu
        self._features: dict[tuple[int, tuple[int, ...]], np.ndarray] = {}
        self._scores: dict[LogLinear, float] = {}
        self.names: list[str] = []

    def score(self, weights: LogLinear) -> float:
        if weights in self._scores:
            return self._scores[weights]
        found = self._decode(weights)
        found, self.names = found.select(found.weighed(weights).ranked(NBEST)), list(found.features)
        keys = list(zip(found.owner.tolist(), map(tuple, found.words.rows()), strict=True))
        self._features.update(zip(keys, np.column_stack(list(found.features.values())), strict=True))
        self._scores[weights] = self._bleu(
            np.sum([self._statistics(*keys[row]) for row in first_rows(found.owner)], 0)
        )
        return self._scores[weights]

    @property
    def best(self) -> LogLinear:
        return max(self._scores, key=self._scores.__getitem__)

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each candidate's sentence, features and statistics, by sentence."""
        keys = sorted(self._features)
        owners, features = np.array([key[0] for key in keys]), np.array([self._features[key] for key in keys])
        return owners, features, np.array([self._statistics(*key) for key in keys], float)


def tune(
    decode: Callable[[LogLinear], Scored],
    statistics: Statistics,
    bleu: Bleu,
    start: LogLinear,
    free: Collection[str],
    deadline: float,
) -> LogLinear:
    """The best settings that were tried. Only those named in `free` move."""
    pool = _Pool(decode, statistics, bleu)

    def stepped(weights: LogLinear, steps: Mapping[str, float], sign: int = 1) -> LogLinear:
        moved = {name: getattr(weights, name) + sign * step for name, step in steps.items()}
        return _set(weights, moved, free)

    def both_ways(steps: Mapping[str, float]) -> Coordinate[LogLinear]:
        return lambda best: (stepped(best, steps, sign) for sign in (1, -1))

    def thresholds(best: LogLinear) -> Iterator[LogLinear]:
        return (_set(best, {"threshold": threshold}, free) for threshold in _THRESHOLDS)

    def trials() -> Iterator[LogLinear]:
        yield from (stepped(start, steps) for steps in _PROBES)
        weights = pool.best
        for _ in range(_ROUNDS):
            yield (weights := _refit(pool, weights, free))

    pool.score(start)
    for weights in trials():
        if time.monotonic() > deadline:
            break
        pool.score(weights)
    coordinates = [*map(both_ways, _LAST_STEPS), thresholds]
    return coordinate_search(pool.best, coordinates, pool.score, deadline=deadline)[0]


def _set(weights: LogLinear, values: Mapping[str, float], free: Collection[str]) -> LogLinear:
    moved: dict[str, Any] = {name: round(float(value), 3) for name, value in values.items() if name in free}
    return replace(weights, **moved)


def _refit(pool: _Pool, weights: LogLinear, free: Collection[str]) -> LogLinear:
    names, (owners, features, counts) = pool.names, pool.arrays()
    now = np.array([getattr(weights, name) for name in names])
    bounds = [
        (_LEAST.get(name, None if name.endswith("_penalty") else 0), None) if name in free else (value, value)
        for name, value in zip(names, now, strict=True)
    ]
    refitted = least_risk(owners, features, counts, now, bounds)
    if all(name in free for name in names):
        # Risk falls as all the weights grow together, but that would only make pruning harsher.
        before, after = (
            centred(owners, np.einsum("cf,f", features, w)).std() + 1e-6 for w in (now, refitted)
        )
        refitted *= before / after
    values = dict(zip(names, refitted, strict=True))
    if "length_penalty" in names:
        values["insertion_penalty"] = _insertion(
            names, owners, features, now, refitted, weights.insertion_penalty
        )
    return _set(weights, values, free)


def _insertion(
    names: list[str],
    owners: np.ndarray,
    features: np.ndarray,
    old: np.ndarray,
    new: np.ndarray,
    penalty: float,
) -> float:
    """The insertion penalty that changes the first pass's length by as much as the final output's."""
    lengths, early = features[:, names.index("length_penalty")], ~np.isin(names, LATE_FEATURES)

    def length(weights: np.ndarray, penalty: float = 0.0) -> float:
        return np.sum(posterior(owners, np.einsum("cf,f", features, weights) + penalty * lengths) * lengths)

    wanted = length(old * early, penalty) + length(new) - length(old)
    penalties = penalty + _NUDGES
    return penalties[np.argmin([abs(length(new * early, trial) - wanted) for trial in penalties])]
