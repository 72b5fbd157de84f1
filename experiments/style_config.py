"""The settings of a style-transfer experiment."""

import math
from dataclasses import dataclass, field
from functools import reduce
from typing import Literal

from datamodules.config import StyleDataConfig
from experiments.config import Experiment
from lightning_modules.config import DecodeConfig, DiscriminatorConfig, LossConfig, ModelConfig, TrainConfig
from restyle_io.errors import UserError

_TINY = 1e-12
# The least and the most that a setting may be, when it is not None.
_RANGES = {
    (0, 2**32 - 1): "seed",
    (1, math.inf): """data.max_unlabeled model.layers model.width model.heads model.vocabulary train.steps
        train.batch_tokens train.unlabeled_every train.shortlist train.validations train.patience
        discriminator.width discriminator.vocabulary discriminator.batch_tokens discriminator.max_steps""",
    (_TINY, math.inf): """train.epochs train.max_minutes train.lr train.clip discriminator.lr
        discriminator.epochs decode.prune""",
    (0, math.inf): """loss.disc_weight loss.cycle_weight train.weight_decay train.checkpoint_minutes
        discriminator.lm_weight wandb.samples""",
    (_TINY, 1): "loss.forward_weight train.reverse_share",
    (0, 0.99): "loss.label_smoothing train.unlabeled_start train.warmup train.dropout",
    (2, 500): "data.max_tokens",
    (0, 10): "decode.fidelity",
    (1, 200): "decode.beam",
    (256, math.inf): "decode.shortlist",
    (-10, 10): "decode.length_penalty",
}


@dataclass
class StyleExperiment(Experiment):
    recipe: str = "paper"
    """A row of Table 3: `base`, `cnn`, `lm`, `lm-mmi` or `paper`. It sets the loss weights."""
    device: Literal["auto", "cuda", "mps", "cpu"] = "auto"
    """`auto` takes the first of these that the machine has."""
    data: StyleDataConfig = field(default_factory=StyleDataConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    discriminator: DiscriminatorConfig = field(default_factory=DiscriminatorConfig)
    loss: LossConfig = field(default_factory=LossConfig)
    train: TrainConfig = field(default_factory=TrainConfig)
    decode: DecodeConfig = field(default_factory=DecodeConfig)

    def check(self) -> None:
        for (least, most), keys in _RANGES.items():
            for key in keys.split():
                value = reduce(getattr, key.split("."), self)
                if isinstance(value, int | float) and not (least <= value <= most and math.isfinite(value)):
                    lower = "above 0" if least == _TINY else f"at least {least}"
                    upper = f" and at most {most}" if most < math.inf else ""
                    raise UserError(f"{key}={value} must be {lower}{upper}.")
        if self.model.width % self.model.heads:
            raise UserError("model.width must be a multiple of model.heads.")
        if self.discriminator.width % 8:
            raise UserError("discriminator.width must be a multiple of 8, the number of its heads.")
