"""Minimum risk over n-best lists. Candidates come sorted by `owners`, the sentences that they translate."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

_SHARPNESS = 4.0


def posterior(owners: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Each candidate's probability within its list."""
    firsts = first_rows(owners)
    chances = np.exp(_SHARPNESS * (np.minimum.reduceat(costs, firsts)[owners] - costs))
    return chances / np.add.reduceat(chances, firsts)[owners]


def first_rows(owners: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(owners, prepend=-1))


def centred(owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Less the mean of each one's list."""
    return values - (np.bincount(owners, values) / np.bincount(owners))[owners]


def least_risk(
    owners: np.ndarray,
    features: np.ndarray,
    counts: np.ndarray,
    now: np.ndarray,
    bounds: list[Any],
) -> np.ndarray:
    """The weights with the best BLEU of the expected counts. Few sentences keep them near `now`."""
    firsts = first_rows(owners)
    features = np.column_stack([centred(owners, column) for column in features.T])
    # A move is charged for how far it shifts the candidates' costs against each other.
    pull = np.einsum("cf,cg", features, features) / len(features) / len(firsts)

    # einsum stays off BLAS, whose sums depend on its number of threads.
    def risk(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances = posterior(owners, np.einsum("cf,f", features, weights))
        value, slope = _log_bleu(np.einsum("c,cs", chances, counts))
        gains = np.einsum("cs,s", counts, slope)
        gains -= np.add.reduceat(chances * gains, firsts)[owners]
        gradient = _SHARPNESS * np.einsum("c,cf", chances * gains, features)
        drift = weights - now
        return drift @ pull @ drift - value, 2 * pull @ drift + gradient

    return minimize(risk, now, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60}).x


def _log_bleu(sums: np.ndarray) -> tuple[float, np.ndarray]:
    """With the corner of the brevity penalty rounded, and its gradient."""
    (length, wanted), counts = sums[:2] + 0.1, sums[2:] + 0.1
    signs, shortfall = np.repeat([0.25, -0.25], 4), 100 * (wanted / length - 1)
    brevity = expit(shortfall) * np.array([wanted / length**2, -1 / length])
    value = signs @ np.log(counts) - np.logaddexp(0, shortfall) / 100
    return value, np.concatenate((brevity, signs / counts))
