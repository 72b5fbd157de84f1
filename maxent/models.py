"""The models that the log-linear search weighs, and the candidates that it scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fst.decode import Candidates
from fst.transducer import Transducer
from maxent.bag import BagModel
from maxent.config import LogLinear
from maxent.neural.joint import JointModel
from maxent.ordering import OrderModel
from maxent.sequential import SequentialModel
from maxent.word_classes import WordClasses
from restyle_text.arrays import UNK, Ragged
from restyle_text.ngram.model import NgramModel

Features = dict[str, np.ndarray]
"""Values for each candidate or option, by the name of their weight in `LogLinear`."""


@dataclass
class Models:
    classes: WordClasses
    class_lm: NgramModel
    bag: BagModel | None = None
    tuples: Transducer | None = None
    sequential: SequentialModel | None = None
    order: OrderModel | None = None
    joint: JointModel | None = None

    def known(self, words: np.ndarray) -> np.ndarray:
        """Target ids, with UNK for the words that pass through from outside the vocabulary."""
        return np.where(words < len(self.classes.target), words, UNK)


class Scored(NamedTuple):
    """Word sequences with their features, sorted by the input that they belong to."""

    owner: np.ndarray
    words: Ragged
    features: Features

    def weighed(self, weights: LogLinear) -> Candidates:
        return Candidates(self.owner, weigh(self.features, weights), self.words)

    def select(self, rows: np.ndarray) -> "Scored":
        features = {name: values[rows] for name, values in self.features.items()}
        return Scored(self.owner[rows], self.words.select(rows), features)


def weigh(features: Features, weights: LogLinear) -> np.ndarray:
    return np.sum([getattr(weights, name) * values for name, values in features.items()], axis=0)


def totals(features: Features, rows: Ragged) -> Features:
    """The features of paths, from those of the options that `rows` lists."""
    return {name: rows.sums(values[rows.values]) for name, values in features.items()}
