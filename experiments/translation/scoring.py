"""Scoring a translation system: the tuning objective, the held-out sets, and cross-validation."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from datamodules.corpus import EvalSet, fingerprint
from datamodules.iwslt.segments import btec_line
from experiments.runs.folder import Metrics
from experiments.runs.outputs import Outputs
from experiments.runs.scoring import record_split
from experiments.translation.pipeline import Pipeline
from fst.surface.tokens import Tokenizer
from restyle_io.lines import write_lines
from scorers.bleu import Counts, sacre_metric
from scorers.measurement import Measurement, flat_scores, ratio
from scorers.suite import Task


class LowercaseBleu(Counts):
    """Blind to letter case, and to the script of Chinese where the tokeniser is."""

    def __init__(self, references: Sequence[Sequence[str]], tokenizer: Tokenizer) -> None:
        super().__init__(sacre_metric(references, lowercase=True), references, tokenizer.normalize)
        self.reference = cache(self.reference)  # type: ignore[method-assign]  # tuning asks again and again

    def __call__(self, outputs: Sequence[str]) -> float:
        return self.measurement(outputs).value

    def measure(self, outputs: Sequence[str]) -> dict[str, Measurement]:
        """BLEU, and the precision and recall of the outputs as bags of words."""
        bleu = self.measurement(outputs)
        written, wanted, matched = bleu.statistics.T[:3]
        return {
            "lowercase_bleu": bleu,
            "bag_precision": ratio(matched, written, self.signature),
            "bag_recall": ratio(matched, wanted, self.signature),
        }


def score_split(
    pipeline: Pipeline, split: str, sets: Sequence[EvalSet], folder: Path, intervals: bool = False
) -> Metrics:
    def score(parts: Sequence[EvalSet], scored: Outputs) -> Metrics:
        scores: Metrics = {}
        if scored.references:
            bleu = LowercaseBleu(scored.references, pipeline.system.languages.target_tokenizer)
            measured = Task(scored.references).measure(scored.outputs, ("bleu", "nltk_bleu", "chrf"))
            scores = flat_scores(measured | bleu.measure(scored.outputs), intervals)
        marks = pipeline.punctuator.scores(parts[0].inputs)
        return scores | {f"punctuation/{key}": value for key, value in marks.items()}

    written = [(held, pipeline.best(held.inputs)) for held in sets]
    for held, outputs in written:
        if held.ids:
            write_lines(folder / f"{held.name}.ids.txt", map(btec_line, held.ids, outputs))
    return record_split(split, written, score, folder)


def cross_validate(
    valid: EvalSet, folds: int, seed: int, train_without: Callable[[np.ndarray], Pipeline]
) -> list[str]:
    """Each sentence's translation by a system trained without its fold. Equal sources share a fold."""
    _, groups = np.unique(list(map(fingerprint, valid.inputs)), return_inverse=True)
    fold_of = np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % folds
    outputs = np.empty(len(valid.inputs), object)
    for fold in np.unique(fold_of):
        rows = np.flatnonzero(fold_of == fold)
        outputs[rows] = train_without(rows).best([valid.inputs[row] for row in rows])
    return list(outputs)
