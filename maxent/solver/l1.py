"""One L1 logistic regression over binary features, in time that follows its few non-zero weights.

The objective is liblinear's, with the bias as a feature that every sample has:

    |w|_1 + sum_i (total_i * log(1 + exp(w . x_i)) - positive_i * w . x_i)

A general solver visits every sample and feature in each step. This one keeps a small working set of
features, and solves for them over *groups*: the samples that the working set cannot tell apart. A rare class
has dozens of groups where it has tens of thousands of samples. A bound then clears most other features
without reading their columns, and any that should have a weight join the working set.
"""

import numpy as np

from maxent.solver.groups import Design, Groups, merge, row
from maxent.solver.newton import newton
from restyle_text.arrays import NONE, allocating, kernel

_MOST_ROUNDS = 200
_FEWEST_NEWCOMERS = 12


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
        groups = merge(design, working, samples, shares)
        chances, objective = newton(groups, weights, precision)
        ceiling = _gradients_in_part(design, groups, chances, samples, shares, residuals, gains)
        promise = _promises(design, working, residuals, ceiling, gains) / objective
        if promise > tolerance:
            working, weights = _renew(working, weights, gains)
        elif precision <= tolerance:
            break
        # While features are still missing, there is no point in solving exactly for the others.
        precision = max(tolerance, min(promise, 0.1) / 30)
    return working, weights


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
            for feature in row(design.rows, sample):
                gradients[feature] += residual
        else:
            ceiling = max(ceiling, chances[group])
    for index, sample in enumerate(samples):
        positive = shares[index] * design.totals[sample]
        residuals[sample] -= positive
        for feature in row(design.rows, sample):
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
            for sample in row(design.columns, feature):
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
