"""What each training step sees: which kind of batch comes when, and how many steps there are."""

import math
import random
from collections.abc import Sequence

from datamodules.batches import Epochs, Examples, Ids, JointBatch, Labeled, Steps
from datamodules.tokenised import TokenisedCorpus

_MADE_UP_EPOCH = 50_000  # tokens at most; fresh made-up pairs teach more than another pass over all of them
# The stretch of training over which each kind of batch is spread, with parallel text and without. Real pairs
# have the last word, and its own rewrites wait until the generator can write the other style.
_SPANS = {
    True: {"pairs": (0.0, 1.0), "noised": (0.0, 0.6), "roughened": (0.0, 0.85), "originals": (0.35, 0.97)},
    False: {"pairs": (0.0, 0.7), "originals": (0.5, 1.0)},
}


def _pair_epochs(sources: list[Ids], targets: list[Ids], budget: float, seed: tuple[int, ...]) -> Epochs:
    return Epochs([(len(x) + len(y)) / 2 for x, y in zip(sources, targets, strict=True)], budget, seed)


def _interleave(
    sizes: dict[str, int], spans: dict[str, tuple[float, float]], steps: int | None
) -> list[tuple[str, int]]:
    """Each step's kind of batch, and its number among those. With `steps`, all kinds shrink to fit."""
    scale = steps / sum(sizes.values()) if steps else 1
    counts = {kind: int(size * scale) for kind, size in sizes.items() if kind != "pairs"}
    counts["pairs"] = steps - sum(counts.values()) if steps else sizes["pairs"]
    times = {
        (kind, index): spans[kind][0] + (spans[kind][1] - spans[kind][0]) * (index + 0.5) / count
        for kind, count in counts.items()
        for index in range(count)
    }
    return sorted(times, key=times.__getitem__)


class BothStyles:
    """Batches that share their tokens evenly between the styles that have text."""

    def __init__(self, sides: Sequence[list[Ids]], budget: int, seed: tuple[int, ...]) -> None:
        self._sides = sides
        self._epochs = {
            style: Epochs([len(ids) for ids in side], budget / sum(map(bool, sides)), (*seed, style))
            for style, side in enumerate(sides)
            if side
        }
        self.steps_per_epoch = sum(e.steps_per_epoch for e in self._epochs.values()) / len(self._epochs)

    def __getitem__(self, step: int) -> Labeled:
        chosen = [(style, index) for style, epochs in self._epochs.items() for index in epochs[step]]
        return Labeled([self._sides[style][index] for style, index in chosen], [style for style, _ in chosen])

    def plan(self, steps: int, exactly: bool = False) -> Steps:
        return Steps(steps, self.__getitem__)


class JointBatches:
    """Pairs in both directions at every step, and unlabeled sentences of both styles at some."""

    def __init__(
        self,
        corpus: TokenisedCorpus,
        *,
        batch_tokens: int,
        reverse_share: float,
        unlabeled_every: int | None,
        on_parallel: bool,
        seed: int,
    ) -> None:
        """`on_parallel` adds the pairs' own sentences to the unlabeled ones (Section 5.2)."""
        self._corpus, self._unlabeled_every = corpus, unlabeled_every
        self._shares, self._seed = (reverse_share, 1.0), seed
        # Each group is its inputs and outputs for writing either style. The groups share a batch evenly.
        groups = [(corpus.inputs, corpus.outputs)]
        groups += [(corpus.rehearsed[::-1], corpus.rehearsed)] if corpus.rehearsed[0] else []
        self._pairs = [
            (
                s,
                inputs[s],
                outputs[s],
                _pair_epochs(inputs[s], outputs[s], batch_tokens / len(groups), (seed, 1)),
            )
            for inputs, outputs in groups
            for s in (0, 1)
        ]
        # A style with no unlabeled text falls back on its side of the pairs.
        sides = [
            corpus.sentences(s) if on_parallel or not corpus.unlabeled[s] else corpus.unlabeled[s]
            for s in (0, 1)
        ]
        # With no pairs to hold it, the reverse direction would learn only to fool the discriminator.
        self._unlabeled = BothStyles(sides if reverse_share else sides[:1], batch_tokens, (seed, 2))
        longest = math.inf if corpus.parallel else _MADE_UP_EPOCH / batch_tokens
        self.steps_per_epoch = min(self._pairs[1][-1].steps_per_epoch, longest)
        self._made_up = {
            kind: (pairs, _pair_epochs(pairs.sources, pairs.targets, batch_tokens, (seed, 3)))
            for kind, pairs in (("noised", corpus.noised), ("roughened", corpus.roughened))
            if pairs.sources
        }
        # How many batches there are of each kind that is seen only once.
        self._once = {kind: epochs.steps_per_epoch for kind, (_, epochs) in self._made_up.items()}
        if any(corpus.originals):
            tokens = 2 * batch_tokens  # about half of them end up in the step
            self._originals = BothStyles(list(corpus.originals), tokens, (seed, 4))
            self._once["originals"] = math.ceil(self._originals.steps_per_epoch)

    def plan(self, steps: int, exactly: bool = False) -> Steps:
        """`steps` batches of pairs, and the other kinds among them. With `exactly`, all shrink to fit."""
        sizes = {"pairs": steps} | self._once
        plan = _interleave(sizes, _SPANS[self._corpus.parallel], steps if exactly else None)
        return Steps(len(plan), lambda step: self._batch(step, *plan[step]))

    def _batch(self, step: int, kind: str, index: int) -> JointBatch:
        every = self._unlabeled_every
        unlabeled = self._unlabeled[step // every] if every and step % every == 0 else None
        if kind in self._made_up:
            pairs, epochs = self._made_up[kind]
            return JointBatch(pairs.take(epochs[index]), unlabeled)
        if kind == "originals":
            return JointBatch(Examples([], [], []), unlabeled, self._originals[index])
        rng = random.Random(f"{self._seed} {index}")
        pairs = Examples([], [], [])
        for style, inputs, outputs, epochs in self._pairs:
            chosen = [i for i in epochs[index] if rng.random() < self._shares[style]]
            pairs += Examples(
                [inputs[i] for i in chosen], [outputs[i] for i in chosen], [style] * len(chosen)
            )
        return JointBatch(pairs, unlabeled)
