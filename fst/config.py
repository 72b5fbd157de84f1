"""The settings of training and decoding. This module imports nothing heavy."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

Reorder = Literal["none", "source", "target", "both"]
Constraint = Literal["local", "ibm", "inverse-ibm"]
WIDEST_WINDOW = 62


@dataclass
class ModelConfig:
    order: int = 4
    """The order of the n-gram model over tuples."""
    lm_order: int = 4
    """The order of the target language model."""
    lm: str | None = None
    """An ARPA file to use as the target language model, in place of one trained on the pairs."""


@dataclass
class SpeechConfig:
    """The `decode.*` settings that every kind of translation has."""

    punctuate: bool = True
    """Insert punctuation into input that has none, before translating it."""
    asr_weight: float = 1.0
    """The weight of the recogniser's scores in a lattice or an n-best list."""

    def given(self) -> dict[str, Any]:
        """The decoder's settings that are not left to tuning."""
        return {key: value for key, value in asdict(self).items() if value is not None and key != "punctuate"}


@dataclass
class DecodeConfig(SpeechConfig):
    reorder: Reorder | None = None
    """Which side is permuted: `none`, `source`, `target` or `both`. Tuned if unset."""
    constraint: Constraint | None = None
    """The permutation automaton: `local`, `ibm` or `inverse-ibm`. Tuned if unset."""
    source_window: int | None = None
    """P for perm(F). Tuned if unset."""
    target_window: int | None = None
    """P for the permutations of the n-best. Tuned if unset."""
    insertion_penalty: float | None = None
    """W: the cost of each word written. A negative one makes output longer. Tuned if unset."""
    lexical_weight: float | None = None
    """The weight of each tuple's word-for-word probabilities, beside the joint model's 1. Tuned if unset."""
    source_jump: float | None = None
    """The cost of each position that perm(F) jumps. Tuned if unset."""
    target_jump: float | None = None
    """The cost of each position that the permutation of the n-best jumps. Tuned if unset."""
    lm_weight: float | None = None
    """The weight of the target language model. Tuned if unset."""
    length_penalty: float | None = None
    """The cost of each word when the reordered n-best are compared. Tuned if unset."""
    beam: int = 20
    """Hypotheses kept for each number of words covered. 0 turns pruning off."""
    target_beam: int = 6
    """The same, for the permutations of each of the n-best."""
    candidates: int = 16
    """The n of the n-best that target reordering chooses from."""


class Decoding(NamedTuple):
    """A `DecodeConfig` with nothing left open. With these defaults, decoding is best(F o T)."""

    reorder: Reorder = "none"
    constraint: Constraint = "local"
    source_window: int = 1
    target_window: int = 1
    insertion_penalty: float = 0.0
    lexical_weight: float = 0.0
    source_jump: float = 0.0
    target_jump: float = 0.0
    lm_weight: float = 0.0
    length_penalty: float = 0.0
    beam: int = 0
    target_beam: int = 0
    candidates: int = 1
    asr_weight: float = 1.0

    @property
    def permutes_source(self) -> bool:
        return self.reorder in ("source", "both")

    @property
    def permutes_target(self) -> bool:
        return self.reorder in ("target", "both")
