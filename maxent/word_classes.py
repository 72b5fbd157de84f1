"""Word classes by the exchange algorithm: words that stand in like places."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from restyle_text.arrays import EOS, MARKERS, UNK, Ragged, inlined, kernel
from restyle_text.ngram.bags import windows

_PASSES = 8


class WordClasses(NamedTuple):
    """The class of each word of each language."""

    source: np.ndarray
    target: np.ndarray


def cluster(sentences: Ragged, size: int, count: int) -> np.ndarray:
    """A class for each id below `size`. The markers are their own classes, and an unseen word has UNK's."""
    before, word, after = windows(sentences, 1).T
    last = after == EOS
    pairs = np.concatenate((before, word[last])), np.concatenate((word, after[last]))
    bigrams = csr_array((np.ones(len(pairs[0])), pairs), (size, size))
    bigrams.setdiag(0)  # a word that follows itself would move both ends of a bigram at once
    counts = np.bincount(word[word > UNK])
    ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    classes = np.minimum(range(size), UNK)
    classes[ranked] = len(MARKERS) + np.arange(len(ranked)) % count
    members = csr_array((np.ones(size), (np.arange(size), classes)), (size, len(MARKERS) + count))
    joint = np.ascontiguousarray((members.T @ bigrams @ members).toarray())
    sides = tuple(
        (side.indptr.astype(int), side.indices.astype(int), side.data)
        for side in (bigrams, bigrams.T.tocsr())
    )
    margins = np.stack((joint.sum(1), joint.sum(0)))
    for _ in range(_PASSES):
        _exchange(ranked, classes, sides, joint, margins, np.zeros_like(margins), np.zeros(len(joint)))
    return classes.astype(np.int32)


@kernel
def _exchange(
    words: np.ndarray,
    classes: np.ndarray,
    sides: tuple[tuple[np.ndarray, np.ndarray, np.ndarray], ...],
    joint: np.ndarray,
    margins: np.ndarray,
    near: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Move each word to the class that makes the class bigrams likeliest."""
    for word in words:
        for side, (offsets, neighbours, counts) in enumerate(sides):
            for other in range(len(joint)):
                near[side, other] = 0.0
            for index in range(offsets[word], offsets[word + 1]):
                near[side, classes[neighbours[index]]] += counts[index]
        _add(joint, margins, near, classes[word], -1.0)
        _gains(joint, margins, near, gains)
        for other in range(len(MARKERS), len(joint)):
            if gains[other] > gains[classes[word]]:
                classes[word] = other
        _add(joint, margins, near, classes[word], 1.0)


@kernel
def _add(joint: np.ndarray, margins: np.ndarray, near: np.ndarray, own: int, sign: float) -> None:
    for other in range(len(joint)):
        joint[own, other] += sign * near[0, other]
        joint[other, own] += sign * near[1, other]
        margins[0, own] += sign * near[0, other]
        margins[1, own] += sign * near[1, other]


@kernel
def _gains(joint: np.ndarray, margins: np.ndarray, near: np.ndarray, gains: np.ndarray) -> None:
    followers = leaders = 0.0
    for other in range(len(joint)):
        followers, leaders = followers + near[0, other], leaders + near[1, other]
    for own in range(len(joint)):
        gains[own] = -_growth(margins[0, own], followers) - _growth(margins[1, own], leaders)
    for other in range(len(joint)):
        if near[0, other] or near[1, other]:
            for own in range(len(joint)):
                gains[own] += _growth(joint[own, other], near[0, other])
                gains[own] += _growth(joint[other, own] + (own == other) * near[0, other], near[1, other])


@inlined
def _growth(count: float, more: float) -> float:
    """Of n log n."""
    return (count + more) * math.log(count + more) - count * math.log(max(count, 1.0)) if more else 0.0
