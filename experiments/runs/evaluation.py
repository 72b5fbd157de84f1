"""`restyle evaluate`: scoring a trained model again, into a folder of its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from datamodules.config import DataConfig
from datamodules.corpus import HeldOut
from datamodules.readers.folder import SPLITS, read_own_set
from experiments.kinds import KINDS
from experiments.loading import parse_overrides, slug
from experiments.runs.folder import Metrics, RunFolder
from experiments.runs.held_out import has_held_out, kept_held_out
from experiments.runs.record import file_hashes
from experiments.runs.skeleton import Run
from experiments.style.judges import Judging
from restyle_io.atomic import write_json
from restyle_io.errors import UserError
from restyle_io.messages import say

PLAIN = "default"  # the evaluation with no overrides


def evaluate(path: str | Path, overrides: Sequence[str], judging: Judging) -> Metrics:
    """The run's own outputs and metrics stay as they are."""
    folder = RunFolder(path)
    kind = resolve_name(KINDS[folder.kind].run)
    run: Run = kind(folder.config_for_use(overrides, kind.usable), folder)
    if not folder.is_model_only:
        folder.metrics()  # it must be finished
    home = Path("runs", f"{folder.path.name}.evaluations") if folder.is_model_only else folder.evaluations
    destination = home / (slug(parse_overrides(overrides)) or PLAIN)
    metrics = run.score_again(_held_out(run), destination, judging)
    write_json(destination / "metrics.json", dict(sorted(metrics.items())))
    say(f"{run.summary(metrics)}\nThe scores, their intervals and the outputs are in {destination}.")
    return metrics


def _held_out(run: Run) -> HeldOut:
    """The run's own sets, unless the settings name others. Nothing is ever split off again."""
    data, trained = run.config.data, run.folder.config().data
    asked = {key.removeprefix("data.") for key in run.config.asked if key.startswith("data.")}
    if (data.target, data.source) == (trained.source, trained.target) and data.source:
        raise UserError(f"This model is scored from {trained.source} to {trained.target}.")
    published = data.layout not in ("folder", "sample")
    # IWSLT's sets go by name, and a run of format 1 kept too little of a published corpus.
    if asked & {"root", "layout", "domain"} or (
        published and (not has_held_out(run.folder) or (asked and data.layout == "iwslt"))
    ):
        return _of_corpus(run)
    files = {key: getattr(data, key) for key in asked if key.startswith(SPLITS)}
    if asked - {"encoding"} and not files:
        raise UserError(f"data.{min(asked - {'encoding'})} has no effect on the run's own held-out sets.")
    named = DataConfig(source=data.source, target=data.target, encoding=data.encoding, **files)
    own = kept_held_out(run.folder)
    valid, test = (read_own_set(named, split) or getattr(own, split) for split in SPLITS)
    if not test and run.folder.is_model_only:
        raise UserError(f"{run.folder.path} holds no test sentences. Name some with data.test.")
    return replace(own, valid=valid, test=test)


def _of_corpus(run: Run) -> HeldOut:
    corpus = run.read()
    held = corpus.for_scoring()
    for split in SPLITS:
        if getattr(held, split) and split not in corpus.files.values():  # it was split off just now
            is_same = set(file_hashes(corpus.files).values()) <= set(run.folder.data_files().values())
            if split == "test" and not is_same:
                raise UserError(
                    f"{run.config.data.root} has no test set, and one split off now might have been trained "
                    "on. Leave data.root out for the run's own, or name one with data.test."
                )
            setattr(held, split, getattr(kept_held_out(run.folder), split))
    return held
