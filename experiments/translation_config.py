"""The settings of a translation experiment."""

from dataclasses import dataclass, field

from datamodules.translation import TranslationDataConfig
from experiments.config import Experiment
from fst.config import WIDEST_WINDOW, DecodeConfig, ModelConfig
from restyle_io.errors import UserError

_RANGES: dict[tuple[float, float], str] = {
    (0, 2**31 - 1): "seed wandb.samples",
    (1, 1000): "data.max_tokens decode.candidates",
    (1, 8): "model.order model.lm_order",
    (2, 100): "train.folds",
    (0, 10**6): "train.valid_weight train.max_minutes",
    (1, WIDEST_WINDOW): "decode.source_window decode.target_window",
    (0, 1000): """decode.beam decode.target_beam decode.lexical_weight decode.source_jump decode.target_jump
        decode.lm_weight decode.asr_weight""",
    (-1000, 1000): "decode.insertion_penalty decode.length_penalty",
}


@dataclass
class TranslationTrainConfig:
    valid_weight: float = 0.0
    """Above 0, the validation pairs join the training pairs with this weight once tuning is done."""
    folds: int = 10
    """The folds of the cross-validation that then scores the validation set."""
    max_minutes: float | None = None
    """Tuning stops this long after the start, and the run is scored and usable. Alignment always finishes."""


@dataclass
class TranslationExperiment(Experiment):
    kind: str = "fst"
    """Which system to train; the preset sets it."""
    data: TranslationDataConfig = field(default_factory=TranslationDataConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    train: TranslationTrainConfig = field(default_factory=TranslationTrainConfig)
    decode: DecodeConfig = field(default_factory=DecodeConfig)

    def check(self) -> None:
        self.check_ranges(_RANGES)
        if self.data.unlabeled_source:
            raise UserError("Translation has no use for data.unlabeled_source.")
        if self.data.alignments and self.train.valid_weight:
            raise UserError(
                "train.valid_weight needs the validation pairs aligned, so leave data.alignments out."
            )
        if self.model.lm and self.data.unlabeled_target:
            raise UserError("data.unlabeled_target trains the language model, which model.lm replaces.")
