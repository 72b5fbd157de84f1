"""Training stages. Their records tell a restart what is done, and a cache lets runs share them."""

import json
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from restyle_io.atomic import write_json
from restyle_io.errors import UserError
from restyle_io.integrity import seal, verify


@dataclass
class Record:
    """How far a stage has come. Until the stage ends it lives in its checkpoint."""

    seconds: float = 0.0
    step_seconds: float = 0.0  # the part of them spent in optimiser steps
    steps: int = 0
    best: dict[str, float] | None = None  # the validation metrics of the kept model
    stale: int = 0  # validations since then


def is_done(checkpoints: Path, name: str) -> bool:
    return (checkpoints / f"{name}.json").exists()


def checkpoint_file(checkpoints: Path, name: str) -> Path:
    return checkpoints / f"{name}.ckpt"


def read_record(checkpoints: Path, name: str) -> Record:
    """An empty record for a stage that has not run."""
    path = checkpoints / f"{name}.json"
    try:
        return Record(**json.loads(path.read_bytes())) if path.exists() else Record()
    except (ValueError, TypeError):
        raise UserError(f"{path} is damaged.") from None


def run_once(checkpoints: Path, name: str, stage: Callable[[Path], Record]) -> None:
    """Run a stage unless it is done. Its checkpoint, several times the model's size, then goes."""
    checkpoint = checkpoint_file(checkpoints, name)
    if not is_done(checkpoints, name):
        write_json(checkpoints / f"{name}.json", asdict(stage(checkpoint)))
    checkpoint.unlink(missing_ok=True)


def cached_stage(
    cache: Path, name: str, inputs: object, stage: Callable[[Path], Record]
) -> tuple[Path, bool]:
    """The folder in which `stage` left its files, beside its checkpoint, and whether they were there before.

    `inputs` name the folder, so it is never stale. Of several runs at once, one trains and the others wait.
    """
    import joblib

    home = cache.expanduser() / f"{name}-{joblib.hash(inputs)}"
    home.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(home.with_name(f".{home.name}.lock")):
        try:
            verify(home)
        except UserError:
            shutil.rmtree(home)
        home.mkdir(exist_ok=True)
        if not (reused := is_done(home, name)):
            run_once(home, name, stage)
            seal(home)
    return home, reused
