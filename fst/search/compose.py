"""F o T o W, less T's states, which the search explores: an option for each tuple that reads an arc of F."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fst.config import Decoding
from fst.search.queries import OPTION, Problems, bags
from fst.transducer import Transducer
from restyle_text.arrays import NONE, UNK, Ragged, kernel, offsets_of, ranges

TUPLES_PER_WORD = 100


class Source(NamedTuple):
    """F, with two ids for each of the tokens that its options write."""

    acceptors: Problems
    reads_as: np.ndarray
    """The token's id as a source word."""
    passes_as: np.ndarray
    """Its id as a target word, for when no tuple reads it."""
    is_lattice: bool = False
    numbers: Collection[int] = ()
    """The tokens that only a tuple which writes them may read."""

    @property
    def tokens(self) -> Ragged:
        """Each sentence's tokens. This and the next two mean nothing for a lattice."""
        return Ragged(self.acceptors.words[self.acceptors.options["first_word"]], self.acceptors.offsets)

    @property
    def sentences(self) -> Ragged:
        """As source words."""
        return Ragged(self.reads_as[self.tokens.values], self.acceptors.offsets)

    @property
    def copies(self) -> Ragged:
        """As target words, were they all to pass through."""
        return Ragged(self.passes_as[self.tokens.values], self.acceptors.offsets)

    def reading(self, sentences: Ragged) -> "Source":
        """With these sentences of the same tokens in place of the acceptors."""
        return self._replace(acceptors=bags(sentences), is_lattice=False)

    def select(self, inputs: np.ndarray) -> "Source":
        every = self.acceptors
        counts = np.diff(every.offsets)[inputs]
        options = every.options[ranges(every.offsets[inputs], counts)]
        return self._replace(
            acceptors=Problems(every.lengths[inputs], offsets_of(counts), options, every.words)
        )


def compose(source: Source, transducer: Transducer, decoding: Decoding) -> Problems:
    """A word that no tuple reads goes through the unknown tuple, which writes the word itself."""
    arcs = source.acceptors.options
    spoken = arcs["first_word"] < arcs["last_word"]
    tokens = source.acceptors.words[arcs["first_word"][spoken]]
    words, copies = np.full(len(arcs), UNK), np.full(len(arcs), NONE, np.int32)
    words[spoken], copies[spoken] = source.reads_as[tokens], source.passes_as[tokens]
    words[transducer.first_tuple[words] == transducer.first_tuple[words + 1]] = UNK
    counts = transducer.first_tuple[words + 1] - transducer.first_tuple[words]
    counts = np.minimum(counts, TUPLES_PER_WORD) if decoding.beam else counts
    numbers, faithful = np.flatnonzero(spoken)[np.isin(tokens, list(source.numbers))], []
    for arc in numbers:
        phrases = transducer.phrases.select(transducer.first_tuple[words[arc]] + np.arange(counts[arc]))
        faithful.append(phrases.sums(phrases.values == copies[arc]) == 1)
        if not faithful[-1].any():
            words[arc], counts[arc], faithful[-1] = UNK, 1, np.array([True])
    offsets = offsets_of(counts)
    options = np.empty(offsets[-1], OPTION)
    weights = float(decoding.insertion_penalty), float(decoding.lexical_weight)
    _fill_options(options, offsets, arcs, words, transducer, weights)
    if len(numbers):
        kept = np.ones(len(options), bool)
        kept[ranges(offsets[numbers], counts[numbers])] = np.concatenate(faithful)
        options, offsets = options[kept], offsets_of(kept)[offsets]
    outputs = np.concatenate((transducer.phrases.values, copies))
    return Problems(source.acceptors.lengths, offsets[source.acceptors.offsets], options, outputs)


@kernel
def _fill_options(
    options: np.ndarray,
    offsets: np.ndarray,
    arcs: np.ndarray,
    words: np.ndarray,
    transducer: Transducer,
    weights: tuple[float, float],
) -> None:
    (insertion_penalty, lexical_weight), phrases = weights, transducer.phrases
    for index in range(len(arcs)):
        arc = arcs[index]
        for rank in range(offsets[index + 1] - offsets[index]):
            option, number = options[offsets[index] + rank], transducer.first_tuple[words[index]] + rank
            first, count = phrases.offsets[number], phrases.offsets[number + 1] - phrases.offsets[number]
            if number == UNK:
                first, count = len(phrases.values) + index, arc["last_word"] - arc["first_word"]
            option["start"], option["end"] = arc["start"], arc["end"]
            option["tuple"] = number if arc["last_word"] > arc["first_word"] else NONE
            option["first_word"], option["last_word"] = first, first + count
            lexical_cost = lexical_weight * transducer.lexical_costs[number]
            option["cost"] = arc["cost"] + insertion_penalty * count + lexical_cost
            option["guess"] = transducer.guesses[number]
