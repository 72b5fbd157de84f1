"""The slides' four training steps, in order."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

import numpy as np

from fst import bilanguage, transducer
from fst.config import ModelConfig
from fst.lexicon import Lexicon
from fst.surface.languages import Languages
from fst.system import System
from restyle_text.arrays import MARKERS, Ragged
from restyle_text.ngram.kneser_ney import estimate
from restyle_text.ngram.model import NgramModel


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
    transducers = {side: train_transducer(bitext, languages, config.order, side)[0] for side in sides}
    return System(
        languages, lm or language_model(bitext, len(languages.target_words), config.lm_order), transducers
    )


def language_model(bitext: Bitext, size: int, order: int, classes: np.ndarray | None = None) -> NgramModel:
    """Over the target words, or over their classes."""
    weights = np.concatenate((bitext.weights, np.ones(len(bitext.monolingual.lengths))))
    words, offsets = bitext.targets.followed_by(bitext.monolingual)
    return estimate(Ragged(words if classes is None else classes[words], offsets), size, order, weights)


def train_transducer(
    bitext: Bitext, languages: Languages, order: int, permutes_source: bool
) -> tuple[transducer.Transducer, Ragged]:
    """Each alignment gives a bilanguage, and they share each sentence's weight (Bangalore et al. 2007)."""
    tuples = bilanguage.in_target_order if permutes_source else bilanguage.in_source_order
    sentences = chain.from_iterable(
        map(tuples, bitext.sources.rows(), bitext.targets.rows(), alignment.rows())
        for alignment in bitext.alignments
    )
    shape = len(languages.source_words), len(languages.target_words)
    weights = np.tile(bitext.weights, len(bitext.alignments)) / len(bitext.alignments)
    built, text = transducer.build(sentences, weights, shape[0], order)
    lexicon = Lexicon.of(bitext.sources, bitext.targets, bitext.alignments, bitext.weights, shape)
    built.lexical_costs[len(MARKERS) :] = lexicon.costs(built.words, built.phrases)[len(MARKERS) :]
    return built, text
