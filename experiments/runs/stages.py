"""The record of each training stage in a run's `checkpoints/`, which is how a restart knows what is done."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from restyle_io.atomic import write_json
from restyle_io.errors import UserError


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
