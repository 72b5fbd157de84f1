"""The settings of the MaxEnt systems. This module imports nothing heavy."""

from dataclasses import dataclass
from typing import Any

from fst.config import WIDEST_WINDOW, Constraint, ModelConfig, SpeechConfig, unset_by_default


@dataclass
class MaxentModelConfig(ModelConfig):
    context: int = 6
    """d: the sequential classifiers see this many source tokens on each side."""
    seq_c: float = 2.0
    """C for the sequential classifiers: the weight of the log loss beside the L1 norm's 1."""
    bag_c: float = 2.0
    """C for the bag's classifiers."""
    word_classes: int = 64
    """How many classes each language's words are sorted into."""


@dataclass(unsafe_hash=True)
class LogLinear(SpeechConfig):
    """The log-linear decoder's settings. Each weight multiplies the feature of its name."""

    tuple_weight: float = 0.0
    """The weight of the n-gram model over tuples, in `combined`. Tuned if unset."""
    seq_weight: float = 0.0
    """The weight of the sequential classifiers. Tuned if unset."""
    bag_weight: float = 0.0
    """The weight of the bag's classifiers. Tuned if unset."""
    lexical_weight: float = 0.0
    """The weight of each tuple's word-for-word probabilities. Tuned if unset."""
    order_weight: float = 0.0
    """The weight of the model of word order. Tuned if unset; 0 leaves the order to the language models."""
    joint_weight: float = 0.0
    """The weight of the neural joint model, in `combined`. Tuned if unset, or 0 on a small corpus."""
    lm_weight: float = 0.0
    """The weight of the target language model. Tuned if unset."""
    class_lm_weight: float = 0.0
    """The weight of the language model over word classes. Tuned if unset."""
    length_penalty: float = 0.0
    """The cost of each word written. Tuned if unset."""
    insertion_penalty: float = 0.0
    """What the first pass expects the second to charge for a word. Tuned if unset."""
    empty_penalty: float = 0.0
    """The cost of each tuple that writes nothing. Tuned if unset."""
    repeat_penalty: float = 0.0
    """The cost of writing a word again. Tuned if unset."""
    threshold: float = 0.5
    """In `bow-maxent`, the bag holds the words whose probability is above this. Tuned if unset."""
    deletion_penalty: float = 0.0
    """In `bow-maxent`, the cost of leaving out a word of the bag. Tuned if unset."""
    target_jump: float = 0.0
    """The cost of each position that reordering jumps. Tuned if unset."""
    target_window: int = WIDEST_WINDOW
    """P for reordering. If unset, it is 62 for a bag, which is no limit on a sentence, and otherwise 16."""
    constraint: Constraint = "local"
    """The permutation automaton."""
    beam: int = 0
    """Hypotheses kept for each number of words covered: if unset, 20, or 40 for a bag. 0 keeps all."""
    target_beam: int = 0
    """The same, for the permutations of each of the n-best: 6 if unset."""
    candidates: int = 1
    """The n of the n-best that reordering chooses from: 48 if unset."""


@unset_by_default
class MaxentDecodeConfig(LogLinear):
    constraint = "local"


_EVERY = {"target_jump": 0.03, "constraint": "local", "asr_weight": 1.0, "punctuate": True}
_TUPLES = _EVERY | {"target_window": 16, "beam": 20, "target_beam": 6, "candidates": 48}
STARTS: dict[str, dict[str, Any]] = {
    "seq-maxent": _TUPLES
    | {"seq_weight": 1.5, "lexical_weight": 0.2}
    | {"order_weight": 1.1, "lm_weight": 0.45, "class_lm_weight": 0.35}
    | {"length_penalty": -3.5, "insertion_penalty": 2.9, "empty_penalty": 2.3, "repeat_penalty": 0.8},
    "bow-maxent": _EVERY
    | {"bag_weight": 1.1, "lm_weight": 0.45, "class_lm_weight": 0.38, "deletion_penalty": 3.7}
    | {"threshold": 0.05, "target_window": WIDEST_WINDOW, "beam": 40},
    "combined": _TUPLES
    | {"tuple_weight": 0.3, "seq_weight": 0.85, "bag_weight": 0.43, "lexical_weight": 0.25}
    | {"joint_weight": 0.45, "order_weight": 1.0, "lm_weight": 0.3, "class_lm_weight": 0.37}
    | {"length_penalty": -4.0, "insertion_penalty": 2.3, "empty_penalty": 1.0, "repeat_penalty": 0.3},
}
"""The settings that each system has, and where tuning starts. A system has the models that these weigh."""
