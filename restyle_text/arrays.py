"""What the models and kernels share: a few data structures, compilation and threads."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numba
import numpy as np

BOS, EOS, UNK = 0, 1, 2
"""Ids that no string maps to, so that a text may contain `<s>` or `<unk>` like any other word."""
MARKERS = ("<s>", "</s>", "<unk>")
NONE = -1

THREADS: int = vars(numba.config)["NUMBA_NUM_THREADS"]
"""The cores that this process may use, unless that environment variable says otherwise."""


def compiled(**settings: Any) -> Callable[[Any], Any]:
    """numba's decorator, for a function that frees the interpreter lock and is compiled once a machine."""

    def decorate(function: Any) -> Any:
        dispatcher = numba.njit(nogil=True, **settings)(function)
        with suppress(RuntimeError):  # with no folder to write in, each process compiles it again
            dispatcher.enable_caching()
        return dispatcher

    return decorate


# Kernels that allocate nothing run without reference counts, which would cost more than the work itself.
kernel = compiled(_nrt=False)
inlined = compiled(_nrt=False, forceinline=True)
allocating = compiled()

Task = TypeVar("Task")
Result = TypeVar("Result")


def in_parallel(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int = THREADS
) -> list[Result]:
    """`map`, on threads. Kernels release the interpreter lock."""
    if threads == 1:
        return list(map(work, tasks))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, tasks))


class Ragged(NamedTuple):
    """Rows of any length: row i is `values[offsets[i]:offsets[i + 1]]`."""

    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, rows: Iterable[Iterable[int]]) -> "Ragged":
        values, offsets = array("i"), array("q", [0])
        for row in rows:
            values.extend(row)
            offsets.append(len(values))
        return cls(np.array(values, np.int32), np.array(offsets, np.int64))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def owners(self) -> np.ndarray:
        """The row of each value."""
        return np.repeat(np.arange(len(self.offsets) - 1), self.lengths)

    @property
    def places(self) -> np.ndarray:
        """How far along its row each value stands, from 0 to 1."""
        return (ranges(0 * self.lengths, self.lengths) + 0.5) / np.repeat(self.lengths, self.lengths)

    @property
    def repeats(self) -> np.ndarray:
        """How often each value has come before in its row."""
        keys = self.owners << 32 | self.values
        order = np.argsort(keys, kind="stable")
        repeats = np.empty(len(keys), np.int64)
        repeats[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
        return repeats

    def sums(self, amounts: np.ndarray) -> np.ndarray:
        """Each row's total, given an amount for each value."""
        return np.bincount(self.owners, amounts, len(self.lengths))

    def rows(self) -> Iterator[list[Any]]:
        return (self.values[start:end].tolist() for start, end in pairwise(self.offsets.tolist()))

    def closed(self) -> "Ragged":
        """With EOS after each row."""
        return Ragged(np.insert(self.values, self.offsets[1:], EOS), offsets_of(self.lengths + 1))

    def followed_by(self, other: "Ragged") -> "Ragged":
        lengths = np.concatenate((self.lengths, other.lengths))
        return Ragged(np.concatenate((self.values, other.values)), offsets_of(lengths))

    def select(self, rows: np.ndarray) -> "Ragged":
        lengths = self.lengths[rows]
        return Ragged(self.values[ranges(self.offsets[rows], lengths)], offsets_of(lengths))


def offsets_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.concatenate(([0], np.cumsum(lengths))).astype(np.int64)


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`arange(start, start + length)` for each pair, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def leaders(order: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The first `count` indices of each group, from an `order` that sorts `groups`."""
    ranked = groups[order]
    return order[np.arange(len(order)) - np.searchsorted(ranked, ranked) < count]


class Vocabulary:
    """Words and their ids, which start after the markers."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.ids = {word: index for index, word in enumerate(dict.fromkeys(words), len(MARKERS))}
        self.words = [*MARKERS, *self.ids]

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, tokens: Iterable[str]) -> list[int]:
        return [self.ids.get(token, UNK) for token in tokens]
