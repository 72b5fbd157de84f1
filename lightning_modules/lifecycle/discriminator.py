"""A discriminator's life under a Trainer: trained alone on real text, saved, and frozen to judge."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor

from datamodules.batches import Example, Ids, Labeled
from datamodules.modules import Location, StyleDataModule
from datamodules.statistics.conventions import Conventions
from datamodules.steps import BothStyles
from datamodules.subwords import Subwords
from datamodules.tokenised import commonest
from lightning_modules.backbones.packed_text import Text
from lightning_modules.backbones.pretrained import start_generator
from lightning_modules.config import DiscriminatorConfig, ModelConfig
from lightning_modules.lifecycle.base import Schedule, Settings, StyleModule, as_config
from lightning_modules.losses import discriminator_loss, style_log_probs
from restyle_io.atomic import atomic_path
from restyle_io.errors import UserError
from scorers.neural.surface import formless

FILE = "discriminator.safetensors"
POSITIONS = 1024
_TOKENISED = Conventions(lowercase=True, spaced_marks=True, spaced_clitics=True)


def fingerprint(styles: Sequence[str], subwords: Subwords) -> str:
    """Identifies the styles and the subwords, which a generator must share with its discriminator."""
    both = list(styles), sorted(subwords.tokenizer.get_vocab().items())
    return hashlib.sha256(json.dumps(both).encode()).hexdigest()


class Discriminator(StyleModule):
    """Scores text for the source style (0) and the target style (1)."""

    kind: ClassVar[Literal["lm", "cnn"]]
    own_ids: Tensor

    def __init__(
        self, model: Settings[ModelConfig] | str = None, discriminator: Settings[DiscriminatorConfig] = None
    ) -> None:
        """It reads the subwords of the generator that `model` describes."""
        super().__init__()
        self.model_config = as_config(ModelConfig, {"name": model} if isinstance(model, str) else model)
        self.config = replace(as_config(DiscriminatorConfig, discriminator), kind=self.kind)
        self.schedule, self._frozen = Schedule(self.config.lr, warmup=0.1), False
        self.save_settings({"model": asdict(self.model_config), "discriminator": asdict(self.config)})

    def add_layers(self, size: int) -> None:
        raise NotImplementedError

    def scores(self, text: Text) -> Tensor:
        """[B, 2], for text in the discriminator's own ids."""
        raise NotImplementedError

    def forward(self, text: Text) -> Tensor:
        return self.scores(text.renumber(self.own_ids)).float()

    def loss(self, scores: Tensor, styles: Tensor, text: Text) -> Tensor:
        """Eq. 3, for each sentence."""
        return discriminator_loss(scores, styles) / len(styles)

    @property
    def built(self) -> bool:
        return hasattr(self, "own_ids")

    def build(self, styles: Sequence[str], subwords: Subwords, known: Sequence[int], size: int) -> Self:
        """Of the generator's `size` tokens it tells `known` apart, and reads the others as one."""
        self.styles, self.subwords, self.known = list(styles), subwords, list(known)
        own_ids = torch.zeros(size, dtype=torch.long)
        own_ids[self.known] = torch.arange(1, len(known) + 1)
        self.register_buffer("own_ids", own_ids)
        self.add_layers(len(known) + 1)
        return self

    def learn_from(self, data: StyleDataModule) -> None:
        pairs, unlabeled = data.corpus.train, data.corpus.unlabeled
        sides = unlabeled[0] + pairs.source, unlabeled[1] + pairs.target
        if self.built:
            subwords, size = self.subwords, len(self.own_ids)
        else:
            text = chain(pairs.source, pairs.target, *unlabeled)
            generator, subwords = start_generator(self.model_config, data.styles, text, 0)
            size = generator.vocabulary_size
        short: list[list[Ids]] = [
            [ids for ids in subwords.encode(side) if len(ids) <= data.config.max_tokens] for side in sides
        ]
        self.learn_from_ids(data, short, subwords, size)

    def learn_from_ids(
        self, data: StyleDataModule, sides: Sequence[list[Ids]], subwords: Subwords, size: int
    ) -> None:
        """The same, where a generator has already tokenised each style's text."""
        if not self.built:
            known = commonest(sides[0] + sides[1], least=2)[: self.config.vocabulary]
            self.build(data.styles, subwords, known, size)
        self.batches, self._prepared_for = BothStyles(sides, self.config.batch_tokens, (data.seed, 0)), data

    def training_step(self, batch: Labeled) -> Tensor:
        batch = self._blinded(batch) if self.config.blind_to_form else batch
        mine = batch.share(self.global_rank, self.trainer.world_size)
        loss, _ = self.judge(mine if mine.sentences else batch)
        self.log("train/loss", loss, prog_bar=True)
        return loss

    def _blinded(self, batch: Labeled) -> Labeled:
        """Whatever their style, half of the sentences are tidy, and half lower-cased and tokenised."""
        tidy = [formless(self.subwords.decode(ids)) for ids in batch.sentences]
        lines = [_TOKENISED.conform(line) if row % 2 else line for row, line in enumerate(tidy)]
        return Labeled(self._encode(lines), batch.styles)

    def validation_step(self, batch: Sequence[Example], *_: int) -> None:
        self._evaluate("valid", batch)

    def test_step(self, batch: Sequence[Example], *_: int) -> None:
        self._evaluate("test", batch)

    def predict_step(self, batch: Sequence[Example | str], *_: int) -> list[float]:
        return self.probabilities([one if isinstance(one, str) else one.source for one in batch])

    @torch.no_grad()
    def probabilities(self, lines: Sequence[str]) -> list[float]:
        """P(target style | line), by Eq. 2."""
        scores = [
            self(Text.of(self._encode(lines[i : i + 32]), self.device)) for i in range(0, len(lines), 32)
        ]
        return [p for some in scores for p in style_log_probs(some)[:, 1].exp().tolist()]

    def judge(self, batch: Labeled) -> tuple[Tensor, Tensor]:
        """The loss, and the accuracy as a percentage."""
        text, styles = Text.of(batch.sentences, self.device), torch.tensor(batch.styles, device=self.device)
        scores = self(text)
        return self.loss(scores, styles, text), 100 * (scores.argmax(1) == styles).float().mean()

    def _evaluate(self, split: str, batch: Sequence[Example]) -> None:
        labeled = [(one.source, one.style) for one in batch]
        labeled += [(one.references[0], 1 - one.style) for one in batch if one.references]
        loss, accuracy = self.judge(Labeled(self._encode([t for t, _ in labeled]), [s for _, s in labeled]))
        metrics = {f"{split}/loss": loss, f"{split}/accuracy": accuracy}
        self.log_dict(metrics, batch_size=len(labeled), sync_dist=True, prog_bar=True)

    def _encode(self, lines: Sequence[str]) -> list[Ids]:
        return [ids[:POSITIONS] for ids in self.subwords.encode(lines)]

    def freeze(self) -> Self:
        self._frozen = True
        return self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        """Once frozen it stays in evaluation mode, whatever the module around it does."""
        return super().train(mode and not self._frozen)

    def check(self, generator: str) -> None:
        """`generator` is its `fingerprint`."""
        if generator != fingerprint(self.styles, self.subwords):
            raise UserError("The discriminator was trained for other styles or another tokenizer.")

    def description(self) -> dict[str, Any]:
        """All but the weights, in plain values."""
        return {
            "config": asdict(self.config),
            "known": self.known,
            "size": len(self.own_ids),
            "styles": self.styles,
            "tokenizer": self.subwords.tokenizer.to_str(),
            "end": self.subwords.end,
            "trained_for": fingerprint(self.styles, self.subwords),
        }

    def build_as(self, about: Mapping[str, Any]) -> Self:
        subwords = Subwords(Tokenizer.from_str(about["tokenizer"]), about["end"])
        return self.build(about["styles"], subwords, about["known"], about["size"])

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["description"] = self.description()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if not self.built:
            self.build_as(checkpoint["description"])

    def save(self, folder: Location) -> None:
        """Write it into a folder, which `restyle.load` then opens."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        with atomic_path(Path(folder) / FILE) as partial:
            save_file(self.state_dict(), partial, metadata={"restyle": json.dumps(self.description())})
