"""The settings of a style-transfer experiment."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

from datamodules.config import StyleDataConfig
from datamodules.corpus import Corpus
from experiments.config import ABOVE_ZERO, Experiment
from lightning_modules.config import (
    DecodeConfig,
    DiscriminatorConfig,
    LossConfig,
    ModelConfig,
    TrainConfig,
    settled,
)
from restyle_io.errors import UserError

_RANGES: dict[tuple[float, float], str] = {
    (0, 2**32 - 1): "seed",
    (1, math.inf): """data.max_unlabeled model.layers model.width model.heads model.vocabulary train.steps
        train.rank train.batch_tokens train.unlabeled_every train.shortlist train.validations train.patience
        discriminator.width discriminator.vocabulary discriminator.batch_tokens discriminator.max_steps""",
    (ABOVE_ZERO, math.inf): """train.epochs train.max_minutes train.lr train.clip discriminator.lr
        discriminator.epochs decode.prune""",
    (0, math.inf): """loss.disc_weight loss.cycle_weight train.weight_decay train.checkpoint_minutes
        train.noised train.roughened train.back_translated train.self_trained
        discriminator.lm_weight wandb.samples""",
    (ABOVE_ZERO, 1): "loss.forward_weight train.reverse_share",
    (0, 0.99): "loss.label_smoothing train.unlabeled_start train.warmup train.dropout decode.caution",
    (2, 500): "data.max_tokens",
    (0, 10): """decode.fidelity decode.coverage decode.change_cost decode.oddness decode.coining
        decode.meddling decode.negation decode.leftover decode.dropping""",
    (1, 200): "decode.beam decode.rejoin",
    (256, math.inf): "decode.shortlist",
    (-10, 10): "decode.length_penalty decode.strength",
}


@dataclass
class StyleExperiment(Experiment):
    recipe: str = "paper"
    """`best`, or a row of Table 3: `base`, `cnn`, `lm`, `lm-mmi` or `paper`. It sets what is trained on."""
    device: Literal["auto", "cuda", "mps", "cpu"] = "auto"
    """`auto` is CUDA if the machine has it, and otherwise the CPU."""
    data: StyleDataConfig = field(default_factory=StyleDataConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    discriminator: DiscriminatorConfig = field(default_factory=DiscriminatorConfig)
    loss: LossConfig = field(default_factory=LossConfig)
    train: TrainConfig = field(default_factory=TrainConfig)
    decode: DecodeConfig = field(default_factory=DecodeConfig)

    def check(self) -> None:
        self.check_ranges(_RANGES)
        if self.model.width % self.model.heads:
            raise UserError("model.width must be a multiple of model.heads.")
        if self.discriminator.width % 8:
            raise UserError("discriminator.width must be a multiple of 8, the number of its heads.")


def resolve(config: StyleExperiment, corpus: Corpus) -> StyleExperiment:
    """The settings as they will run on `corpus`."""
    loss, train = settled(config.model, config.loss, config.train, bool(corpus.train))
    return replace(config, loss=loss, train=train)
