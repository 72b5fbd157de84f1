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
    if RunFolder(model).config().kind == "style":
        from restyle.rewrite import load_rewriter

        return load_rewriter(model, overrides)
    from restyle.translator import Translator

    return Translator(model, overrides)


def export(run: str | Path, file: str | Path) -> Path:
    """Write a run's model as one small file, which `load` and every command take."""
    from experiments.export import export

    return export(run, file)


def score(outputs: Sequence[str], *references: Sequence[str]) -> dict[str, Any]:
    """`bleu` (sacreBLEU) and `nltk_bleu` (the paper's) with their signatures, from lists of lines."""
    from scorers.bleu import bleu_scores

    if any(isinstance(lines, str) for lines in (outputs, *references)):
        raise TypeError("score takes lists of lines, not strings")
    if not outputs or {len(lines) for lines in references} != {len(outputs)}:
        raise UserError("Scoring needs some outputs, and at least one reference list of the same length.")
    return bleu_scores(outputs, references)


def evaluate(run: str | Path, *overrides: str, fluency_model: str | None = None) -> dict[str, Any]:
    """Every score of a finished run, with intervals, under `decode.*` and `data.*` overrides."""
    from experiments.runs.evaluation import evaluate
    from scorers.suite import FLUENCY_MODEL

    return evaluate(run, overrides, fluency_model or FLUENCY_MODEL)


def report(*runs: str | Path, folder: str | Path = "runs") -> Path:
    """Write `report.html`, `report.md` and `report.tex` in `folder`, and return the page's path."""
    from experiments.report.write import write_report

    return write_report([Path(run) for run in runs], Path(folder))
