"""The kinds of experiment, named by import path so that choosing one imports nothing heavy."""

from typing import NamedTuple


class Kind(NamedTuple):
    config: str  # an `Experiment` dataclass
    train: str  # a function from that dataclass to the finished `RunFolder`


KINDS = {
    "style": Kind("experiments.style.config:StyleExperiment", "experiments.style.run:train"),
    "fst": Kind("experiments.translation.config:TranslationExperiment", "experiments.translation.run:train"),
} | dict.fromkeys(
    ("seq-maxent", "bow-maxent", "combined"),
    Kind("experiments.translation.config:MaxentExperiment", "experiments.translation.run:train"),
)
