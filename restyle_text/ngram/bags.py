"""BOgram(F, i, j): bags of n-grams, as 64-bit keys."""

import numpy as np

from restyle_text.arrays import BOS, EOS, Ragged

_ODD = np.int64(0x2545F4914F6CDD1D)


def key(*parts: np.ndarray | int) -> np.ndarray:
    """A hash of the parts, element by element. In 64 bits, collisions are too rare to matter."""
    mixed = np.zeros(1, np.int64)
    for part in parts:
        mixed = (mixed + part + 1) * _ODD
        mixed ^= mixed >> 29
    return mixed


def windows(sentences: Ragged, reach: int, positions: np.ndarray | None = None) -> np.ndarray:
    """[positions, 2 * reach + 1]: the tokens around each position, with markers beyond the sentence."""
    positions = np.arange(len(sentences.values)) if positions is None else positions
    owners = np.searchsorted(sentences.offsets, positions, "right")[:, None] - 1
    around = positions[:, None] + np.arange(-reach, reach + 1)
    tokens = sentences.values.take(around, mode="clip")
    tokens[around < sentences.offsets[owners]] = BOS
    tokens[around >= sentences.offsets[owners + 1]] = EOS
    return tokens


def ngrams(tokens: np.ndarray, order: int) -> np.ndarray:
    """The key of each run of `order` columns."""
    width = tokens.shape[1] - order + 1
    return key(order, *(tokens[:, start : start + width] for start in range(order)))


def placed(keys: np.ndarray, kind: int) -> np.ndarray:
    """Keys that also say which column they stand in."""
    return key(keys, np.arange(keys.shape[1]), kind)


def table(*columns: np.ndarray) -> Ragged:
    """Samples with equally many features."""
    keys = np.hstack(columns)
    return Ragged(keys.ravel(), np.arange(len(keys) + 1) * keys.shape[1])


def sentence_ngrams(sentences: Ragged, order: int) -> Ragged:
    """Every n-gram of each sentence up to `order`, those with its start or its end included."""
    closed = sentences.closed()
    history = windows(closed, order - 1)[:, :order]
    # The end alone is in every sentence, so it would only repeat the bias. The length takes its place.
    keys = np.hstack([ngrams(history[:, -n:], n) for n in range(1, order + 1)])
    keys[closed.offsets[1:] - 1, 0] = key(-2, sentences.lengths // 3)
    return Ragged(keys.ravel(), closed.offsets * order)
