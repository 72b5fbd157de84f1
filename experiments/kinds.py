"""The kinds of experiment, named by import path so that choosing one imports nothing heavy."""

from typing import NamedTuple


class Kind(NamedTuple):
    config: str  # an `Experiment` dataclass
    train: str  # a function from that dataclass to the finished `RunFolder`


KINDS = {
    "style": Kind("experiments.style_config:StyleExperiment", "experiments.style:train"),
    "fst": Kind("experiments.translation_config:TranslationExperiment", "experiments.translation:train"),
} | dict.fromkeys(
    ("seq-maxent", "bow-maxent", "combined"),
    Kind("experiments.translation_config:MaxentExperiment", "experiments.translation:train"),
)
