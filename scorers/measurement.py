"""A score as per-sentence statistics and a function of their sum, which is all that resampling needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 1000


@dataclass(frozen=True)
class Measurement:
    statistics: np.ndarray  # [sentences, k]
    from_sums: Callable[[np.ndarray], float]
    signature: str
    from_line: Callable[[np.ndarray], float] | None = None  # where one line is scored otherwise than many
    scale: float = 100  # of a percentage; 1 for a score that is none

    @property
    def value(self) -> float:
        return float(self.from_sums(self.statistics.sum(0)))

    def per_line(self) -> list[float]:
        """A percentage comes as a share, from 0 to 1."""
        return [float((self.from_line or self.from_sums)(row)) / self.scale for row in self.statistics]

    def resampled(self) -> np.ndarray:
        """The score on bootstrap samples, which are the same for any measurement of as many sentences."""
        rng, count = np.random.default_rng(0), len(self.statistics)
        weights = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
        return np.array([self.from_sums(times @ self.statistics) for times in weights])

    def interval(self) -> tuple[float, float]:
        """The 95% percentile bootstrap interval."""
        low, high = np.percentile(self.resampled(), [2.5, 97.5])
        return float(low), float(high)


def ratio(parts: ArrayLike, wholes: ArrayLike, signature: str, scale: float = 100) -> Measurement:
    """The sum of `parts` over the sum of `wholes`."""
    statistics = np.stack(np.broadcast_arrays(parts, wholes), axis=1).astype(float)
    return Measurement(statistics, lambda sums: scale * sums[0] / max(1, sums[1]), signature, scale=scale)


def geometric_mean(first: Measurement, second: Measurement, signature: str) -> Measurement:
    width = first.statistics.shape[1]
    return Measurement(
        np.hstack([first.statistics, second.statistics]),
        lambda sums: (first.from_sums(sums[:width]) * second.from_sums(sums[width:])) ** 0.5,
        signature,
    )


def paired_p_value(first: Measurement, second: Measurement) -> float:
    """Two-sided paired bootstrap: how often a sample's difference strays by the real one's size."""
    difference = first.value - second.value
    strays = np.abs(first.resampled() - second.resampled() - difference) >= abs(difference)
    return float((strays.sum() + 1) / (RESAMPLES + 1))


def per_line(measured: Mapping[str, Measurement]) -> list[dict[str, float]]:
    rows = zip(*(measurement.per_line() for measurement in measured.values()), strict=True)
    return [dict(zip(measured, row, strict=True)) for row in rows]


def flat_scores(measured: Mapping[str, Measurement], intervals: bool = False) -> dict[str, Any]:
    """Under the keys of `restyle score --json` and `metrics.json`."""
    scores: dict[str, Any] = {}
    for name, measurement in measured.items():
        scores |= {name: measurement.value, f"{name}_signature": measurement.signature}
        if intervals:
            scores[f"{name}_low"], scores[f"{name}_high"] = measurement.interval()
    return scores
