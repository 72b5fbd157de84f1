"""Other systems' output files in a report, and one set of judges for all its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from zipfile import is_zipfile

from datamodules.corpus import tidy
from experiments.report.runs import Comparison, Run, comparisons
from experiments.runs.folder import RunFolder
from experiments.runs.held_out import kept_held_out
from experiments.runs.outputs import Outputs
from experiments.style.baselines import baseline_outputs
from experiments.style.judges import Judging, find_judges, run_judges
from experiments.style.scoring import style_task
from restyle_io.errors import UserError
from restyle_io.messages import say
from scorers.files import read_scored
from scorers.measurement import flat_scores, per_line
from scorers.suite import JUDGED, Task
from scorers.tokens import mismatch

_OF_TRANSLATIONS = ("bleu", "nltk_bleu", "lowercase_bleu", "chrf")
_BY_JUDGES = (*JUDGED, "accuracy", "g_score")


@dataclass
class Given:
    """What no run supplies."""

    source: Path | None = None
    references: Sequence[Path] = ()
    judging: Judging = field(default_factory=Judging)


def compare_all(systems: Sequence[Path], given: Given) -> list[Comparison]:
    """Runs alone keep the scores that they recorded, unless a judge is asked for."""
    files = list(dict.fromkeys(path for path in systems if path.is_file() and not is_zipfile(path)))
    found = comparisons([path for path in systems if path not in files])
    if not files and (given.source or given.references):
        raise UserError("--source and --reference are for files of outputs. A run has its own.")
    for path in files:
        _place(path, found, given, path.name if [f.name for f in files].count(path.name) == 1 else str(path))
    for comparison in found:
        if given.judging != Judging() or not all(run.settings for run in comparison.runs):
            _score(comparison, given)
    return found


def _place(path: Path, found: list[Comparison], given: Given, name: str) -> None:
    """Add a file to the test set that it fits."""
    outputs, *references = read_scored([path, *given.references, *filter(None, [given.source])])
    inputs = references.pop() if given.source else []

    def fits(test: Outputs) -> bool:
        same_inputs = not inputs or list(map(tidy, inputs)) == list(map(tidy, test.inputs))
        return len(test.inputs) == len(outputs) and same_inputs and references in ([], test.references)

    fitting = [comparison for comparison in found if fits(comparison.first.test)]
    if len(fitting) == 1:
        test, systems = fitting[0].first.test._replace(outputs=outputs), fitting[0].systems
        systems[f"{name} (file)" if name in systems else name] = [Run(path, test)]
    elif inputs and not fitting:
        test = Outputs(inputs, outputs, references)
        found.append(Comparison({name: [Run(path, test)]}, []))
    else:
        sizes = ", ".join(f"{len(comparison.first.test.inputs):,}" for comparison in found) or "none"
        raise UserError(
            f"{path} has {len(outputs):,} lines, and must match one test set (the runs have {sizes}). "
            "Name its inputs with --source, and its references with --reference."
        )
    if warning := mismatch(outputs, test.references):
        say(f"{path}: {warning} That lowers its BLEU.")


def _score(comparison: Comparison, given: Given) -> None:
    task, names = _task(comparison.first, given)
    first = comparison.first
    for run in comparison.runs:
        wanted = [name for name in names if not run.settings or name in _BY_JUDGES]
        measured = task.measure_in_reach(run.test.outputs, wanted)
        run.metrics |= {f"test/{key}": value for key, value in flat_scores(measured).items()}
        run.judged = per_line({name: measured[name] for name in JUDGED if name in measured})
    baselines = baseline_outputs(task.inputs, task.references, task.styles) if task.inputs else {}
    for system, lines in baselines.items():
        scores = flat_scores(task.measure_in_reach(lines, names))
        first.metrics |= {f"test/baselines/{system}/{key}": value for key, value in scores.items()}


def _task(first: Run, given: Given) -> tuple[Task, Sequence[str]]:
    """That of the first system, with the names of its scores."""
    test, settings = first.test, first.settings
    if not settings:
        judges = find_judges(given.judging)
        wanted = [given.judging.to or judges.target] * len(test.inputs)
        task = Task(test.references, test.inputs, judges.words, wanted, panel=judges.panel)
    elif settings["kind"] == "style":
        folder = RunFolder(first.path)
        held, styles = kept_held_out(folder), (settings["data.source"], settings["data.target"])
        ends = accumulate(len(one.inputs) for one in held.test)
        sets = [one for one, end in zip(held.test, ends, strict=True) if end <= len(test.inputs)]
        task = style_task(sets, test, styles, held, run_judges(folder, given.judging))
    else:
        return Task(test.references), _OF_TRANSLATIONS if test.references else ()
    with_perplexity = "test/perplexity" in first.metrics
    return task, [name for name in task.possible() if name != "perplexity" or with_perplexity]
