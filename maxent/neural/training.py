"""Training the joint model, as a LightningModule."""

import math
from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from pytorch_lightning import LightningModule
from torch import Tensor, nn

from maxent.neural.joint import JointModel
from maxent.word_classes import WordClasses
from restyle_text.arrays import BOS, MARKERS, Ragged

_WIDTH, _DROPOUT = 128, 0.1
_SOURCE_WORDS, _TARGET_WORDS, _LEAST_COUNT = 8000, 2000, 3
_BATCH_TOKENS = 1000
_MOST_TOKENS, _MOST_EPOCHS = 6_000_000, 12  # source and target tokens together
_SMALL_EPOCHS, _SMALL_DROPOUT = 24, 0.3  # for a corpus so small that these passes fit in the tokens
_RATE, _WARM_UP, _DECAY = 6e-3, 0.03, 2 / 3  # the last two are shares of the steps
_IGNORED = -100

Batch = tuple[Tensor, Tensor]  # sources of one length, and their targets


class Network(nn.Module):
    def __init__(
        self, source_size: int, target_size: int, width: int = _WIDTH, dropout: float = _DROPOUT
    ) -> None:
        super().__init__()
        self.source = nn.Parameter(torch.randn(source_size, width) / width**0.5)
        self.target = nn.Parameter(torch.randn(target_size, width) / width**0.5)
        self.encoder = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.history = nn.LSTM(width, width, batch_first=True)
        self.top = nn.LSTM(2 * width, width, batch_first=True)
        self.query, self.skip = nn.Linear(width, width), nn.Linear(2 * width, width)
        self.source_norm, self.output_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.output_bias = nn.Parameter(torch.zeros(target_size))
        self.dropout = nn.Dropout(dropout)

    def forward(self, sources: Tensor, targets: Tensor) -> Tensor:
        """-log P of each target word that is not padding."""
        scale, real = self.target.shape[1] ** 0.5, targets != _IGNORED
        words = self.dropout(F.embedding(sources, self.source) * scale)
        memory = self.source_norm(4 * self.encoder(words)[0] + words)
        last_words = F.pad(targets[:, :-1].clamp(min=0), (1, 0), value=BOS)
        written = self.dropout(F.embedding(last_words, self.target) * scale)
        history = self.history(written + memory.mean(1, keepdim=True))[0]
        both = torch.cat([history, (self.query(history) @ memory.mT / scale).softmax(-1) @ memory], -1)
        states = self.output_norm((self.top(both)[0] + self.skip(both))[real])
        logits = F.linear(self.dropout(states), self.target, self.output_bias)
        return F.cross_entropy(logits, targets[real], reduction="none")

    @torch.no_grad()
    def as_arrays(self, source_ids: np.ndarray, target_ids: np.ndarray) -> JointModel:
        def lstm(layer: nn.LSTM, suffix: str = "") -> list[Tensor]:
            names = "weight_hh", "weight_ih", "bias_hh", "bias_ih"
            state, given, *biases = (getattr(layer, f"{name}_l0{suffix}") for name in names)
            return [state, given, biases[0] + biases[1]]

        layers = {name: lstm(getattr(self, name)) for name in ("history", "top")}
        layers |= {"rightward": lstm(self.encoder), "leftward": lstm(self.encoder, "_reverse")}
        for name in ("source_norm", "query", "skip", "output_norm"):
            layers[name] = list(getattr(self, name).parameters())
        arrays = {name: torch.column_stack(parts) for name, parts in layers.items()}
        arrays |= dict(self.named_parameters(recurse=False))
        return JointModel(source_ids, target_ids, **{name: its.cpu().numpy() for name, its in arrays.items()})


class JointModelTraining(LightningModule):
    """It holds its own pairs, so a Trainer needs only `fit(module)`, for one epoch."""

    def __init__(
        self, sources: Ragged, targets: Ragged, weights: np.ndarray, classes: WordClasses, seed: int
    ) -> None:
        super().__init__()
        self._ids = (
            _own_ids(sources, classes.source, _SOURCE_WORDS),
            _own_ids(targets, classes.target, _TARGET_WORDS),
        )
        self._sides = [
            side._replace(values=ids[side.values])
            for side, ids in zip((sources.closed(), targets.closed()), self._ids, strict=True)
        ]
        times = weights / weights.mean()
        room = _MOST_TOKENS / (times @ (sources.lengths + targets.lengths + 2))
        is_small = room >= _SMALL_EPOCHS
        epochs, dropout = (_SMALL_EPOCHS, _SMALL_DROPOUT) if is_small else (min(_MOST_EPOCHS, room), _DROPOUT)
        self._plan = list(_plan(sources.lengths + 1, targets.lengths + 1, times, epochs, seed))
        torch.manual_seed(seed)
        source_size, target_size = (int(ids.max()) + 1 for ids in self._ids)
        self.network = Network(source_size, target_size, dropout=dropout)

    @property
    def steps(self) -> int:
        return len(self._plan)

    def train_dataloader(self) -> Iterator[Batch]:
        for rows in self._plan:
            sources, targets = (
                nn.utils.rnn.pad_sequence(list(map(torch.tensor, side.select(rows).rows())), True, _IGNORED)
                for side in self._sides
            )
            yield sources, targets

    def training_step(self, batch: Batch) -> Tensor:
        # A sum, so that the few sentences of an unusual length count for no more than others.
        losses = self.network(*batch)
        self.log("train/loss", losses.mean())
        return losses.sum() / _BATCH_TOKENS

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), _RATE, betas=(0.9, 0.98), weight_decay=0.05, fused=True)

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        progress = (self.global_step + 0.5) / self.steps
        optimizer.param_groups[0]["lr"] = _RATE * min(progress / _WARM_UP, 1, (1 - progress) / _DECAY)
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)

    def model(self) -> JointModel:
        return self.network.as_arrays(*self._ids)


def _own_ids(text: Ragged, classes: np.ndarray, most: int) -> np.ndarray:
    """The markers keep their ids. Then come the classes, and the commonest words."""
    counts = np.bincount(text.values, minlength=len(classes))
    common = np.argsort(-counts, kind="stable")[: min(most, (counts >= _LEAST_COUNT).sum())]
    ids = classes.astype(np.int64)
    ids[common] = ids.max() + 1 + np.arange(len(common))
    ids[: len(MARKERS)] = range(len(MARKERS))
    return ids


def _plan(
    sources: np.ndarray, targets: np.ndarray, times: np.ndarray, epochs: float, seed: int
) -> Iterator[np.ndarray]:
    """The rows of each step, given the pairs' lengths. A pair comes up about `times` an epoch."""
    rng = np.random.default_rng(seed)
    for _ in range(max(1, round(epochs))):
        drawn = np.repeat(
            np.arange(len(times)), (times * min(1, epochs) + rng.random(len(times))).astype(int)
        )
        drawn = drawn[np.lexsort((targets[drawn] + 2 * rng.random(len(drawn)), sources[drawn]))]
        batches = [
            batch
            for alike in np.split(drawn, np.flatnonzero(np.diff(sources[drawn])) + 1)
            for batch in np.array_split(
                alike, min(len(alike), math.ceil(sources[alike].sum() / _BATCH_TOKENS))
            )
        ]
        yield from (batches[index] for index in rng.permutation(len(batches)))
