"""The kinds of experiment, named by import path so that choosing one imports nothing heavy."""

from typing import NamedTuple


class Kind(NamedTuple):
    config: str  # an `Experiment` dataclass
    train: str  # a function from that dataclass, and any callbacks, to the finished `RunFolder`
    run: str  # a subclass of `Run`


_STYLE = "experiments.style.run:train", "experiments.style.run:StyleRun"
_TRANSLATION = "experiments.translation.run:train", "experiments.translation.run:TranslationRun"
KINDS = {
    "style": Kind("experiments.style.config:StyleExperiment", *_STYLE),
    "fst": Kind("experiments.translation.config:TranslationExperiment", *_TRANSLATION),
} | dict.fromkeys(
    ("seq-maxent", "bow-maxent", "combined"),
    Kind("experiments.translation.config:MaxentExperiment", *_TRANSLATION),
)
