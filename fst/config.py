"""The settings of training and decoding. This module imports nothing heavy."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, TypeVar

Reorder = Literal["none", "source", "target", "both"]
Constraint = Literal["local", "ibm", "inverse-ibm"]
WIDEST_WINDOW = 62
Config = TypeVar("Config", bound="SpeechConfig")


@dataclass
class ModelConfig:
    order: int = 4
    """The order of the n-gram model over tuples."""
    lm_order: int = 4
    """The order of the target language model."""
    lm: str | None = None
    """An ARPA file to use as the target language model, in place of one trained on the pairs."""


@dataclass(kw_only=True)
class SpeechConfig:
    """The `decode.*` settings that every kind of translation has."""

    punctuate: bool = True
    """Insert punctuation into input that has none, before translating it."""
    asr_weight: float = 1.0
    """The weight of the recogniser's scores in a lattice or an n-best list."""

    def given(self) -> dict[str, Any]:
        """The settings that are not left to tuning."""
        return {key: value for key, value in asdict(self).items() if value is not None}


def unset_by_default(config: type[Config]) -> type[Config]:
    """Make a decoder's settings a user's: each is None, for tuning to fill, unless `config` gives a value."""
    for setting in fields(config)[len(fields(SpeechConfig)) :]:
        if setting.name in vars(config):
            config.__annotations__[setting.name] = setting.type
        else:
            config.__annotations__[setting.name] = setting.type | None  # type: ignore[operator]
            setattr(config, setting.name, None)
    return dataclass(config)


@dataclass(unsafe_hash=True)
class Decoding(SpeechConfig):
    """The finite-state decoder's settings. With these values, decoding is best(F o T)."""

    reorder: Reorder = "none"
    """Which side is permuted: `none`, `source`, `target` or `both`. Tuned if unset."""
    constraint: Constraint = "local"
    """The permutation automaton: `local`, `ibm` or `inverse-ibm`. Tuned if unset."""
    source_window: int = 1
    """P for perm(F). Tuned if unset."""
    target_window: int = 1
    """P for the permutations of the n-best. Tuned if unset."""
    insertion_penalty: float = 0.0
    """W: the cost of each word written. A negative one makes output longer. Tuned if unset."""
    lexical_weight: float = 0.0
    """The weight of each tuple's word-for-word probabilities, beside the joint model's 1. Tuned if unset."""
    source_jump: float = 0.0
    """The cost of each position that perm(F) jumps. Tuned if unset."""
    target_jump: float = 0.0
    """The cost of each position that the permutation of the n-best jumps. Tuned if unset."""
    lm_weight: float = 0.0
    """The weight of the target language model. Tuned if unset."""
    length_penalty: float = 0.0
    """The cost of each word when the reordered n-best are compared. Tuned if unset."""
    beam: int = 0
    """Hypotheses kept for each number of words covered. 0 turns pruning off."""
    target_beam: int = 0
    """The same, for the permutations of each of the n-best."""
    candidates: int = 1
    """The n of the n-best that target reordering chooses from."""

    @property
    def permutes_source(self) -> bool:
        return self.reorder in ("source", "both")

    @property
    def permutes_target(self) -> bool:
        return self.reorder in ("target", "both")


@unset_by_default
class DecodeConfig(Decoding):
    beam = 20
    target_beam = 6
    candidates = 16
