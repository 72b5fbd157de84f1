"""Recording a split's outputs and scores, for every kind of run."""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

from datamodules.corpus import EvalSet
from experiments.runs.folder import Metrics
from experiments.runs.outputs import Outputs

Written = tuple[EvalSet, Sequence[str]]  # a set, and a system's outputs for it


def record_split(
    split: str,
    written: Sequence[Written],
    score: Callable[[Sequence[EvalSet], Outputs], Metrics],
    folder: Path,
    pooled: bool = False,
    conform: Callable[[str], str] = str,
) -> Metrics:
    """`SPLIT/bleu` and so on are the first set's, or are `pooled` over all the sets.

    Each of several sets also gives `SPLIT/NAME/bleu`. `conform` puts raw references in the corpus's form.
    """
    groups = [([f"{split}/{part[0].name}"] if len(written) > 1 else [], [part]) for part in written]
    if pooled and len(written) > 1:
        groups.insert(0, ([], list(written)))
    metrics: Metrics = {}
    for place, (labels, parts) in enumerate(groups):
        sets = [held for held, _ in parts]
        columns = zip(*(held.references for held in sets), strict=False)
        outputs = Outputs(
            [line for held in sets for line in held.inputs],
            [line for _, lines in parts for line in lines],
            [list(map(conform, chain(*column))) for column in columns],
        )
        scores = score(sets, outputs)
        for label in [split] * (place == 0) + labels:
            outputs.write(folder, label.replace("/", "."))
            metrics |= {f"{label}/{key}": value for key, value in scores.items()}
    return metrics
