"""A generator's life under a Trainer: built from a corpus or a checkpoint, tested, used and saved."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from datamodules.batches import Example, Examples, Labeled
from datamodules.modules import Location, StyleDataModule
from datamodules.steps import JointBatches
from lightning_modules.backbones.blueprint import blueprint, from_blueprint
from lightning_modules.backbones.lora import LR_FACTOR
from lightning_modules.backbones.pretrained import start_generator
from lightning_modules.config import SCRATCH, DecodeConfig, LossConfig, ModelConfig, TrainConfig, settled
from lightning_modules.decoding.rewriter import Rewriter
from lightning_modules.generator import Generator
from lightning_modules.hardware import training_precision
from lightning_modules.lifecycle.base import Schedule, Settings, StyleModule, as_config
from lightning_modules.lifecycle.preparation import building_on, prepare
from lightning_modules.model_files import is_style_model
from lightning_modules.model_folder import StyleModel
from restyle_io.errors import UserError
from scorers.bleu import sacre_bleu
from scorers.overlap import copy_rate

_REHEARSING = 0.5  # of the learning rate; at the whole rate, a model loses a BLEU point on what it knew


class GeneratorModule(StyleModule):
    generator: Generator
    model: StyleModel  # the generator, with its subwords and tables
    common_tokens: Sequence[int] | None

    def __init__(
        self,
        model: Settings[ModelConfig] | str = None,
        loss: Settings[LossConfig] = None,
        train: Settings[TrainConfig] = None,
        decode: Settings[DecodeConfig] = None,
    ) -> None:
        """Each is that group of settings, as its dataclass or a dict. `model` may be just the name."""
        super().__init__()
        self.model_config = as_config(ModelConfig, {"name": model} if isinstance(model, str) else model)
        self.decode = as_config(DecodeConfig, decode)
        self._settle(self.losses_of(as_config(LossConfig, loss)), as_config(TrainConfig, train))

    def losses_of(self, loss: LossConfig) -> LossConfig:
        """The part of `loss` that this module trains with."""
        return replace(loss, disc_weight=0.0, cycle_weight=0.0)

    def _settle(self, loss: LossConfig, train: TrainConfig, parallel: bool = True) -> None:
        self.loss, self.train_config = loss, train = settled(self.model_config, loss, train, parallel)
        lr = train.lr * (LR_FACTOR if train.rank else 1)
        self.schedule = Schedule(lr, train.warmup, train.weight_decay, train.clip)
        groups: dict[str, Any] = {
            "model": self.model_config,
            "loss": loss,
            "train": train,
            "decode": self.decode,
        }
        self.save_settings({name: asdict(group) for name, group in groups.items()})

    @property
    def built(self) -> bool:
        return hasattr(self, "model")

    def use(self, model: StyleModel) -> None:
        """Train this model, whose generator has been prepared for it."""
        self.model, self.generator, count = model, model.generator, self.train_config.shortlist
        self.common_tokens = model.common_tokens(count) if count else None

    def learn_from(self, data: StyleDataModule) -> None:
        corpus = data.corpus
        self._settle(self.loss, self.train_config, bool(corpus.train))
        loss, train = self.loss, self.train_config
        if data.rehearsed[0]:
            self.schedule = replace(self.schedule, lr=self.schedule.lr * _REHEARSING)
        if not self.built:
            name = self.model_config.name
            parent = StyleModel.load(name) if name != SCRATCH and is_style_model(name) else None
            text = chain(corpus.train.source, corpus.train.target, *corpus.unlabeled)
            generator, subwords = start_generator(self.model_config, data.styles, text, train.dropout)
            generator.prepare_training(train.rank, train.freeze_embeddings, self._takes_int8())
        elif data.styles == self.model.styles:
            parent, generator, subwords = self.model, self.generator, self.model.subwords
        else:
            raise UserError(f"This model's styles are {self.model.styles}, and the corpus's {data.styles}.")
        model, self.tokenised = prepare(data, generator, subwords, loss, train)
        self.use(
            building_on(parent, model, len(corpus.train))
            if parent and parent.styles == data.styles
            else model
        )
        self._prepared_for = data
        self.batches = JointBatches(
            self.tokenised,
            batch_tokens=train.batch_tokens,
            reverse_share=train.reverse_share if loss.forward_weight < 1 else 0,
            unlabeled_every=train.unlabeled_every if loss.needs_unlabeled else None,
            on_parallel=loss.on_parallel,
            seed=data.seed,
        )

    def _takes_int8(self) -> bool:
        """Frozen products run in integers, unless the Trainer has a precision or a device of its own."""
        train = self.train_config
        if self._trainer is None:
            return train.precision == "int8"
        best = training_precision(train.precision, self.trainer.strategy.root_device, bool(train.rank))
        return best == "int8" and self.trainer.precision == "32-true"

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["blueprint"] = blueprint(self.generator, self.model.subwords)
        checkpoint["tables"] = self.model.tables()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if not self.built:
            train = self.train_config
            generator, subwords = from_blueprint(checkpoint["blueprint"], train.dropout)
            generator.prepare_training(train.rank, train.freeze_embeddings, int8=False)
            self.use(StyleModel.from_tables(generator, subwords, checkpoint["tables"]))

    def save(self, folder: Location) -> None:
        """Write a model folder, which `restyle.load`, `restyle rewrite` and transformers open."""
        asked = {key: value for key, value in asdict(self.decode).items() if value is not None}
        chosen = {key: asked[key] for key in self.decode.weights({}) if key in asked}
        replace(self.model, tuned=self.model.tuned | chosen).save(Path(folder), self.decode)

    def encode(self, batch: Sequence[Example]) -> tuple[Examples, Labeled]:
        """The examples that fit the model: those with a reference as pairs, and the others as they are."""
        pairs, alone, encode = Examples([], [], []), Labeled([], []), self.model.subwords.encode
        for example in batch:
            source, *target = sides = encode([example.source, *example.references[:1]])
            if max(map(len, sides)) > self.generator.longest // 2:
                continue
            if target:
                pairs += Examples([source], [*target], [1 - example.style])
            else:
                alone.sentences.append(source)
                alone.styles.append(example.style)
        return pairs, alone

    def on_predict_start(self) -> None:
        """Rewriting takes its generator over, so it gets a saved copy: the one that users would get."""
        self._folder = TemporaryDirectory(ignore_cleanup_errors=True)
        self.save(saved := Path(self._folder.name) / "model")
        self._rewriter = Rewriter.load(saved, self.decode, self.device.type)

    def predict_step(self, batch: Sequence[Example | str], *_: int) -> list[str]:
        """Each example is rewritten in its other style, and a plain line in the target style."""
        examples = [Example(one) if isinstance(one, str) else one for one in batch]
        with torch.autocast(self.device.type, enabled=False):  # `decode.precision` rules here
            written = {
                style: iter(
                    self._rewriter.rewrite(
                        [one.source for one in examples if one.style == style], self.model.styles[1 - style]
                    )
                )
                for style in {one.style for one in examples}
            }
        return [next(written[one.style]) for one in examples]

    def on_predict_end(self) -> None:
        del self._rewriter
        self._folder.cleanup()

    def on_test_start(self) -> None:
        self.on_predict_start()
        self._tested: list[tuple[Example, str]] = []

    def test_step(self, batch: Sequence[Example], *_: int) -> None:
        self._tested += zip(batch, self.predict_step(batch), strict=True)

    def on_test_epoch_end(self) -> None:
        """`test/bleu` and `test/copy_rate`, over every process's sentences."""
        shares: list[Any] = [self._tested] * self.trainer.world_size
        if len(shares) > 1:
            torch.distributed.all_gather_object(shares, self._tested)
        examples, outputs = zip(*chain(*shares), strict=True)
        conform = self.model.habits.conform
        references = [
            list(map(conform, column)) for column in zip(*(e.references for e in examples), strict=False)
        ]
        self.log("test/copy_rate", copy_rate([one.source for one in examples], outputs).value)
        if references:
            self.log("test/bleu", sacre_bleu(outputs, references).value)

    def on_test_end(self) -> None:
        self.on_predict_end()
