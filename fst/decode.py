"""The slides' decoding formulas, as one or two passes of the search.

none    E = best(F o T o W)
source  E = best(perm(F) o T o W)
target  E = best(perm(n-best(F o T o W)) o LM)
both    E = best(perm(n-best(perm(F) o T o W)) o LM)
"""

from typing import NamedTuple

import numpy as np

from fst.config import Constraint, Decoding
from fst.permutations import CONSTRAINTS
from fst.search.beam import search
from fst.search.compose import Source, compose
from fst.search.queries import Problems, Settings, bags
from fst.transducer import Transducer
from restyle_text.arrays import Ragged, leaders
from restyle_text.ngram.model import NgramModel, uniform, unigram_costs

THRESHOLD = 8.0
LATTICE_PATHS = 20
NO_MODEL = uniform()


class Candidates(NamedTuple):
    """Word sequences, sorted by the input that they belong to and then by cost."""

    owner: np.ndarray
    cost: np.ndarray
    words: Ragged

    def best(self, count: int) -> "Candidates":
        rows = self.ranked(count)
        return Candidates(self.owner[rows], self.cost[rows], self.words.select(rows))

    def then(self, later: "Candidates") -> "Candidates":
        """The results of a later pass, whose inputs were these candidates."""
        return Candidates(self.owner[later.owner], self.cost[later.owner] + later.cost, later.words)

    def followed_by(self, other: "Candidates") -> "Candidates":
        owner, cost = (np.concatenate(pair) for pair in ((self.owner, other.owner), (self.cost, other.cost)))
        return Candidates(owner, cost, self.words.followed_by(other.words))

    def ranked(self, count: int) -> np.ndarray:
        """The rows of each input's `count` cheapest different sequences."""
        order = np.lexsort((self.cost, self.owner))
        if count > 1:
            keys = zip(self.owner[order].tolist(), map(tuple, self.words.select(order).rows()), strict=True)
            first: dict[tuple[int, tuple[int, ...]], int] = {}
            order = order[[first.setdefault(key, rank) == rank for rank, key in enumerate(keys)]]
        return leaders(order, self.owner, count)

    def cheapest(self, count: int) -> np.ndarray:
        """The same, where the sequences are known to differ."""
        return leaders(np.lexsort((self.cost, self.owner)), self.owner, count)

    def within(self, margin: float, rows: np.ndarray) -> np.ndarray:
        """Of those ranked `rows`, the ones that cost at most `margin` more than their input's best."""
        owners, costs = self.owner[rows], self.cost[rows]
        return rows[costs <= costs[np.searchsorted(owners, owners)] + margin]


def decode(
    source: Source, transducer: Transducer, lm: NgramModel, decoding: Decoding, nbest: int
) -> Candidates:
    wanted = max(nbest, decoding.candidates) if decoding.permutes_target else nbest
    found = _choose_words(source, transducer, decoding, wanted)
    return reorder(found, lm, decoding, nbest) if decoding.permutes_target else found


def _choose_words(source: Source, transducer: Transducer, decoding: Decoding, nbest: int) -> Candidates:
    """n-best(perm(F) o T o W)."""
    options = source.acceptors.options.copy()
    options["cost"] *= decoding.asr_weight
    acceptors = source.acceptors._replace(options=options)
    settings = pruning(decoding.constraint, decoding.beam, nbest)._replace(tuple_weight=1.0)
    if not decoding.permutes_source:
        return _solve(
            compose(source._replace(acceptors=acceptors), transducer, decoding), transducer, settings
        )
    settings = settings._replace(window=decoding.source_window, jump_cost=decoding.source_jump)
    if not source.is_lattice:
        return _solve(compose(source, transducer, decoding), transducer, settings)
    # A coverage vector means nothing in a lattice, so its likeliest sentences are permuted one by one.
    heard = likeliest_sentences(source.acceptors, decoding.asr_weight)
    sentences = source.reading(heard.words)
    return heard.then(_solve(compose(sentences, transducer, decoding), transducer, settings)).best(nbest)


def likeliest_sentences(lattices: Problems, weight: float) -> Candidates:
    """By the recogniser's scores alone, whose costs are then scaled by `weight`."""
    paths = search(lattices, NO_MODEL, NO_MODEL, Settings(nbest=LATTICE_PATHS))
    return Candidates(paths.problem, weight * paths.cost, paths.words(lattices))


def reorder(found: Candidates, lm: NgramModel, decoding: Decoding, nbest: int) -> Candidates:
    """n-best(perm(candidates) o LM), whichever model chose the words."""
    problems = bags(found.words)
    problems.options["cost"] = decoding.length_penalty
    problems.options["guess"] = decoding.lm_weight * unigram_costs(lm, problems.words)
    settings = pruning(decoding.constraint, decoding.target_beam, nbest)._replace(
        word_weight=decoding.lm_weight, window=decoding.target_window, jump_cost=decoding.target_jump
    )
    paths = search(problems, NO_MODEL, lm, settings)
    return found.then(Candidates(paths.problem, paths.cost, paths.words(problems))).best(nbest)


def pruning(constraint: Constraint, beam: int, nbest: int, margin: float = THRESHOLD) -> Settings:
    threshold = margin if beam else np.inf
    return Settings(constraint=CONSTRAINTS[constraint], beam=beam, threshold=threshold, nbest=nbest)


def _solve(problems: Problems, transducer: Transducer, settings: Settings) -> Candidates:
    paths = search(problems, transducer.model, NO_MODEL, settings)
    return Candidates(paths.problem, paths.cost, paths.words(problems))
