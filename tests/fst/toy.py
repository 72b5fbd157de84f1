"""Small random models, and slow, obvious answers to check the search against."""

import math
import random
from itertools import permutations

import numpy as np

from fst import transducer
from fst.search.compose import Source
from fst.search.queries import bags
from restyle_text.arrays import MARKERS, Ragged
from restyle_text.ngram.kneser_ney import estimate
from restyle_text.ngram.model import sentence_costs

FIRST = len(MARKERS)
WORDS = range(FIRST, FIRST + 4)
SIZE = WORDS.stop


def sentence(rng: random.Random, shortest=1, longest=5):
    return rng.choices(WORDS, k=rng.randint(shortest, longest))


def random_lm(rng, order=3):
    return estimate(Ragged.of(sentence(rng) for _ in range(20)), SIZE, order)


def random_transducer(rng, order=3):
    """Each word has up to three tuples, of zero to two target words."""
    phrases = {word: [tuple(sentence(rng, 0, 2)) for _ in range(3)] for word in WORDS}
    rows = [[(word, rng.choice(phrases[word])) for word in [*sentence(rng), last]] for last in [*WORDS] * 6]
    return transducer.build(rows, np.ones(len(rows)), SIZE, order)[0]


def source_of(*sentences):
    return Source(bags(Ragged.of(sentences)), np.arange(SIZE), np.arange(SIZE))


def allowed(order, window, constraint):
    """Kanthak et al.'s three constraints, read straight from their definitions."""
    covered = set()
    for position in order:
        uncovered = [i for i in range(len(order)) if i not in covered]
        if constraint == "local":
            ok = position < uncovered[0] + window
        elif constraint == "ibm":
            ok = position in uncovered[:window]
        else:
            ok = position == uncovered[0] or sum(i > uncovered[0] for i in covered) < window - 1
        if not ok:
            return False
        covered.add(position)
    return True


def orders(length, window, constraint):
    return [order for order in permutations(range(length)) if allowed(order, window, constraint)]


def distance(order):
    return sum(abs(position - before - 1) for before, position in zip((-1, *order), order, strict=False))


def order_cost(scores, order):
    """-log P(order) under `Preferences`, whose scores are given as [a, b, 2]."""
    total = 0.0
    for step, chosen in enumerate(order):
        left = list(order[step:])
        logits = {i: scores[order[step - 1] if step else i, i, 0] + scores[i, left, 1].sum() for i in left}
        total += np.logaddexp.reduce(list(logits.values())) - logits[chosen]
    return total


def cheapest(pairs):
    """From (output, cost) pairs, each output's least cost."""
    costs = {}
    for output, cost in pairs:
        costs[tuple(output)] = min(cost, costs.get(tuple(output), math.inf))
    return costs


def sentence_cost(model, tokens):
    return sentence_costs(model, Ragged.of([tokens]))[0]
