"""Sequential MaxEnt: P(tuple at i | BOgram(F, i - d, i + d)), trained on the bilanguage.

A position can take only the tuples that were seen with its word. So each word is a small problem of its own,
and decoding asks only that word's classifiers.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import log_expit

from fst.search.compose import TUPLES_PER_WORD
from maxent.solver.classifiers import Classifiers, fit
from restyle_text.arrays import Ragged, in_parallel
from restyle_text.ngram.bags import key, ngrams, placed, table, windows

_CLOSE = 2
_MOST_SAMPLES = 30_000  # of one word
_RARE_WORD = 100  # occurrences; for such a word even a context seen once is evidence


class SequentialModel(NamedTuple):
    classifiers: Classifiers
    """One for each tuple."""
    reach: np.ndarray
    """One number: d."""

    def costs(
        self, sentences: Ragged, classes: np.ndarray, positions: np.ndarray, tuples: np.ndarray
    ) -> np.ndarray:
        """-log P of each tuple at its position, normalised over the tuples that are offered there."""
        samples = context(sentences, np.arange(len(sentences.values)), int(self.reach), classes)
        logs = log_expit(self.classifiers.logits(samples, positions, tuples))
        return np.log(np.bincount(positions, np.exp(logs))[positions]) - logs


def context(sentences: Ragged, positions: np.ndarray, reach: int, classes: np.ndarray) -> Ragged:
    """The n-grams within `reach`, by their side. Close ones count by place too, as words and classes."""
    words, near = windows(sentences, reach, positions), min(reach, _CLOSE)
    close = words[:, reach - near : reach + near + 1]
    columns = [placed(ngrams(close, order), order) for order in (1, 2, 3)]
    for order in (1, 2):
        sides = np.sign(2 * np.arange(2 * reach + 2 - order) + order - 1 - 2 * reach)
        columns += [
            key(ngrams(words, order), sides)[:, sides != 0],
            placed(ngrams(classes[close], order), -order),
        ]
    return table(key(np.hstack(columns), words[:, [reach]]))


def train_sequential(
    sources: Ragged,
    weights: np.ndarray,
    labels: np.ndarray,
    first_tuple: np.ndarray,
    classes: np.ndarray,
    reach: int,
    c: float,
) -> SequentialModel:
    """`labels[k]` is each source token's tuple in bilanguage k."""
    by_word, token_weights = np.argsort(sources.values, kind="stable"), weights[sources.owners]
    starts = np.searchsorted(sources.values[by_word], np.arange(len(first_tuple)))
    counts = np.diff(first_tuple)

    def train(word: int) -> Classifiers:
        positions, count = by_word[starts[word] : starts[word + 1]], counts[word]
        if count < 2:
            return Classifiers.constant(np.zeros(count))
        positions = positions[:: -(-len(positions) // _MOST_SAMPLES)]
        taken = (labels[:, positions] - first_tuple[word]).ravel()
        rows = np.tile(np.arange(len(positions)), len(labels))
        shares = csc_array((np.full(len(rows), 1 / len(labels)), (rows, taken)), (len(positions), count))
        samples, least_count = context(sources, positions, reach, classes), 1 + (len(positions) > _RARE_WORD)
        # The search never offers the rarest tuples, so they serve only as negatives.
        own = fit(samples, shares[:, :TUPLES_PER_WORD], c, token_weights[positions], least_count, threads=1)
        return own._replace(biases=np.pad(own.biases, (0, count - len(own.biases)), "minimum"))

    return SequentialModel(Classifiers.joined(in_parallel(train, range(len(counts)))), np.array(reach))
