"""Tuning each kind of translation system for BLEU on the validation set."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from datamodules.corpus import EvalSet
from experiments.runs.tracking import Tracker
from experiments.translation.scoring import LowercaseBleu
from fst import tune as fst_tuning
from fst.config import Decoding
from fst.search.inputs import from_lines
from fst.surface.pieces import MOST_TOKENS
from fst.system import System
from maxent.config import STARTS, LogLinear
from maxent.decode import decode
from maxent.system import MaxentSystem
from maxent.tuning import weights as maxent_tuning
from restyle_io.messages import say
from restyle_text.arrays import Ragged

_MOST_SENTENCES = 1000
_MOST_TOKENS = 12_000  # for the log-linear systems, whose n-best lists are all held at once


def _spread(valid: EvalSet, rows: np.ndarray, step: int) -> EvalSet:
    inputs, *references = (
        [lines[row] for row in rows[::step]] for lines in (valid.inputs, *valid.references)
    )
    say(f"Tuning on {len(inputs):,} sentences.")
    return EvalSet(inputs, references)


def tune_fst(
    system: System, valid: EvalSet, given: Mapping[str, Any], deadline: float, tracker: Tracker
) -> dict[Decoding, float]:
    """Each reordering mode's settings and score, best first."""
    valid = _spread(valid, np.arange(len(valid.inputs)), math.ceil(len(valid.inputs) / _MOST_SENTENCES))
    bleu = LowercaseBleu(valid.references, system.languages.target_tokenizer)

    def score(decoding: Decoding) -> float:
        value = bleu(system.best(valid.inputs, decoding))
        tracker.log({f"tune/{decoding.reorder}/trial_bleu": value})
        return value

    scores = fst_tuning.tune(score, given, deadline)
    say(f"Reordering: {', '.join(f'{decoding.reorder} {value:.1f}' for decoding, value in scores.items())}.")
    return scores


def tune_maxent(
    kind: str,
    system: MaxentSystem,
    valid: EvalSet,
    given: Mapping[str, Any],
    deadline: float,
    tracker: Tracker,
) -> LogLinear:
    languages, start = system.languages, LogLinear(**STARTS[kind] | dict(given))
    lengths = np.array([len(languages.source_tokenizer.guarded(line)) for line in valid.inputs])
    if not len(rows := np.flatnonzero((lengths > 0) & (lengths <= MOST_TOKENS))):
        return start
    valid = _spread(
        valid, rows, math.ceil(max(len(rows) / _MOST_SENTENCES, lengths[rows].sum() / _MOST_TOKENS))
    )
    inputs = from_lines(valid.inputs, languages.source_tokenizer)
    source, write = languages.source(inputs), languages.writer(inputs)
    # References are for whole lines, so a line's sentences are decoded as one here.
    source = source.reading(Ragged(source.tokens.values, source.tokens.offsets[inputs.first_piece]))
    bleu = LowercaseBleu(valid.references, languages.target_tokenizer)

    def score(sums: np.ndarray) -> float:
        tracker.log({"tune/trial_bleu": (value := bleu.from_statistics(sums))})
        return value

    return maxent_tuning.tune(
        lambda weights: decode(source, system.models, system.lm, weights, maxent_tuning.NBEST),
        lambda row, ids: bleu.statistics(row, write(row, ids)),
        score,
        start,
        STARTS[kind].keys() - given.keys(),
        deadline,
    )
