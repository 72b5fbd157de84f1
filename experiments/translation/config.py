"""The settings of a translation experiment."""

from dataclasses import dataclass, field

from datamodules.readers.translation import TranslationDataConfig
from experiments.config import Experiment, RunConfig
from fst.config import WIDEST_WINDOW, DecodeConfig, ModelConfig, SpeechConfig
from maxent.config import STARTS, MaxentDecodeConfig, MaxentModelConfig
from restyle_io.errors import UserError

Ranges = dict[tuple[float, float], str]
_RANGES: Ranges = {
    (0, 2**31 - 1): "seed wandb.samples",
    (1, 1000): "data.max_tokens decode.candidates",
    (1, 8): "model.order model.lm_order",
    (2, 100): "train.folds",
    (0, 10**6): "train.valid_weight train.max_minutes",
    (1, WIDEST_WINDOW): "decode.target_window",
    (0, 1000): """decode.beam decode.target_beam decode.lexical_weight decode.target_jump decode.lm_weight
        decode.asr_weight""",
    (-1000, 1000): "decode.insertion_penalty decode.length_penalty",
}
_FST_RANGES: Ranges = {(1, WIDEST_WINDOW): "decode.source_window", (0, 1000): "decode.source_jump"}
_MAXENT_RANGES: Ranges = {
    (1, 20): "model.context",
    (0.01, 1000): "model.seq_c model.bag_c",
    (1, 500): "model.word_classes",
    (0.001, 0.999): "decode.threshold",
    (0, 20): """decode.tuple_weight decode.seq_weight decode.bag_weight decode.order_weight decode.lm_weight
        decode.class_lm_weight decode.joint_weight""",
    (-100, 100): "decode.empty_penalty decode.repeat_penalty decode.deletion_penalty",
}


@dataclass
class TranslationRunConfig(RunConfig):
    shared: str | None = None
    """A folder in which runs share their alignments and classifiers, so that each is trained once."""


@dataclass
class TranslationTrainConfig:
    valid_weight: float = 0.0
    """Above 0, the validation pairs join the training pairs with this weight once tuning is done."""
    folds: int = 10
    """The folds of the cross-validation that then scores the validation set."""
    max_minutes: float | None = None
    """Tuning stops this long after the start, and the run is scored and usable. Models always finish."""


@dataclass
class TranslationSettings(Experiment):
    """What every kind of translation has."""

    kind: str = "fst"
    """Which system to train; the preset sets it."""
    run: TranslationRunConfig = field(default_factory=TranslationRunConfig)
    data: TranslationDataConfig = field(default_factory=TranslationDataConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    train: TranslationTrainConfig = field(default_factory=TranslationTrainConfig)
    decode: SpeechConfig = field(default_factory=SpeechConfig)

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


@dataclass
class TranslationExperiment(TranslationSettings):
    decode: DecodeConfig = field(default_factory=DecodeConfig)

    def check(self) -> None:
        super().check()
        self.check_ranges(_FST_RANGES)


@dataclass
class MaxentExperiment(TranslationSettings):
    kind: str = "combined"
    """Which system to train; the preset sets it."""
    model: MaxentModelConfig = field(default_factory=MaxentModelConfig)
    decode: MaxentDecodeConfig = field(default_factory=MaxentDecodeConfig)

    def check(self) -> None:
        super().check()
        self.check_ranges(_MAXENT_RANGES)
        if unused := sorted(self.decode.given().keys() - STARTS[self.kind].keys()):
            raise UserError(f"{self.kind} has no use for decode.{unused[0]}.")
        if self.kind == "bow-maxent" and self.data.alignments:
            raise UserError("bow-maxent has no use for data.alignments.")
