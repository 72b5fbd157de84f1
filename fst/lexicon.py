"""Word-for-word translation probabilities, counted from the alignments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from restyle_text.arrays import Ragged

_FLOOR = 1e-7


class Lexicon(NamedTuple):
    links: csr_array
    """How often each source word is linked to each target word."""
    source_counts: np.ndarray
    target_counts: np.ndarray

    @classmethod
    def of(
        cls,
        sources: Ragged,
        targets: Ragged,
        alignments: Sequence[Ragged],
        weights: np.ndarray,
        shape: tuple[int, int],
    ) -> "Lexicon":
        links = csr_array(shape)
        for alignment in alignments:
            pair, (i, j) = alignment.owners, alignment.values.T
            linked = sources.values[sources.offsets[pair] + i], targets.values[targets.offsets[pair] + j]
            links += csr_array((weights[pair] / len(alignments), linked), shape)
        source_counts, target_counts = (
            np.bincount(side.values, weights[side.owners], size)
            for side, size in zip((sources, targets), shape, strict=True)
        )
        return cls(links, source_counts, target_counts)

    def costs(self, words: np.ndarray, phrases: Ragged) -> np.ndarray:
        """IBM-1 costs of tuples, phrase given word plus word given phrase. They smooth rare tuples."""
        owners, size = phrases.owners, len(words)
        linked = self.links[words[owners], phrases.values]
        lone_target = _unlinked(self.target_counts, self.links.sum(0))[phrases.values]
        lone_source = _unlinked(self.source_counts, self.links.sum(1))[words]
        forward = (lone_target + linked / (self.source_counts[words[owners]] + 0.5)) / 2
        explained = np.bincount(owners, linked / (self.target_counts[phrases.values] + 0.5), size)
        backward = (lone_source + explained) / (phrases.lengths + 1)
        return -np.bincount(owners, np.log(forward + _FLOOR), size) - np.log(backward + _FLOOR)


def _unlinked(counts: np.ndarray, linked: np.ndarray) -> np.ndarray:
    """The probability of each word, given the empty word."""
    left_over = np.maximum(counts - linked, 0)
    return left_over / max(left_over.sum(), 1)
