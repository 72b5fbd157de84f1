"""One-vs-other MaxEnt classifiers: training them all, and asking only those that matter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csc_array, csr_array

from maxent.solver.groups import Design
from maxent.solver.l1 import solve
from restyle_text.arrays import THREADS, Ragged, in_parallel

TOLERANCE = 3e-3


class Classifiers(NamedTuple):
    """The non-zero weights, filed by feature: a sample costs only the weights of the features that it has."""

    keys: np.ndarray
    """The features that have a weight, sorted."""
    offsets: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    biases: np.ndarray

    @classmethod
    def of(
        cls, keys: np.ndarray, classes: np.ndarray, weights: np.ndarray, biases: np.ndarray
    ) -> "Classifiers":
        """From a key, a class and a value for each weight."""
        known, rows = np.unique(keys, return_inverse=True)
        table = csr_array((weights, (rows, classes)), (len(known), len(biases)), np.float32)
        return cls(known, table.indptr, table.indices, table.data, biases.astype(np.float32))

    @classmethod
    def joined(cls, parts: Sequence["Classifiers"]) -> "Classifiers":
        """One set, with each part's classes numbered on from the last part's."""
        firsts = np.cumsum([0, *(len(part.biases) for part in parts)])
        columns = [
            (np.repeat(part.keys, np.diff(part.offsets)), part.classes + first, part.weights, part.biases)
            for part, first in zip(parts, firsts, strict=False)
        ]
        return cls.of(*map(np.concatenate, zip(*columns, strict=True)))

    @classmethod
    def constant(cls, biases: np.ndarray) -> "Classifiers":
        return cls(np.empty(0, np.int64), np.zeros(1, int), np.empty(0, int), np.empty(0), biases)

    def logits(self, samples: Ragged, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """The log-odds of `classes[k]` for sample `rows[k]`."""
        if not len(rows):
            return np.empty(0)
        evidence = self._evidence(samples).tocsc()  # which sorts it, for binary search, in linear time
        return evidence[rows, classes] + self.biases[classes].astype(float)

    def above(self, samples: Ragged, least: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sample, class and log-odds of every answer whose log-odds exceed `least`."""
        found, usual = self._evidence(samples).tocoo(), np.flatnonzero(self.biases > least)
        # Any other class needs evidence to get there, so those that no feature speaks for are never seen.
        count = len(samples.lengths)
        rows = np.concatenate((found.row, np.repeat(np.arange(count), len(usual))))
        classes = np.concatenate((found.col, np.tile(usual, count)))
        values = np.concatenate((found.data, np.zeros(count * len(usual))))
        near = (values + self.biases[classes] > least) | (self.biases[classes] > least)
        answers = coo_array((values[near], (rows[near], classes[near])), found.shape)
        answers.sum_duplicates()
        logits = answers.data + self.biases[answers.col]
        return answers.row[logits > least], answers.col[logits > least], logits[logits > least]

    def _evidence(self, samples: Ragged) -> csr_array:
        columns = np.searchsorted(self.keys, samples.values)
        known = columns < len(self.keys)
        known[known] = self.keys[columns[known]] == samples.values[known]
        shape = len(samples.lengths), len(self.keys)
        table = csr_array((self.weights, self.classes, self.offsets), (len(self.keys), len(self.biases)))
        return _presence(samples.owners[known], columns[known], shape) @ table


def _presence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape)


def feature_matrix(samples: Ragged, least_count: int = 1) -> tuple[np.ndarray, csr_array]:
    """The keys that at least `least_count` samples have, and which samples have them."""
    keys, columns = np.unique(samples.values, return_inverse=True)
    matrix = _presence(samples.owners, columns, (len(samples.lengths), len(keys)))
    kept = np.flatnonzero(np.bincount(matrix.indices, minlength=len(keys)) >= least_count)
    return keys[kept], matrix[:, kept]


def fit(
    samples: Ragged,
    labels: csc_array,
    c: float,
    weights: np.ndarray | None = None,
    least_count: int = 1,
    tolerance: float = TOLERANCE,
    threads: int = THREADS,
) -> Classifiers:
    """A classifier for each column of `labels`, which holds the share of each sample that is of that class.

    A sample is a row of 64-bit feature keys. `c` weighs the log loss against the L1 norm, as in liblinear.
    """
    if not len(samples.lengths):
        return Classifiers.constant(np.full(labels.shape[1], -np.inf))
    keys, matrix = feature_matrix(samples, least_count)
    totals = c * (np.ones(matrix.shape[0]) if weights is None else weights.astype(float))
    # Unsigned indices spare the kernels a test for negative ones.
    rows, columns = (
        Ragged(side.indices.astype(np.uint32), side.indptr.astype(np.int64))
        for side in (matrix, matrix.tocsc())
    )
    design = Design(rows, columns, totals, totals @ matrix)
    members, shares = labels.indices.astype(np.uint32), labels.data.astype(float)

    def train(label: int) -> tuple[np.ndarray, np.ndarray]:
        own = slice(*labels.indptr[label : label + 2])
        return solve(design, members[own], shares[own], tolerance)

    solved = in_parallel(train, range(labels.shape[1]), threads)
    features, values = map(np.concatenate, zip(*solved, strict=True))
    classes = np.repeat(np.arange(len(solved)), [len(working) for working, _ in solved])
    kept = (features >= 0) & (values != 0)
    return Classifiers.of(keys[features[kept]], classes[kept], values[kept], values[features < 0])
