"""Token-budget batches. Batch i is a function of the seed and i alone, so a resumed run sees the same."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from restyle_text.batching import batches

Ids = Sequence[int]  # a sentence, with its end token


class Example(NamedTuple):
    """A sentence as text, with its rewrites or translations if it has any."""

    source: str
    references: tuple[str, ...] = ()
    style: int = 0  # that of `source`: 0 the source style, 1 the target style


@dataclass
class Labeled:
    """Sentences, each with the style that it is in: 0 the source style, 1 the target style."""

    sentences: list[Ids]
    styles: list[int]

    def share(self, rank: int, size: int) -> "Labeled":
        """What process `rank` of `size` works on."""
        return Labeled(self.sentences[rank::size], self.styles[rank::size])


@dataclass
class Examples:
    """Inputs and their rewrites, each with the style that the rewrite is in."""

    sources: list[Ids]
    targets: list[Ids]
    styles: list[int]

    def __add__(self, other: "Examples") -> "Examples":
        return Examples(
            self.sources + other.sources, self.targets + other.targets, self.styles + other.styles
        )

    def take(self, indices: Sequence[int]) -> "Examples":
        return Examples(
            [self.sources[i] for i in indices],
            [self.targets[i] for i in indices],
            [self.styles[i] for i in indices],
        )


@dataclass
class JointBatch:
    pairs: Examples
    unlabeled: Labeled | None
    originals: Labeled | None = None  # to be rewritten in the other style, and then trained on as pairs

    @property
    def tokens(self) -> int:
        """Those of its pairs' targets, so that their loss weighs the same with unlabeled text or without."""
        return sum(map(len, self.pairs.targets or (self.unlabeled.sentences if self.unlabeled else [])))

    def share(self, rank: int, size: int) -> "JointBatch":
        """What process `rank` of `size` works on. It may have no pairs."""
        pairs = self.pairs.take(range(rank, len(self.pairs.styles), size))
        unlabeled = self.unlabeled and self.unlabeled.share(rank, size)
        return JointBatch(pairs, unlabeled if unlabeled and unlabeled.sentences else None)


class Epochs:
    """Endless shuffled passes over sentences of the given lengths, as batches of their indices."""

    def __init__(self, lengths: Sequence[float], budget: float, seed: Sequence[int]) -> None:
        self._lengths, self._budget, self._seed = lengths, budget, seed
        self._starts = [0]  # the first step of each epoch drawn so far, and of the next
        self._draw(0)

    @property
    def steps_per_epoch(self) -> int:
        return self._starts[1]

    def __getitem__(self, step: int) -> list[int]:
        while step >= self._starts[-1]:
            self._draw(len(self._starts) - 1)
        epoch = bisect_right(self._starts, step) - 1
        if epoch != self._epoch:
            self._draw(epoch)
        return self._batches[step - self._starts[epoch]]

    def _draw(self, epoch: int) -> None:
        rng = np.random.default_rng([*self._seed, epoch])
        # Only attention pads, so lengths need to be just roughly alike, and batches stay well mixed.
        rough = np.asarray(self._lengths) * rng.uniform(1, 2, len(self._lengths))
        cut = list(batches(rough.argsort().tolist(), self._lengths.__getitem__, self._budget))
        self._epoch, self._batches = epoch, [cut[index] for index in rng.permutation(len(cut))]
        if epoch == len(self._starts) - 1:
            self._starts.append(self._starts[-1] + len(cut))


class Steps:
    """A sized, stateful loader, which is what Lightning needs to resume exactly.

    Each pass yields `count` batches, going on from where the last one stopped.
    """

    def __init__(self, count: int, batch_at: Callable[[int], Any], first: int = 0) -> None:
        self._count, self.batch_at = count, batch_at
        self._next = first

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Any]:
        for _ in range(self._count):
            self._next += 1
            yield self.batch_at(self._next - 1)

    def state_dict(self) -> dict[str, int]:
        return {"next": self._next}

    def load_state_dict(self, state: dict[str, int]) -> None:
        self._next = state["next"]
