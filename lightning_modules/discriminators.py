"""The style discriminators. Each is trained alone on real text, then frozen to judge generated text."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Self

import torch
import torch.nn.functional as F
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from datamodules.batches import Labeled
from lightning_modules.backbones.packed_layers import Stack, StackShape, WholeSentences
from lightning_modules.backbones.packed_text import Text
from lightning_modules.config import DiscriminatorConfig
from lightning_modules.losses import discriminator_loss, sentence_log_probs
from lightning_modules.stage import Schedule, Stage
from restyle_io.atomic import atomic_path
from restyle_io.errors import UserError

_POSITIONS = 1024
_DROPOUT = 0.1


class Discriminator(Stage):
    """Scores text for the source style (0) and the target style (1)."""

    own_ids: Tensor

    def __init__(self, config: DiscriminatorConfig, known: Sequence[int], vocabulary_size: int) -> None:
        """It tells the generator's tokens `known` apart, and reads all others as one unknown token."""
        super().__init__(Schedule(config.lr, warmup=0.1))
        self.config, self.known = config, list(known)
        own_ids = torch.zeros(vocabulary_size, dtype=torch.long)
        own_ids[self.known] = torch.arange(1, len(known) + 1)
        self.register_buffer("own_ids", own_ids)
        self._frozen = False

    def scores(self, text: Text) -> Tensor:
        """[B, 2], for text in the discriminator's own ids."""
        raise NotImplementedError

    def forward(self, text: Text) -> Tensor:
        return self.scores(text.renumber(self.own_ids)).float()

    def loss(self, scores: Tensor, styles: Tensor, text: Text) -> Tensor:
        """Eq. 3, for each sentence."""
        return discriminator_loss(scores, styles) / len(styles)

    def training_step(self, batch: Labeled) -> Tensor:
        loss, _ = self._judge(batch)
        self.log("train/loss", loss)
        return loss

    def validation_step(self, batch: Labeled) -> None:
        loss, accuracy = self._judge(batch)
        self.log_dict({"valid/loss": loss, "valid/accuracy": accuracy}, batch_size=len(batch.styles))

    def _judge(self, batch: Labeled) -> tuple[Tensor, Tensor]:
        text, styles = Text.of(batch.sentences, self.device), torch.tensor(batch.styles, device=self.device)
        scores = self(text)
        return self.loss(scores, styles, text), 100 * (scores.argmax(1) == styles).float().mean()

    def freeze(self) -> Self:
        self._frozen = True
        return self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        """Once frozen it stays in evaluation mode, whatever the module around it does."""
        return super().train(mode and not self._frozen)

    def save(self, path: Path, trained_for: str) -> None:
        """`trained_for` identifies the styles and the subwords, which a later run must share to reuse it."""
        about = {"config": asdict(self.config), "known": self.known, "trained_for": trained_for}
        with atomic_path(path) as partial:
            save_file(self.state_dict(), partial, metadata={"restyle": json.dumps(about)})


class LanguageModel(nn.Module):
    """A transformer decoder with 4 layers and 8 heads (Section 4.2)."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.02 * torch.randn(size, width))
        self.start = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.bias = nn.Parameter(torch.zeros(size))
        self.stack = Stack(StackShape(4, width, 8, 4 * width, _POSITIONS, pre_norm=True), dropout=_DROPOUT)
        nn.init.normal_(self.stack.embed_positions.weight, std=0.01)

    def forward(self, text: Text) -> Tensor:
        """log LM(x): [B]."""
        start = self.start.expand(len(text.layout.lengths), -1, -1)
        inputs, layout = text.layout.prepend(start, text.embed(self.table), drop_last=True)
        logits = F.linear(self.stack(inputs, WholeSentences(layout, causal=True)), self.table, self.bias)
        return sentence_log_probs(logits.float().log_softmax(-1), text)


class LMDiscriminator(Discriminator):
    """One language model for each style (Section 3.2)."""

    def __init__(self, config: DiscriminatorConfig, known: Sequence[int], vocabulary_size: int) -> None:
        super().__init__(config, known, vocabulary_size)
        self.models = nn.ModuleList(LanguageModel(len(known) + 1, config.width) for _ in range(2))
        # From the same start, the two differ only by what they learn.
        self.models[1].load_state_dict(self.models[0].state_dict())

    def scores(self, text: Text) -> Tensor:
        return torch.stack([model(text) for model in self.models], dim=1)

    def loss(self, scores: Tensor, styles: Tensor, text: Text) -> Tensor:
        """Eq. 3 plus each sentence's loss under its own style's model, which keeps both language models."""
        own = F.nll_loss(scores, styles, reduction="sum")
        return (discriminator_loss(scores, styles) + self.config.lm_weight * own) / len(text.ids)


class CNNDiscriminator(Discriminator):
    """Three convolutions and max-pooling over time (Section 4.4)."""

    def __init__(self, config: DiscriminatorConfig, known: Sequence[int], vocabulary_size: int) -> None:
        super().__init__(config, known, vocabulary_size)
        self.table = nn.Parameter(0.1 * torch.randn(len(known) + 1, config.width))
        self.layers = nn.ModuleList(nn.Conv1d(config.width, config.width, 3, padding=1) for _ in range(3))
        self.dropout = nn.Dropout(_DROPOUT)
        self.classify = nn.Linear(config.width, 2)

    def scores(self, text: Text) -> Tensor:
        x = text.layout.pad(text.embed(self.table)).transpose(1, 2)  # [B, D, T]
        for layer in self.layers:
            # Zeroing the padding keeps a sentence's score independent of its batch.
            x = F.relu(x + layer(self.dropout(x))) * text.layout.mask[:, None]
        return self.classify(x.amax(2))


DISCRIMINATORS: dict[str, type[Discriminator]] = {"lm": LMDiscriminator, "cnn": CNNDiscriminator}


def load_discriminator(path: Path, kind: str, trained_for: str) -> Discriminator:
    try:
        with safe_open(path, "pt") as file:
            about = json.loads(file.metadata()["restyle"])
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (OSError, SafetensorError, KeyError, TypeError) as error:
        raise UserError(f"{path} is missing or damaged: {error}") from None
    config = DiscriminatorConfig(**about["config"])
    if config.kind != kind:
        raise UserError(f"{path} holds the {config.kind} discriminator, and this run uses the {kind} one.")
    if about["trained_for"] != trained_for:
        raise UserError(f"{path} was trained for other styles or another tokenizer than this run's.")
    discriminator = DISCRIMINATORS[kind](config, about["known"], len(weights["own_ids"]))
    discriminator.load_state_dict(weights)
    return discriminator.freeze()
