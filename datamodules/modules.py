"""The DataModules of the two training stages. They serve any corpus that `read_corpus` reads."""

import math
import random
from typing import Any

from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from datamodules.batches import Epochs, Examples, Ids, JointBatch, Labeled, Steps, by_length
from datamodules.tokenised import TokenisedCorpus

_VALIDATION_TOKENS = 1000
_FEWEST_STEPS = 100
_MADE_UP_EPOCH = 50_000  # tokens at most; fresh made-up pairs teach more than another pass over all of them
# The stretch of training over which each kind of batch is spread, with parallel text and without. Real pairs
# have the last word, and back-translation waits until the generator can write the other style.
_SPANS = {
    True: {"pairs": (0.0, 1.0), "noised": (0.0, 0.6)},
    False: {"pairs": (0.0, 0.7), "originals": (0.5, 1.0)},
}


def _steps_for(epochs: float, steps_per_epoch: float) -> int:
    return max(_FEWEST_STEPS, math.ceil(epochs * steps_per_epoch))


def _pair_epochs(sources: list[Ids], targets: list[Ids], budget: int, seed: tuple[int, ...]) -> Epochs:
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


class _BothStyles:
    """Batches that share their tokens evenly between the styles that have text."""

    def __init__(self, sides: list[list[Ids]], budget: int, seed: tuple[int, ...]) -> None:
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


def _labeled_batches(text: Labeled) -> list[Labeled]:
    batches = by_length([len(ids) for ids in text.sentences], _VALIDATION_TOKENS)
    return [Labeled([text.sentences[i] for i in batch], [text.styles[i] for i in batch]) for batch in batches]


class DiscriminatorData(LightningDataModule):
    """All the training text of each style, labeled with it."""

    def __init__(
        self, corpus: TokenisedCorpus, batch_tokens: int, epochs: float, max_steps: int, seed: int
    ) -> None:
        super().__init__()
        self._batches = _BothStyles([corpus.sentences(0), corpus.sentences(1)], batch_tokens, (seed, 0))
        self._valid = corpus.valid_sentences
        self.steps = min(max_steps, _steps_for(epochs, self._batches.steps_per_epoch))

    def train_dataloader(self) -> Steps:
        return Steps(self.steps, self._batches.__getitem__)

    def val_dataloader(self) -> DataLoader[Any]:
        return _loader(_labeled_batches(self._valid))


class JointData(LightningDataModule):
    """Pairs in both directions at every step, and unlabeled sentences of both styles at some."""

    def __init__(
        self,
        corpus: TokenisedCorpus,
        *,
        batch_tokens: int,
        epochs: float,
        steps: int | None,
        reverse_share: float,
        unlabeled_every: int | None,
        on_parallel: bool,
        seed: int,
    ) -> None:
        """`on_parallel` adds the pairs' own sentences to the unlabeled ones (Section 5.2)."""
        super().__init__()
        self._corpus, self._unlabeled_every = corpus, unlabeled_every
        self._shares, self._seed = (reverse_share, 1.0), seed
        self._pairs = [
            _pair_epochs(corpus.inputs[s], corpus.outputs[s], batch_tokens, (seed, 1)) for s in (0, 1)
        ]
        # A style with no unlabeled text falls back on its side of the pairs.
        sides = [
            corpus.sentences(s) if on_parallel or not corpus.unlabeled[s] else corpus.unlabeled[s]
            for s in (0, 1)
        ]
        self._unlabeled = _BothStyles(sides, batch_tokens, (seed, 2))
        longest = math.inf if corpus.parallel else _MADE_UP_EPOCH / batch_tokens
        sizes = {"pairs": steps or _steps_for(epochs, min(self._pairs[1].steps_per_epoch, longest))}
        if corpus.noised.sources:
            self._noised = _pair_epochs(corpus.noised.sources, corpus.noised.targets, batch_tokens, (seed, 3))
            sizes["noised"] = self._noised.steps_per_epoch
        if any(corpus.originals):
            tokens = 2 * batch_tokens  # as many as in a step's pairs, which go both ways
            self._originals = _BothStyles(list(corpus.originals), tokens, (seed, 4))
            sizes["originals"] = math.ceil(self._originals.steps_per_epoch)
        self._plan = _interleave(sizes, _SPANS[corpus.parallel], steps)
        self.steps = len(self._plan)

    def batch_at(self, step: int) -> JointBatch:
        (kind, index), every = self._plan[step], self._unlabeled_every
        unlabeled = self._unlabeled[step // every] if every and step % every == 0 else None
        if kind == "noised":
            return JointBatch(self._corpus.noised.take(self._noised[index]), unlabeled)
        if kind == "originals":
            return JointBatch(Examples([], [], []), unlabeled, self._originals[index])
        rng = random.Random(f"{self._seed} {index}")
        chosen = [(s, i) for s in (0, 1) for i in self._pairs[s][index] if rng.random() < self._shares[s]]
        pairs = Examples(
            [self._corpus.inputs[style][i] for style, i in chosen],
            [self._corpus.outputs[style][i] for style, i in chosen],
            [style for style, _ in chosen],
        )
        return JointBatch(pairs, unlabeled)

    def train_dataloader(self) -> Steps:
        return Steps(self.steps, self.batch_at)

    def val_dataloader(self) -> DataLoader[Any]:
        valid = self._corpus.valid_pairs
        if not valid.sources:
            return _loader(_labeled_batches(self._corpus.valid_sentences))
        batches = by_length([len(ids) for ids in valid.targets], _VALIDATION_TOKENS)
        return _loader(list(map(valid.take, batches)))


def _loader(batches: Any) -> DataLoader[Any]:
    """Lightning would take a bare list for a list of loaders."""
    return DataLoader(batches, batch_size=None)
