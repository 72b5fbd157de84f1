"""How oddly a sentence's tokens follow one another, by an n-gram model of each style's real text.

A generator that learnt from made-up pairs knows what to change better than how to join the result up.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from restyle_text.arrays import MARKERS, Ragged
from restyle_text.ngram.kneser_ney import estimate
from restyle_text.ngram.model import NgramModel, sentence_costs

_ORDER = 4
_MOST_TOKENS = 1_200_000  # a style
_EXCUSED = 0.5  # of each token's cost on its own; or else a rare word would be a fault (Pauls and Klein 2012)


@dataclass
class Fluency:
    models: Sequence[NgramModel]  # of each style, and then of single tokens in either

    @classmethod
    def learn(cls, sides: Sequence[Sequence[Sequence[int]]], vocabulary: int) -> "Fluency":
        first, second = (_tokens(side[:: 1 + sum(map(len, side)) // _MOST_TOKENS]) for side in sides)
        texts = (first, _ORDER), (second, _ORDER), (first.followed_by(second), 1)
        return cls([estimate(text, len(MARKERS) + vocabulary, order) for text, order in texts])

    def oddness(self, sentence: Sequence[int], style: int) -> float:
        """In nats."""
        tokens = _tokens([sentence])
        in_context, alone = (sentence_costs(self.models[index], tokens).item() for index in (style, -1))
        return float(in_context - _EXCUSED * alone)


def _tokens(sentences: Sequence[Sequence[int]]) -> Ragged:
    """Without the end token, for which the n-gram models have a marker of their own."""
    values, offsets = Ragged.of(sentence[:-1] for sentence in sentences)
    return Ragged(values + len(MARKERS), offsets)
