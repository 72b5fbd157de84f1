"""Tuning the log-linear weights for BLEU: minimum risk over pooled n-best lists."""

import time
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from maxent.config import LogLinear
from maxent.decode import ORDER_FEATURES
from maxent.models import Scored, weigh

Statistics = Callable[[int, tuple[int, ...]], list[int]]
"""sacreBLEU's for a sentence's candidate: its length, the reference's, then matches and totals by order."""

NBEST = 40
_ROUNDS = 4
_THRESHOLDS = (0.02, 0.035, 0.05, 0.08, 0.12, 0.2, 0.3, 0.5)
_SHARPNESS = 2.0
_FORESIGHT = 0.7  # the first pass errs long, since the second can choose a shorter candidate but not make one
_LEAST = {"order_weight": 0.02, "tuple_weight": 0.02}  # at 0 these features are not computed


def tune(
    decode: Callable[[LogLinear], Scored],
    statistics: Statistics,
    bleu: Callable[[np.ndarray], float],
    start: LogLinear,
    free: Collection[str],
    deadline: float,
) -> LogLinear:
    """The best settings that were tried. Only the settings named in `free` move."""
    statistics = cache(statistics)
    pool: dict[tuple[int, tuple[int, ...]], np.ndarray] = {}
    scores: dict[LogLinear, float] = {}

    def attempt(weights: LogLinear) -> Scored:
        found = decode(weights)
        found = found.select(found.weighed(weights).ranked(NBEST))
        keys = list(zip(found.owner.tolist(), map(tuple, found.words.rows()), strict=True))
        pool.update(zip(keys, np.column_stack(list(found.features.values())), strict=True))
        scores[weights] = bleu(np.sum([statistics(*keys[row]) for row in _firsts(found.owner)], axis=0))
        return found

    weights, found = start, attempt(start)
    names = list(found.features)
    for _ in range(_ROUNDS):
        if time.monotonic() > deadline:
            break
        keys = sorted(pool)
        owners, features = np.array([key[0] for key in keys]), np.array([pool[key] for key in keys])
        counts = np.array([statistics(*key) for key in keys], float)
        usual, now = (np.array([getattr(settings, name) for name in names]) for settings in (start, weights))
        bounds = [
            (_LEAST.get(name, 0 if name.endswith(("_weight", "_jump")) else None), None)
            if name in free
            else (value, value)
            for name, value in zip(names, now, strict=True)
        ]
        moved: dict[str, Any] = dict(
            zip(names, least_risk(owners, features, counts, usual, now, bounds).tolist(), strict=True)
        )
        weights = weights._replace(**{name: round(value, 3) for name, value in moved.items() if name in free})
        if "insertion_penalty" in free:
            weights = weights._replace(
                insertion_penalty=round(_FORESIGHT * _cost_of_a_word(found, weights), 3)
            )
        found = attempt(weights)
    if "threshold" in free:
        weights = max(scores, key=scores.__getitem__)
        for threshold in _THRESHOLDS:
            if time.monotonic() < deadline and threshold != weights.threshold:
                attempt(weights._replace(threshold=threshold))
    return max(scores, key=scores.__getitem__)


def _firsts(owners: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(owners, prepend=-1))


def _centred(owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Less the mean of each one's list."""
    return values - (np.bincount(owners, values) / np.maximum(np.bincount(owners), 1))[owners]


def _cost_of_a_word(found: Scored, weights: LogLinear) -> float:
    """The slope of the second pass's costs against length."""
    costs = weigh({name: found.features[name] for name in ORDER_FEATURES if name in found.features}, weights)
    lengths = _centred(found.owner, found.words.lengths)
    return float((lengths @ costs + weights.insertion_penalty / _FORESIGHT) / (lengths @ lengths + 1))


def least_risk(
    owners: np.ndarray,
    features: np.ndarray,
    counts: np.ndarray,
    usual: np.ndarray,
    now: np.ndarray,
    bounds: list[Any],
) -> np.ndarray:
    """The weights with the best BLEU of the expected counts. Few sentences keep them near `usual`."""
    firsts, lists = _firsts(owners), np.unique(owners, return_inverse=True)[1]
    features = np.column_stack([_centred(lists, column) for column in features.T])
    pull = features.var(axis=0) / len(firsts)

    # einsum stays off BLAS, whose sums depend on its number of threads.
    def risk(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = -_SHARPNESS * np.einsum("cf,f", features, weights)
        chances = np.exp(scores - np.maximum.reduceat(scores, firsts)[lists])
        chances /= np.add.reduceat(chances, firsts)[lists]
        value, slope = _log_bleu(np.einsum("c,cs", chances, counts))
        gains = np.einsum("cs,s", counts, slope)
        gains -= np.add.reduceat(chances * gains, firsts)[lists]
        gradient = _SHARPNESS * np.einsum("c,cf", chances * gains, features)
        return pull @ (weights - usual) ** 2 - value, 2 * pull * (weights - usual) + gradient

    return minimize(risk, now, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60}).x


def _log_bleu(sums: np.ndarray) -> tuple[float, np.ndarray]:
    """With the corner of the brevity penalty rounded, and its gradient."""
    (length, wanted), counts = sums[:2] + 0.1, sums[2:] + 0.1
    signs, shortfall = np.repeat([0.25, -0.25], 4), 100 * (wanted / length - 1)
    brevity = expit(shortfall) * np.array([wanted / length**2, -1 / length])
    return signs @ np.log(counts) - np.logaddexp(0, shortfall) / 100, np.concatenate(
        (brevity, signs / counts)
    )
