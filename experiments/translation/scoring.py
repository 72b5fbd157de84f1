"""Scoring a translation system: the tuning objective, the held-out sets, and cross-validation."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import regex
from sacrebleu.metrics.bleu import BLEU

from datamodules.corpus import EvalSet, fingerprint
from datamodules.iwslt.release import NamedInputs
from datamodules.iwslt.segments import btec_line
from experiments.runs.folder import Metrics
from experiments.runs.outputs import Outputs
from experiments.translation.pipeline import Pipeline
from fst.surface.tokens import UNSPACED, Tokenizer
from restyle_io.lines import write_lines
from scorers.measurement import Measurement, flat_scores, ratio
from scorers.suite import Task


class LowercaseBleu:
    """sacreBLEU on lower-cased text: 13a tokens, or characters where the target is written without spaces."""

    def __init__(self, references: Sequence[Sequence[str]], tokenizer: Tokenizer) -> None:
        text = "".join(references[0])
        unspaced = tokenizer.characters and len(regex.findall(UNSPACED, text)) > 0.3 * len(text)
        self._metric = BLEU(
            lowercase=True,
            force=True,
            tokenize="zh" if tokenizer.simplify else "char" if unspaced else "13a",
            references=[list(map(tokenizer.normalize, column)) for column in references],
        )
        self.signature = str(self._metric.get_signature())

    def __call__(self, outputs: Sequence[str]) -> float:
        return self._metric.corpus_score(outputs, None).score

    # sacreBLEU's own significance tests use these private methods in the same way.
    def statistics(self, row: int, output: str) -> list[int]:
        references = self._metric._ref_cache[row]  # type: ignore[index]
        return self._metric._compute_segment_statistics(self._metric._preprocess_segment(output), references)

    def from_statistics(self, sums: np.ndarray) -> float:
        return self._metric._compute_score_from_stats(sums.tolist()).score

    def measure(self, outputs: Sequence[str]) -> dict[str, Measurement]:
        """BLEU, and the precision and recall of the outputs as bags of words."""
        counts = np.array([self.statistics(row, output) for row, output in enumerate(outputs)], float)
        return {
            "lowercase_bleu": Measurement(counts, self.from_statistics, self.signature),
            "bag_precision": ratio(counts[:, 2], counts[:, 0], self.signature),
            "bag_recall": ratio(counts[:, 2], counts[:, 1], self.signature),
        }


def score_split(
    pipeline: Pipeline, split: str, sets: Sequence[EvalSet], folder: Path, intervals: bool = False
) -> Metrics:
    """The first set gives `SPLIT/bleu` and so on. Where there are several, each gives `SPLIT/NAME/bleu`."""
    metrics: Metrics = {}
    for held in sets:
        outputs, scores = pipeline.best(held.inputs), {}
        if held.references:
            bleu = LowercaseBleu(held.references, pipeline.system.languages.target_tokenizer)
            measured = Task(held.references).measure(outputs, ("bleu", "nltk_bleu", "chrf"))
            scores = flat_scores(measured | bleu.measure(outputs), intervals)
        scores |= {
            f"punctuation/{key}": value for key, value in pipeline.punctuator.scores(held.inputs).items()
        }
        for label in [split] * (held is sets[0]) + [f"{split}/{held.name}"] * (len(sets) > 1):
            metrics |= {f"{label}/{key}": value for key, value in scores.items()}
            Outputs(held.inputs, outputs, held.references).write(folder, label.replace("/", "."))
        if isinstance(held, NamedInputs):
            write_lines(folder / f"{held.name}.ids.txt", map(btec_line, held.ids, outputs))
    return metrics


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
