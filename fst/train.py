"""The slides' four training steps, in order."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

import numpy as np

from fst import bilanguage, transducer
from fst.arrays import MARKERS, Ragged
from fst.config import ModelConfig
from fst.kneser_ney import estimate
from fst.lexicon import Lexicon
from fst.ngram import NgramModel
from fst.system import Languages, System


@dataclass
class Bitext:
    """Aligned sentence pairs as ids. Step 1 has been done."""

    sources: Ragged
    targets: Ragged
    alignments: list[Ragged]
    weights: np.ndarray
    monolingual: Ragged
    """More target sentences, for the language model."""

    def select(self, pairs: np.ndarray) -> "Bitext":
        alignments = [alignment.select(pairs) for alignment in self.alignments]
        sources, targets = self.sources.select(pairs), self.targets.select(pairs)
        return Bitext(sources, targets, alignments, self.weights[pairs], self.monolingual)


def train(
    bitext: Bitext,
    languages: Languages,
    config: ModelConfig,
    sides: Collection[bool],
    lm: NgramModel | None = None,
) -> System:
    """A system with a transducer for each value of `Decoding.permutes_source` in `sides`."""
    shape = len(languages.source_words), len(languages.target_words)
    lexicon = Lexicon.of(bitext.sources, bitext.targets, bitext.alignments, bitext.weights, shape)
    transducers = {side: _transducer(bitext, lexicon, config.order, side) for side in sides}
    return System(languages, lm or _language_model(bitext, shape[1], config.lm_order), transducers)


def _language_model(bitext: Bitext, size: int, order: int) -> NgramModel:
    weights = np.concatenate((bitext.weights, np.ones(len(bitext.monolingual.lengths))))
    return estimate(bitext.targets.followed_by(bitext.monolingual), size, order, weights)


def _transducer(bitext: Bitext, lexicon: Lexicon, order: int, permutes_source: bool) -> transducer.Transducer:
    """Each alignment gives a bilanguage, and they share each sentence's weight (Bangalore et al. 2007)."""
    tuples = bilanguage.in_target_order if permutes_source else bilanguage.in_source_order
    sentences = chain.from_iterable(
        map(tuples, bitext.sources.rows(), bitext.targets.rows(), alignment.rows())
        for alignment in bitext.alignments
    )
    weights = np.tile(bitext.weights, len(bitext.alignments)) / len(bitext.alignments)
    built = transducer.build(sentences, weights, len(lexicon.source_counts), order)
    built.lexical_costs[len(MARKERS) :] = lexicon.costs(built.words, built.phrases)[len(MARKERS) :]
    return built
