"""The first training stage: a frozen discriminator, trained here or taken from another run."""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import torch
from filelock import FileLock

from datamodules.modules import DiscriminatorData
from datamodules.tokenised import TokenisedCorpus, commonest
from experiments.runs import cluster
from experiments.runs.fitting import fit
from experiments.runs.folder import RunFolder
from experiments.runs.stages import Record, is_done, read_record, run_once
from experiments.runs.supervisor import Supervisor
from experiments.runs.tracking import Tracker
from experiments.style.config import StyleExperiment
from lightning_modules.discriminators import DISCRIMINATORS, Discriminator, load_discriminator
from lightning_modules.model_folder import StyleModel
from restyle_io.atomic import atomic_path
from restyle_io.messages import say

STAGE = "discriminator"
_FILE = "discriminator.safetensors"


def frozen_discriminator(
    config: StyleExperiment,
    model: StyleModel,
    corpus: TokenisedCorpus,
    folder: RunFolder,
    tracker: Tracker | None,
    seconds: float,
) -> Discriminator:
    settings = config.discriminator
    trained_for = _digest(model.styles, sorted(model.subwords.tokenizer.get_vocab().items()))

    def train(checkpoint: Path) -> Record:
        torch.manual_seed(config.seed)
        known = commonest(corpus.sentences(0) + corpus.sentences(1), least=2)[: settings.vocabulary]
        stage = DISCRIMINATORS[settings.kind](settings, known, model.generator.config["vocab_size"])
        data = DiscriminatorData(
            corpus, settings.batch_tokens, settings.epochs, settings.max_steps, config.seed
        )
        keep = partial(stage.save, checkpoint.with_name(_FILE), trained_for)
        return fit(Supervisor(STAGE, stage, config, tracker, checkpoint, seconds, keep), data)

    def copy_from(other: Path) -> Record:
        load_discriminator(other / _FILE, settings.kind, trained_for)
        with atomic_path(folder.checkpoints / _FILE) as copy:
            shutil.copyfile(other / _FILE, copy)
        return read_record(other, STAGE)

    def obtain(checkpoint: Path) -> Record:
        if settings.reuse:
            return _reused(RunFolder(settings.reuse).checkpoints, copy_from)
        if not settings.shared:
            return train(checkpoint)
        wanted = asdict(replace(settings, shared=None)), config.train.max_minutes, trained_for
        home = (
            Path(settings.shared).expanduser()
            / _digest(wanted, corpus.sentences(0), corpus.sentences(1))[:16]
        )
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / ".lock"):  # of several trials at once, one trains and the others wait
            if is_done(home, STAGE):
                return _reused(home, copy_from)
            run_once(home, STAGE, train)
            return copy_from(home)

    if cluster.is_first():
        run_once(folder.checkpoints, STAGE, obtain)
    cluster.from_first(None)
    return load_discriminator(folder.checkpoints / _FILE, settings.kind, trained_for)


def _reused(other: Path, copy_from: Callable[[Path], Record]) -> Record:
    """It has its accuracy, and has cost this run no time."""
    record = Record(best=copy_from(other).best)
    say(f"Discriminator: reused from {other}.")
    return record


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()
