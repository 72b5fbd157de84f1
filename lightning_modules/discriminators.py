"""The paper's two style discriminators."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from datamodules.modules import Location
from lightning_modules.backbones.packed_layers import Stack, StackShape, WholeSentences
from lightning_modules.backbones.packed_text import Text
from lightning_modules.lifecycle.discriminator import FILE, POSITIONS, Discriminator, fingerprint
from lightning_modules.losses import discriminator_loss, sentence_log_probs
from lightning_modules.model_folder import StyleModel
from restyle_io.errors import UserError

_DROPOUT = 0.1


class LanguageModel(nn.Module):
    """A transformer decoder with 4 layers and 8 heads (Section 4.2)."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.02 * torch.randn(size, width))
        self.start = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.bias = nn.Parameter(torch.zeros(size))
        self.stack = Stack(StackShape(4, width, 8, 4 * width, POSITIONS, pre_norm=True), dropout=_DROPOUT)
        nn.init.normal_(self.stack.embed_positions.weight, std=0.01)

    def forward(self, text: Text) -> Tensor:
        """log LM(x): [B]."""
        start = self.start.expand(len(text.layout.lengths), -1, -1)
        inputs, layout = text.layout.prepend(start, text.embed(self.table), drop_last=True)
        logits = F.linear(self.stack(inputs, WholeSentences(layout, causal=True)), self.table, self.bias)
        return sentence_log_probs(logits.float().log_softmax(-1), text)


class LMDiscriminator(Discriminator):
    """One language model for each style (Section 3.2)."""

    kind = "lm"

    def add_layers(self, size: int) -> None:
        self.models = nn.ModuleList(LanguageModel(size, self.config.width) for _ in range(2))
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

    kind = "cnn"

    def add_layers(self, size: int) -> None:
        width = self.config.width
        self.table = nn.Parameter(0.1 * torch.randn(size, width))
        self.layers = nn.ModuleList(nn.Conv1d(width, width, 3, padding=1) for _ in range(3))
        self.dropout = nn.Dropout(_DROPOUT)
        self.classify = nn.Linear(width, 2)

    def scores(self, text: Text) -> Tensor:
        x = text.layout.pad(text.embed(self.table)).transpose(1, 2)  # [B, D, T]
        for layer in self.layers:
            # Zeroing the padding keeps a sentence's score independent of its batch.
            x = F.relu(x + layer(self.dropout(x))) * text.layout.mask[:, None]
        return self.classify(x.amax(2))


DISCRIMINATORS: dict[str, type[Discriminator]] = {"lm": LMDiscriminator, "cnn": CNNDiscriminator}


def unbuilt(description: Mapping[str, Any]) -> Discriminator:
    return DISCRIMINATORS[description["config"]["kind"]](discriminator=description["config"])


def load_discriminator(folder: Location, generator: StyleModel | None = None) -> Discriminator:
    """Frozen. With `generator`, it must have been trained for that one's styles and subwords."""
    path = Path(folder) / FILE
    try:
        with safe_open(path, "pt") as file:
            about = json.loads(file.metadata()["restyle"])
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        loaded = unbuilt(about)
        if generator is None:
            loaded.build_as(about)
        elif about["trained_for"] == fingerprint(generator.styles, generator.subwords):
            loaded.build(generator.styles, generator.subwords, about["known"], len(weights["own_ids"]))
        else:
            raise UserError(f"{path} was trained for other styles or another tokenizer than this run's.")
    except (OSError, SafetensorError, KeyError, TypeError) as error:
        raise UserError(f"{path} is missing or damaged: {error}") from None
    loaded.load_state_dict(weights)
    return loaded.freeze()
