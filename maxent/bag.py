"""Bag-of-words MaxEnt: BOW(F, threshold) = {e | P(e | BOgram(F, 0, |F|)) > threshold}. It needs no alignment.

A word that a sentence holds twice is two classes: its first and its second occurrence.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import logit

from maxent.solver.classifiers import Classifiers, fit
from restyle_text.arrays import NONE, Ragged
from restyle_text.ngram.bags import sentence_ngrams

ORDER = 3
_MOST_REPEATS = 4
_MOST_CLASSES = 20_000
_SMALL_CORPUS = 5000  # pairs; beyond it, what is seen once is most of the work and next to none of the gain
_NO_CLASS = -6.0  # the log-odds of an occurrence that is too rare to have a classifier


class BagModel(NamedTuple):
    classifiers: Classifiers
    class_of: np.ndarray
    """[words, repeats]: the class of each occurrence of each word, or NONE."""
    words: np.ndarray
    places: np.ndarray
    """Where in a sentence each class stands on average, from 0 to 1."""

    def choose(
        self, sources: Ragged, threshold: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each word above the threshold: its sentence, its id, its log-odds and its usual place."""
        owners, classes, logits = self.classifiers.above(sentence_ngrams(sources, ORDER), logit(threshold))
        return owners.astype(np.int64), self.words[classes], logits, self.places[classes]

    def costs(self, sources: Ragged, owners: np.ndarray, bags: Ragged) -> np.ndarray:
        """-log P(bag | its owner's source sentence), up to a constant for each sentence."""
        return -bags.sums(self.logits(sources, owners[bags.owners], bags.values, bags.repeats))

    def logits(
        self, sources: Ragged, owners: np.ndarray, words: np.ndarray, repeats: np.ndarray
    ) -> np.ndarray:
        """The log-odds of each word, after so many repeats, in its owner's translation. They broadcast."""
        owners, classes = np.broadcast_arrays(
            owners, self.class_of[words, np.minimum(repeats, _MOST_REPEATS - 1)]
        )
        logits, known = np.full(classes.shape, _NO_CLASS), classes != NONE
        logits[known] = self.classifiers.logits(
            sentence_ngrams(sources, ORDER), owners[known], classes[known]
        )
        return logits

    def has_class(self, words: np.ndarray) -> np.ndarray:
        return self.class_of[words, 0] != NONE


def bag_labels(targets: Ragged, least_count: int) -> tuple[np.ndarray, csc_array, np.ndarray]:
    """The classes, commonest first, as word * _MOST_REPEATS + repeat; who has them; and their mean places."""
    repeats = targets.repeats
    counted = repeats < _MOST_REPEATS
    occurrences = (targets.values * _MOST_REPEATS + repeats)[counted]
    counts = np.bincount(occurrences)
    chosen = np.argsort(-counts, kind="stable")[: np.clip((counts >= least_count).sum(), 1, _MOST_CLASSES)]
    shape = len(targets.lengths), len(counts)
    labels = csc_array((np.ones(len(occurrences)), (targets.owners[counted], occurrences)), shape)
    return (
        chosen,
        labels[:, chosen],
        np.bincount(occurrences, targets.places[counted])[chosen] / counts[chosen],
    )


def train_bag(sources: Ragged, targets: Ragged, weights: np.ndarray, size: int, c: float) -> BagModel:
    least_count = 2 if len(weights) > _SMALL_CORPUS else 1
    chosen, labels, places = bag_labels(targets, least_count)
    class_of = np.full((size, _MOST_REPEATS), NONE, np.int32)
    class_of.flat[chosen] = np.arange(len(chosen))
    classifiers = fit(sentence_ngrams(sources, ORDER), labels, c, weights, least_count)
    return BagModel(classifiers, class_of, chosen // _MOST_REPEATS, places)
