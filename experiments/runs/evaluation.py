"""`restyle evaluate`: scoring a finished run again, into a folder of its own."""

from collections.abc import Sequence
from pathlib import Path

from experiments.loading import parse_overrides, slug
from experiments.runs.folder import Metrics, RunFolder
from experiments.style import run as style
from restyle_io.atomic import write_json
from restyle_io.messages import say

PLAIN = "default"  # the evaluation with no overrides


def evaluate(run: str | Path, overrides: Sequence[str], fluency_model: str) -> Metrics:
    """The run's own outputs and metrics stay as they are."""
    folder = RunFolder(run)
    is_style = folder.config().kind == "style"
    config = folder.config_for_use(
        overrides, ("decode.", "data.", "device") if is_style else ("decode.", "data.")
    )
    folder.metrics()  # it must be finished
    destination = folder.evaluations / (slug(parse_overrides(overrides)) or PLAIN)
    if is_style:
        metrics = style.evaluate(config, folder, destination, fluency_model)
    else:
        from experiments.translation import run as translation  # imports numba

        metrics = translation.evaluate(config, folder, destination)
    write_json(destination / "metrics.json", dict(sorted(metrics.items())))
    say(f"The scores, their intervals and the outputs are in {destination}.")
    return metrics
