"""The first training stage: a frozen discriminator, trained here or taken from another run."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import torch

from datamodules.modules import StyleDataModule
from experiments.runs import cluster
from experiments.runs.fitting import fit, steps_for
from experiments.runs.folder import RunFolder
from experiments.runs.stages import Record, cached_stage, read_record, run_once
from experiments.runs.supervisor import Supervisor
from experiments.runs.tracking import Tracker
from experiments.style.config import StyleExperiment
from lightning_modules.discriminators import DISCRIMINATORS, load_discriminator
from lightning_modules.joint import JointTraining
from lightning_modules.lifecycle.discriminator import FILE, Discriminator, fingerprint
from restyle_io.errors import UserError
from restyle_io.messages import say

STAGE = "discriminator"


def frozen_discriminator(
    config: StyleExperiment,
    generator: JointTraining,
    data: StyleDataModule,
    folder: RunFolder,
    tracker: Tracker | None,
    seconds: float,
) -> Discriminator:
    settings, model = config.discriminator, generator.model
    sides = [generator.tokenised.sentences(style) for style in (0, 1)]

    def train(checkpoint: Path) -> Record:
        torch.manual_seed(config.seed)
        stage = DISCRIMINATORS[settings.kind](config.model, settings)
        stage.learn_from_ids(data, sides, model.subwords, model.generator.vocabulary_size)
        stage.plan = stage.batches.plan(min(settings.max_steps, steps_for(settings.epochs, stage)))
        keep = partial(stage.save, checkpoint.parent)
        return fit(Supervisor(STAGE, stage, config, tracker, checkpoint, seconds, keep), data)

    def load(checkpoints: Path) -> Discriminator:
        loaded = load_discriminator(checkpoints, model)
        if loaded.kind != settings.kind:
            raise UserError(
                f"{checkpoints / FILE} holds the {loaded.kind} discriminator, and this run uses the "
                f"{settings.kind} one."
            )
        return loaded

    def copy_from(other: Path) -> Record:
        load(other).save(folder.checkpoints)
        return read_record(other, STAGE)

    def obtain(checkpoint: Path) -> Record:
        if settings.reuse:
            return _reused(RunFolder(settings.reuse).checkpoints, copy_from)
        if not settings.shared:
            return train(checkpoint)
        subwords = fingerprint(model.styles, model.subwords)
        wanted = asdict(replace(settings, shared=None)), config.train.max_minutes, subwords
        home, reused = cached_stage(Path(settings.shared), STAGE, json.dumps([wanted, *sides]), train)
        return _reused(home, copy_from) if reused else copy_from(home)

    if cluster.is_first():
        run_once(folder.checkpoints, STAGE, obtain)
    cluster.from_first(None)
    return load(folder.checkpoints)


def _reused(other: Path, copy_from: Callable[[Path], Record]) -> Record:
    """It has its accuracy, and has cost this run no time."""
    record = Record(best=copy_from(other).best)
    say(f"Discriminator: reused from {other}.")
    return record
