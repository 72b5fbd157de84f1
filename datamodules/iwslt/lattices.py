"""What a speech recogniser offers for one utterance: a lattice, of which a list of sentences is a case."""

from collections.abc import Sequence
from typing import NamedTuple


class Arc(NamedTuple):
    start: int
    end: int
    word: str  # any text, or none
    cost: float  # a negative log-probability


class Lattice(NamedTuple):
    """Acyclic, and every arc lies on a path from the one first node to the one last node."""

    id: str
    arcs: list[Arc]


def from_ranking(name: str, sentences: Sequence[str]) -> Lattice:
    """An n-best list has no scores, so each step down the list costs 1."""
    return Lattice(name, [Arc(0, 1, sentence, float(rank)) for rank, sentence in enumerate(sentences)])
