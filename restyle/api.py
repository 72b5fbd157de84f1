"""The Python API. Each function imports what it needs, so that `import restyle` is instant."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from restyle_io.errors import UserError

if TYPE_CHECKING:
    from pytorch_lightning import Callback


def train(experiment: str | Path, *overrides: str, callbacks: Sequence["Callback"] = ()) -> Path:
    """Train a preset or a YAML file, with `key=value` overrides, and return the run folder.

    `callbacks` join the Lightning Trainer's own.
    """
    from experiments.kinds import KINDS
    from experiments.loading import load_config

    config = load_config(str(experiment), overrides)
    return Path(resolve_name(KINDS[config.kind].train)(config, callbacks).path)


def load(model: str | Path, *overrides: str) -> Any:
    """A run folder, an exported file or `formality`, with `key=value` overrides such as `decode.beam=1`.

    A rewriter has `rewrite(lines, to=...)`, and a translator has `translate(lines)`.
    """
    from experiments.runs.folder import RunFolder

    if (Path(model) / "discriminator.safetensors").is_file():
        from lightning_modules.discriminators import load_discriminator

        if overrides:
            raise UserError(f"{model} is a discriminator, which takes no settings.")
        return load_discriminator(model)
    if RunFolder(model).kind == "style":
        from restyle.rewrite import load_rewriter

        return load_rewriter(model, overrides)
    from restyle.translator import Translator

    return Translator(model, overrides)


def export(run: str | Path, file: str | Path) -> Path:
    """Write a run's model as one small file, which `load` and every command take."""
    from experiments.export import export

    return export(run, file)


def score(
    outputs: Sequence[str],
    *references: Sequence[str],
    source: Sequence[str] | None = None,
    to: str | Sequence[str] | None = None,
    metrics: str | Sequence[str] | None = None,
    per_line: bool = False,
    **judging: Any,
) -> Any:
    """`restyle score` on lists of lines: a dict of scores and signatures or, `per_line`, a list of dicts.

    `to` may name a style for each line. `judging` takes `judge`, `sentiment`, `fluency_model` and so on.
    """
    from experiments.style.judges import Judging, find_judges
    from scorers import measurement
    from scorers.suite import Task

    sides = [outputs, *references, *([] if source is None else [source])]
    if any(isinstance(lines, str) for lines in sides):
        raise TypeError("score takes lists of lines, not strings")
    wanted = [to or ""] * len(outputs) if to is None or isinstance(to, str) else list(to)
    if not wanted or {len(lines) for lines in sides} != {len(wanted)}:
        raise UserError("Scoring needs some outputs, and every other list of the same length.")
    judges = find_judges(Judging.of(**judging), wanted)
    wanted = [style or judges.target for style in wanted]
    task = Task(references, () if source is None else source, judges.words, wanted, panel=judges.panel)
    measured = task.measure_chosen(outputs, metrics, per_line)
    return measurement.per_line(measured) if per_line else measurement.flat_scores(measured)


def evaluate(run: str | Path, *overrides: str, **judging: Any) -> dict[str, Any]:
    """Every score of a finished run, with intervals, under `decode.*` and `data.*` overrides.

    `judging` is as for `score`, and `to` is the `judge`'s label for the run's target style.
    """
    from experiments.runs.evaluation import evaluate
    from experiments.style.judges import Judging

    return evaluate(run, overrides, Judging.of(**judging))


def report(
    *systems: str | Path,
    folder: str | Path = "runs",
    source: str | Path | None = None,
    references: Sequence[str | Path] = (),
    **judging: Any,
) -> Path:
    """Write `report.html`, `report.md` and `report.tex` in `folder`, and return the page's path.

    A system is a run, a folder of runs, or a file of outputs. Without a run, files need their `source`.
    """
    from experiments.report.others import Given
    from experiments.report.write import write_report
    from experiments.style.judges import Judging

    given = Given(Path(source) if source else None, list(map(Path, references)), Judging.of(**judging))
    return write_report([Path(system).expanduser() for system in systems], Path(folder), given)
