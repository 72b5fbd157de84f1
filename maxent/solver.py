"""One L1 logistic regression over binary features, in time that follows its few non-zero weights.

The objective is liblinear's, with the bias as a feature that every sample has:

    |w|_1 + sum_i (total_i * log(1 + exp(w . x_i)) - positive_i * w . x_i)

A general solver visits every sample and feature in each step. This one keeps a small working set of
features, and solves for them over *groups*: the samples that the working set cannot tell apart. A rare class
has dozens of groups where it has tens of thousands of samples. A bound then clears most other features
without reading their columns, and any that should have a weight join the working set.
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from fst.arrays import NONE, Ragged, allocating, kernel

_MOST_ROUNDS, _MOST_STEPS, _MOST_SWEEPS, _MOST_HALVINGS = 200, 50, 200, 30
_FEWEST_NEWCOMERS = 12
_LONGEST_STEP = 4.0  # Newton's step on a rare feature overshoots by thousands


class Design(NamedTuple):
    """What all the classes share."""

    rows: Ragged
    """Each sample's features."""
    columns: Ragged
    """Each feature's samples."""
    totals: np.ndarray
    """Each sample's weight, times C."""
    column_totals: np.ndarray


class Groups(NamedTuple):
    """The problem over the working set. Column 0 is the bias."""

    of_sample: np.ndarray
    columns: Ragged
    totals: np.ndarray
    positives: np.ndarray


@allocating
def solve(
    design: Design, samples: np.ndarray, shares: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Features and their weights, the bias first, for the class that has these shares of these samples.

    It stops when single weights promise to gain, in all, less than `tolerance` times the objective.
    """
    working, weights = np.full(1, NONE, np.int32), np.zeros(1)
    residuals, gains = np.empty(len(design.totals), np.float32), np.empty(len(design.column_totals))
    precision = tolerance
    for _ in range(_MOST_ROUNDS):
        groups = _merge(design, working, samples, shares)
        chances, objective = _newton(groups, weights, precision)
        ceiling = _gradients_in_part(design, groups, chances, samples, shares, residuals, gains)
        promise = _promises(design, working, residuals, ceiling, gains) / objective
        if promise > tolerance:
            working, weights = _renew(working, weights, gains)
        elif precision <= tolerance:
            break
        # While features are still missing, there is no point in solving exactly for the others.
        precision = max(tolerance, min(promise, 0.1) / 30)
    return working, weights


@allocating
def _merge(design: Design, working: np.ndarray, samples: np.ndarray, shares: np.ndarray) -> Groups:
    room = 1
    for feature in working[1:]:
        room += len(_row(design.columns, feature))
    of_sample, scratch = np.zeros(len(design.totals), np.uint32), np.empty(room, np.int32)
    count = _split(design.columns, working, of_sample, scratch)
    columns = Ragged(np.empty(room + count, np.uint32), np.zeros(len(working) + 1, np.int64))
    groups = Groups(of_sample, columns, np.zeros(count), np.zeros(count))
    _list_groups(design.columns, working, groups, scratch)
    for sample in range(len(of_sample)):
        groups.totals[of_sample[sample]] += design.totals[sample]
    for index, sample in enumerate(samples):
        groups.positives[of_sample[sample]] += shares[index] * design.totals[sample]
    return groups


@numba.njit(
    inline="always"
)  # compiled as a part of its caller, so that it needs no reference count of its own
def _row(ragged: Ragged, index: int) -> np.ndarray:
    return ragged.values[ragged.offsets[index] : ragged.offsets[index + 1]]


@kernel
def _split(columns: Ragged, working: np.ndarray, of_sample: np.ndarray, child: np.ndarray) -> int:
    """Split the one group by each feature in turn, then number the groups that are left from 0."""
    made, child[0] = 1, NONE
    for feature in working[1:]:
        first = made
        for sample in _row(columns, feature):
            group = of_sample[sample]
            if child[group] < first:
                child[group], child[made] = made, NONE
                made += 1
            of_sample[sample] = child[group]
    count = 0
    for group in range(made):
        child[group] = NONE
    for sample in range(len(of_sample)):
        if child[of_sample[sample]] == NONE:
            child[of_sample[sample]] = count
            count += 1
        of_sample[sample] = child[of_sample[sample]]
    return count


@kernel
def _list_groups(columns: Ragged, working: np.ndarray, groups: Groups, listed_by: np.ndarray) -> None:
    values, offsets = groups.columns
    end = offsets[1] = len(groups.totals)
    for group in range(end):
        values[group], listed_by[group] = group, 0
    for slot in range(1, len(working)):
        for sample in _row(columns, working[slot]):
            group = values[end] = groups.of_sample[sample]
            end += listed_by[group] != slot
            listed_by[group] = slot
        offsets[slot + 1] = end


@allocating
def _newton(groups: Groups, weights: np.ndarray, precision: float) -> tuple[np.ndarray, float]:
    """Proximal Newton steps on `weights`. Gives each group's probability, and the objective."""
    count = len(groups.totals)
    logits, chances, change = np.zeros(count), np.empty(count), np.zeros(count)
    slopes, curves, step = np.empty(count), np.empty(count), np.zeros(len(weights))
    for slot, weight in enumerate(weights):
        for group in _row(groups.columns, slot):
            logits[group] += weight
    objective = _objective(groups, logits, weights, change, step, 0.0, chances)
    for _ in range(_MOST_STEPS):
        for group, chance in enumerate(chances):
            slopes[group] = groups.totals[group] * chance - groups.positives[group]
            curves[group], change[group] = groups.totals[group] * chance * (1 - chance), 0.0
        _descend(groups.columns, slopes, curves, weights, step, change, precision * objective / 10)
        before, size = objective, 2.0
        for _ in range(_MOST_HALVINGS):
            size /= 2
            objective = _objective(groups, logits, weights, change, step, size, chances)
            if objective <= before:
                break
        _advance(weights, step, size)
        _advance(logits, change, size)
        if before - objective <= 3 * precision * objective:
            break
    return chances, objective


@kernel
def _advance(values: np.ndarray, step: np.ndarray, size: float) -> None:
    for index in range(len(values)):
        values[index] += size * step[index]


@kernel
def _objective(
    groups: Groups,
    logits: np.ndarray,
    weights: np.ndarray,
    change: np.ndarray,
    step: np.ndarray,
    size: float,
    chances: np.ndarray,
) -> float:
    """After `size` times the step. It leaves the probabilities there in `chances`."""
    total = 0.0
    for slot, weight in enumerate(weights):
        total += abs(weight + size * step[slot])
    for group in range(len(logits)):
        logit = logits[group] + size * change[group]
        small = math.exp(-abs(logit))
        chances[group] = (1 if logit > 0 else small) / (1 + small)
        total += groups.totals[group] * (max(logit, 0) + math.log(1 + small))
        total -= groups.positives[group] * logit
    return total


@kernel
def _descend(
    columns: Ragged,
    slopes: np.ndarray,
    curves: np.ndarray,
    weights: np.ndarray,
    step: np.ndarray,
    change: np.ndarray,
    enough: float,
) -> None:
    """Coordinate descent on the quadratic model, into `step` and the `change` that it makes to the logits."""
    for slot in range(len(step)):
        step[slot] = 0.0
    gained = 0.0
    for _ in range(_MOST_SWEEPS):
        gain = 0.0
        for slot in range(len(step)):
            column, slope, curve = _row(columns, slot), 0.0, 1e-12
            for group in column:
                slope += slopes[group]
                curve += curves[group]
            aim = weights[slot] + step[slot] - slope / curve
            aim = math.copysign(max(abs(aim) - 1 / curve, 0.0), aim)
            move = min(max(aim - weights[slot], -_LONGEST_STEP), _LONGEST_STEP) - step[slot]
            if move != 0:
                step[slot] += move
                gain += curve * move * move / 2
                for group in column:
                    slopes[group] += move * curves[group]
        gained += gain
        if gain <= max(enough, gained / 50):
            break
    for slot, move in enumerate(step):
        if move != 0:
            for group in _row(columns, slot):
                change[group] += move


@kernel
def _gradients_in_part(
    design: Design,
    groups: Groups,
    chances: np.ndarray,
    samples: np.ndarray,
    shares: np.ndarray,
    residuals: np.ndarray,
    gradients: np.ndarray,
) -> float:
    """Sum the gradients over the positives and the likelier samples. Returns the highest chance left out."""
    expected = total = ceiling = 0.0
    for group, chance in enumerate(chances):
        expected, total = expected + chance * groups.totals[group], total + groups.totals[group]
    for feature in range(len(gradients)):
        gradients[feature] = 0.0
    cut = 1.01 * expected / total
    for sample, group in enumerate(groups.of_sample):
        residual = residuals[sample] = chances[group] * design.totals[sample]
        if chances[group] > cut:
            for feature in _row(design.rows, sample):
                gradients[feature] += residual
        else:
            ceiling = max(ceiling, chances[group])
    for index, sample in enumerate(samples):
        positive = shares[index] * design.totals[sample]
        residuals[sample] -= positive
        for feature in _row(design.rows, sample):
            gradients[feature] -= positive
    return ceiling


@kernel
def _promises(
    design: Design, working: np.ndarray, residuals: np.ndarray, ceiling: float, gains: np.ndarray
) -> float:
    """Turn the partial gradients in `gains` into about what a weight for each feature would gain."""
    total = 0.0
    for feature in working[1:]:
        gains[feature] = np.nan  # fails both comparisons below
    for feature, least in enumerate(gains):
        gains[feature] = 0.0
        if least < -1 or least + ceiling * design.column_totals[feature] > 1:
            slope, curve = 0.0, 0.0
            for sample in _row(design.columns, feature):
                slope += residuals[sample]
                curve += abs(residuals[sample])
            if abs(slope) > 1:
                gains[feature] = (abs(slope) - 1) ** 2 / curve
                total += gains[feature]
    return total


@allocating
def _renew(working: np.ndarray, weights: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drop the features whose weight is zero, and take in the most promising ones."""
    hopeful = np.nonzero(gains)[0]
    wanted = min(len(hopeful), max(_FEWEST_NEWCOMERS, 2 * len(working)))
    bar, count = 0.0, 0
    for feature in hopeful:
        bar = max(bar, gains[feature])
    while count < wanted:
        bar, count = bar / 1.5, 0
        for feature in hopeful:
            count += gains[feature] > bar
    features, values = np.empty(len(working) + count, np.int32), np.zeros(len(working) + count)
    end = 0
    for slot, weight in enumerate(weights):
        if slot == 0 or weight != 0:
            features[end], values[end] = working[slot], weight
            end += 1
    for feature in hopeful:
        if gains[feature] > bar:
            features[end] = feature
            end += 1
    return features[:end], values[:end]
