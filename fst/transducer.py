"""Steps 3 and 4: an n-gram model over tuples, each split into the word it reads and the words it writes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from restyle_text.arrays import MARKERS, UNK, Ragged, offsets_of
from restyle_text.ngram.kneser_ney import estimate
from restyle_text.ngram.model import NgramModel

Tuple = tuple[int, tuple[int, ...]]
"""A source word and a target phrase, as ids."""


class Transducer(NamedTuple):
    """T. Tuples are sorted by source word and then falling count; the first three are the markers."""

    model: NgramModel
    first_tuple: np.ndarray
    """Source word f is read by the tuples from `first_tuple[f]` to `first_tuple[f + 1]`."""
    phrases: Ragged
    guesses: np.ndarray
    """Each tuple's cost with no context."""
    lexical_costs: np.ndarray

    @property
    def words(self) -> np.ndarray:
        """The source word of each tuple."""
        return np.repeat(np.arange(len(self.first_tuple) - 1), np.diff(self.first_tuple))


def build(
    bilanguage: Iterable[Sequence[Tuple]], weights: np.ndarray, source_size: int, order: int
) -> tuple[Transducer, Ragged]:
    """T for sentences of tuples, each with a weight, and those sentences as ids. Lexical costs are zero."""
    numbers: dict[Tuple, int] = {(marker, ()): marker for marker in range(len(MARKERS))}
    text = Ragged.of([numbers.setdefault(pair, len(numbers)) for pair in row] for row in bilanguage)
    counts = np.bincount(text.values, weights[text.owners], len(numbers))
    words, phrases = zip(*numbers, strict=True)
    ranked = np.lexsort((-counts, words))
    renumbered = np.argsort(ranked).astype(np.int32)
    counts[: UNK + 1] = counts[UNK + 1 :].min()
    text = Ragged(renumbered[text.values], text.offsets)
    transducer = Transducer(
        estimate(text, len(ranked), order, weights),
        offsets_of(np.bincount(words, minlength=source_size)),
        Ragged.of(phrases[number] for number in ranked),
        -np.log(counts[ranked] / counts.sum()).astype(np.float32),
        np.zeros(len(ranked), np.float32),
    )
    return transducer, text
