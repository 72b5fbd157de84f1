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


def _steps_for(epochs: float, steps_per_epoch: float) -> int:
    return max(_FEWEST_STEPS, math.ceil(epochs * steps_per_epoch))


class _BothStyles:
    """Batches that spend half their tokens on each style that has text."""

    def __init__(self, sides: list[list[Ids]], budget: int, seed: tuple[int, ...]) -> None:
        self._sides = sides
        self._epochs = {
            style: Epochs([len(ids) for ids in side], budget / 2, (*seed, style))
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
            Epochs([(len(x) + len(y)) / 2 for x, y in zip(*sides, strict=True)], batch_tokens, (seed, 1))
            for sides in zip(corpus.inputs, corpus.outputs, strict=True)
        ]
        # A style with no unlabeled text falls back on its side of the pairs.
        sides = [
            corpus.sentences(s) if on_parallel or not corpus.unlabeled[s] else corpus.unlabeled[s]
            for s in (0, 1)
        ]
        self._unlabeled = _BothStyles(sides, batch_tokens, (seed, 2))
        self.steps = steps or _steps_for(epochs, self._pairs[1].steps_per_epoch)

    def batch_at(self, step: int) -> JointBatch:
        rng = random.Random(f"{self._seed} {step}")
        chosen = [
            (s, index) for s in (0, 1) for index in self._pairs[s][step] if rng.random() < self._shares[s]
        ]
        pairs = Examples(
            [self._corpus.inputs[style][index] for style, index in chosen],
            [self._corpus.outputs[style][index] for style, index in chosen],
            [style for style, _ in chosen],
        )
        every = self._unlabeled_every
        return JointBatch(pairs, self._unlabeled[step // every] if every and step % every == 0 else None)

    def train_dataloader(self) -> Steps:
        return Steps(self.steps, self.batch_at)

    def val_dataloader(self) -> DataLoader[Any]:
        valid = self._corpus.valid_pairs
        if not valid.sources:
            return _loader(_labeled_batches(self._corpus.valid_sentences))
        batches = by_length([len(ids) for ids in valid.targets], _VALIDATION_TOKENS)
        return _loader(
            [
                Examples([valid.sources[i] for i in b], [valid.targets[i] for i in b], [1] * len(b))
                for b in batches
            ]
        )


def _loader(batches: Any) -> DataLoader[Any]:
    """Lightning would take a bare list for a list of loaders."""
    return DataLoader(batches, batch_size=None)
