"""What the search is asked, and what it answers.

A problem is a row of positions and the options that cover them. A sentence has an option for each tuple
that matches; a lattice is the same with its nodes as positions; a bag of words to be ordered has one
option a word.
"""

from typing import NamedTuple

import numpy as np

from fst.permutations import LOCAL
from restyle_text.arrays import Ragged, offsets_of, ranges

OPTION = np.dtype(
    [
        ("start", np.int32),
        ("end", np.int32),
        ("tuple", np.int32),  # the token that the tuple model reads, or NONE
        ("first_word", np.int32),  # the output, as a range of `Problems.words`
        ("last_word", np.int32),
        ("cost", np.float32),  # everything that does not depend on context
        ("guess", np.float32),  # what the n-gram models are likely to add; it only guides pruning
    ]
)


class Preferences(NamedTuple):
    """A model of word order, for problems with one option a position.

    `scores[rows[a] + columns[b]]` says how well option b does just after option a, and how well a does
    anywhere before b. With a = b, the first is how well it opens the sentence.
    """

    rows: np.ndarray = np.empty(0, np.int64)
    columns: np.ndarray = np.empty(0, np.int64)
    scores: np.ndarray = np.empty((0, 2), np.float32)


class Problems(NamedTuple):
    """Problem i has `lengths[i]` positions and `options[offsets[i]:offsets[i + 1]]`, sorted by span."""

    lengths: np.ndarray
    offsets: np.ndarray
    options: np.ndarray
    words: np.ndarray
    preferences: Preferences = Preferences()


class Settings(NamedTuple):
    """A weight of zero takes that model out of the search. The defaults are monotone and prune nothing."""

    tuple_weight: float = 0.0
    word_weight: float = 0.0
    constraint: int = LOCAL
    window: int = 1
    jump_cost: float = 0.0
    """Paid for each position between the end of one option and the start of the next."""
    beam: int = 0
    """How many hypotheses go on for each number of covered positions; 0 is all."""
    threshold: float = np.inf
    """How far behind the best of them a hypothesis may be."""
    nbest: int = 1
    order_weight: float = 0.0
    """The weight of `Problems.preferences`."""
    deletes: bool = False
    """Any position may be left out for free. A word's cost is then what it costs to keep it."""


class Paths(NamedTuple):
    """Paths with different outputs, sorted by problem and then cost."""

    problem: np.ndarray
    cost: np.ndarray
    options: Ragged

    def words(self, problems: Problems) -> Ragged:
        taken = problems.options.take(self.options.values)
        counts = taken["last_word"] - taken["first_word"]
        values = problems.words[ranges(taken["first_word"], counts)]
        return Ragged(values, offsets_of(counts)[self.options.offsets])


def bags(sentences: Ragged) -> Problems:
    """The problems of putting each sentence's words in order."""
    options = np.zeros(len(sentences.values), OPTION)
    options["start"] = ranges(np.zeros_like(sentences.lengths), sentences.lengths)
    options["end"] = options["start"] + 1
    options["first_word"] = np.arange(len(options))
    options["last_word"] = options["first_word"] + 1
    return Problems(sentences.lengths, sentences.offsets, options, sentences.values)
