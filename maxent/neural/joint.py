"""P(E | F) by an LSTM encoder and decoder with attention, in NumPy, so that translating needs no torch.

It is the sequential classifiers' heir: a softmax for each target word, which sees the whole source and all
that has been written. A sentence's candidates share most of their prefixes, and each prefix is read once.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from restyle_text.arrays import BOS, NONE, Ragged, ranges

_ROWS = 512  # of the output layer at once
_EPSILON = 1e-5


class Forest(NamedTuple):
    """Sequences as nodes. Each one's parent is in the level before its own, and a root's is NONE."""

    parents: np.ndarray
    levels: list[np.ndarray]


class JointModel(NamedTuple):
    """Under the names of `maxent.neural.training.Network`. A layer's last column is its bias."""

    source_ids: np.ndarray
    """Each word's row in the embeddings. Rare words share that of their class."""
    target_ids: np.ndarray
    source: np.ndarray
    target: np.ndarray
    rightward: np.ndarray
    leftward: np.ndarray
    source_norm: np.ndarray
    history: np.ndarray
    query: np.ndarray
    top: np.ndarray
    skip: np.ndarray
    output_norm: np.ndarray
    output_bias: np.ndarray

    def costs(self, sources: Ragged, owners: np.ndarray, candidates: Ragged) -> np.ndarray:
        """-log P of each candidate and its end, given its owner among the `sources`."""
        sources, candidates = sources.closed(), candidates.closed()
        candidates = candidates._replace(values=self.target_ids[candidates.values])
        memory, scale = self._encode(sources), np.float32(self.target.shape[1] ** 0.5)
        forest, nodes, sentences, last_words = _prefixes(owners, candidates)
        gists = np.add.reduceat(memory, sources.offsets[:-1]) / sources.lengths[:, None].astype(np.float32)
        history = _lstm(self.history, self.target[last_words] * scale + gists[sentences], forest)
        queries, attended = _linear(self.query, history) / scale, np.empty_like(history)
        order = np.argsort(sentences, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(sentences[order])) + 1):
            own = memory[slice(*sources.offsets[sentences[rows[0]] :][:2])]
            scores = queries[rows] @ own.T
            attended[rows] = np.exp(scores - _log_sums(scores)[:, None]) @ own
        both = np.hstack((history, attended))
        states = _normed(self.output_norm, _lstm(self.top, both, forest) + _linear(self.skip, both))
        totals = np.concatenate(
            [
                _log_sums(states[start : start + _ROWS] @ self.target.T + self.output_bias)
                for start in range(0, len(states), _ROWS)
            ]
        )
        words = candidates.values
        logits = np.einsum("nd,nd->n", states[nodes], self.target[words]) + self.output_bias[words]
        return candidates.sums(totals[nodes] - logits)

    def _encode(self, sources: Ragged) -> np.ndarray:
        words = self.source[self.source_ids[sources.values]] * np.float32(self.source.shape[1] ** 0.5)
        halves = [
            _lstm(self.rightward, words, _chains(sources, 1)),
            _lstm(self.leftward, words, _chains(sources, -1)),
        ]
        return _normed(self.source_norm, 4 * np.hstack(halves) + words)


def _chains(rows: Ragged, step: int) -> Forest:
    """Each row, read from the left with a `step` of 1, and from the right with -1."""
    depths = ranges(0 * rows.lengths, rows.lengths)
    depths = depths if step == 1 else rows.lengths[rows.owners] - 1 - depths
    parents = np.where(depths > 0, np.arange(len(depths)) - step, NONE)
    return Forest(parents, [np.flatnonzero(depths == depth) for depth in range(rows.lengths.max())])


def _prefixes(owners: np.ndarray, rows: Ragged) -> tuple[Forest, np.ndarray, np.ndarray, np.ndarray]:
    """The different prefixes; the one before each word; and each one's owner and last word."""
    sentences, at = np.unique(owners, return_inverse=True)
    levels = [np.stack(np.broadcast_arrays(NONE, sentences, BOS))]  # parents, owners and last words
    nodes, bounds, lengths = np.empty(len(rows.values), np.int64), [0, len(sentences)], rows.lengths
    nodes[rows.offsets[:-1]] = at
    for depth in range(1, lengths.max()):
        longer = np.flatnonzero(lengths > depth)
        before = rows.offsets[longer] + depth - 1
        _, first, numbers = np.unique(nodes[before] << 32 | rows.values[before], True, True)
        levels.append(np.stack((nodes[before], owners[longer], rows.values[before]))[:, first])
        nodes[before + 1] = bounds[-1] + numbers
        bounds.append(bounds[-1] + len(first))
    parents, sentences, last_words = np.hstack(levels)
    return Forest(parents, [np.arange(*pair) for pair in pairwise(bounds)]), nodes, sentences, last_words


def _lstm(layer: np.ndarray, inputs: np.ndarray, forest: Forest) -> np.ndarray:
    """`layer` holds the weights of the state, then those of the input."""
    width = len(layer) // 4
    given, recurrent = _linear(layer[:, width:], inputs), np.ascontiguousarray(layer[:, :width].T)
    # The last row, which NONE indexes, stays zero.
    states, cells = np.zeros((2, len(inputs) + 1, width), np.float32)
    for rows in forest.levels:
        parents = forest.parents[rows]
        take, keep, new, show = np.hsplit(given[rows] + states[parents] @ recurrent, 4)
        cells[rows] = cell = _sigmoid(keep) * cells[parents] + _sigmoid(take) * np.tanh(new)
        states[rows] = _sigmoid(show) * np.tanh(cell)
    return states[:-1]


def _sigmoid(values: np.ndarray) -> np.ndarray:
    return np.tanh(values / 2) / 2 + 0.5  # several times as fast as SciPy's


def _log_sums(scores: np.ndarray) -> np.ndarray:
    """Each row's log of the sum of exponentials."""
    peaks = scores.max(1)
    return peaks + np.log(np.exp(scores - peaks[:, None]).sum(1))


def _linear(layer: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    return inputs @ layer[:, :-1].T + layer[:, -1]


def _normed(layer: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    gain, bias = layer.T
    return (inputs - inputs.mean(1, keepdims=True)) / np.sqrt(
        inputs.var(1, keepdims=True) + _EPSILON
    ) * gain + bias
