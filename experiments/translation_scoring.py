"""Scoring a translation system: the tuning objective, the held-out sets, and cross-validation."""

from collections.abc import Callable, Sequence

import numpy as np
import regex
from sacrebleu.metrics.bleu import BLEU

from datamodules.corpus import EvalSet, fingerprint
from datamodules.iwslt import NamedInputs
from datamodules.segments import btec_line
from experiments.run_folder import Metrics, RunFolder
from experiments.tracking import Tracker
from fst.config import Decoding
from fst.system import System
from fst.text import UNSPACED, Tokenizer
from restyle_io.lines import write_lines
from restyle_io.messages import say
from scorers.bleu import bleu_scores

_SHOWN = 4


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


def score_run(
    system: System, decoding: Decoding, sets: dict[str, list[EvalSet]], folder: RunFolder, tracker: Tracker
) -> Metrics:
    """The first set of a split gives `SPLIT/bleu` and so on. A set with a name gives `SPLIT/NAME/bleu`."""
    metrics: Metrics = {}
    for split, group in sets.items():
        for held in group:
            outputs = system.best(held.inputs, decoding)
            label = "/".join(filter(None, (split, held.name)))
            lines = map(btec_line, held.ids, outputs) if isinstance(held, NamedInputs) else outputs
            write_lines(folder.outputs / f"{label.replace('/', '.')}.txt", lines)
            if held.references:
                bleu = LowercaseBleu(held.references, system.languages.target_tokenizer)
                scores = bleu_scores(outputs, held.references)
                scores |= {"lowercase_bleu": bleu(outputs), "lowercase_bleu_signature": bleu.signature}
                for prefix in {label, split} if held is group[0] else {label}:
                    metrics |= {f"{prefix}/{key}": value for key, value in scores.items()}
            if split == "test" and held is group[0]:
                _show(held, outputs, tracker)
    return metrics


def _show(held: EvalSet, outputs: Sequence[str], tracker: Tracker) -> None:
    columns = {"input": held.inputs, "output": outputs}
    tracker.log_samples("test/samples", columns | dict(zip(["reference"], held.references, strict=False)))
    for source, output in zip(held.inputs, outputs[:_SHOWN], strict=False):
        say(f"  {source}\n    {output}")


def cross_validate(
    valid: EvalSet, folds: int, seed: int, decoding: Decoding, train_without: Callable[[np.ndarray], System]
) -> list[str]:
    """Each sentence's translation by a system trained without its fold. Equal sources share a fold."""
    _, groups = np.unique(list(map(fingerprint, valid.inputs)), return_inverse=True)
    fold_of = np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % folds
    outputs = np.empty(len(valid.inputs), object)
    for fold in np.unique(fold_of):
        rows = np.flatnonzero(fold_of == fold)
        outputs[rows] = train_without(rows).best([valid.inputs[row] for row in rows], decoding)
    return list(outputs)
