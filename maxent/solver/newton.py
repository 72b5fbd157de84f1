"""Solving for the weights of a working set: proximal Newton steps over its groups."""

import math

import numpy as np

from maxent.solver.groups import Groups, row
from restyle_text.arrays import Ragged, allocating, kernel

_MOST_STEPS, _MOST_SWEEPS, _MOST_HALVINGS = 50, 200, 30
_LONGEST_STEP = 4.0  # Newton's step on a rare feature overshoots by thousands


@allocating
def newton(groups: Groups, weights: np.ndarray, precision: float) -> tuple[np.ndarray, float]:
    """Proximal Newton steps on `weights`. Gives each group's probability, and the objective."""
    count = len(groups.totals)
    logits, chances, change = np.zeros(count), np.empty(count), np.zeros(count)
    slopes, curves, step = np.empty(count), np.empty(count), np.zeros(len(weights))
    for slot, weight in enumerate(weights):
        for group in row(groups.columns, slot):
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
            column, slope, curve = row(columns, slot), 0.0, 1e-12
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
            for group in row(columns, slot):
                change[group] += move
