"""The two training stages of style transfer: the discriminator, then the generator."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback

from datamodules.corpus import Corpus
from datamodules.modules import StyleDataModule
from experiments.runs import cluster
from experiments.runs.fitting import fit, steps_for
from experiments.runs.folder import Metrics, RunFolder
from experiments.runs.stages import Record, checkpoint_file, read_record, run_once
from experiments.runs.supervisor import Supervisor
from experiments.runs.tracking import Tracker
from experiments.style.config import StyleExperiment, resolve
from experiments.style.discriminator import frozen_discriminator
from experiments.style.parent import pairs_to_rehearse
from lightning_modules.hardware import training_precision
from lightning_modules.joint import JointTraining
from restyle_io.devices import choose_device
from restyle_io.messages import say
from scorers.bleu import sacre_bleu
from scorers.overlap import copy_rate

_DISCRIMINATOR_SHARE = 0.2  # of `train.max_minutes`, at most
_WATCHED = 64  # validation sentences decoded at each validation


def train_models(
    config: StyleExperiment,
    corpus: Corpus,
    folder: RunFolder,
    tracker: Tracker | None,
    callbacks: Sequence[Callback] = (),
) -> None:
    """Leave the best generator in `folder.model`. Of several processes, only the first has a tracker.

    `callbacks` join the generator's Trainer.
    """
    config, data = _for_this_machine(config, corpus), StyleDataModule.of(config.data, config.seed, corpus)
    stage = _start(config, data)
    seconds = 60 * (config.train.max_minutes or math.inf)
    if config.loss.disc_weight:
        stage.discriminator = frozen_discriminator(
            config, stage, data, folder, tracker, _DISCRIMINATOR_SHARE * seconds
        )
    seconds = max(seconds - read_record(folder.checkpoints, "discriminator").seconds, 1e-3)

    def run(checkpoint: Path) -> Record:
        keep, watch = partial(stage.save, folder.model), partial(_watch, stage, data)
        supervisor = Supervisor("generator", stage, config, tracker, checkpoint, seconds, keep, watch)
        # A model grows surer by training on its own rewrites, which raises its loss even as they improve.
        supervisor.keeps_last = stage.teacher is not None
        return fit(supervisor, data, callbacks, together=True)

    if cluster.is_first():
        run_once(folder.checkpoints, "generator", run)
    else:
        run(checkpoint_file(folder.checkpoints, "generator"))


def training_metrics(corpus: Corpus, folder: RunFolder) -> Metrics:
    first, second = (read_record(folder.checkpoints, name) for name in ("discriminator", "generator"))
    loss = (second.best or {})["valid/loss"]
    metrics = {
        "train/steps": second.steps,
        "train/minutes": (first.seconds + second.seconds) / 60,
        "train/steps_per_second": second.steps / second.step_seconds,
        "valid/loss": loss,
    }
    metrics |= {"valid/perplexity": math.exp(loss)} if corpus.valid[0].references else {}
    return metrics | {f"discriminator/{key}": value for key, value in (first.best or {}).items()}


def _for_this_machine(config: StyleExperiment, corpus: Corpus) -> StyleExperiment:
    config = resolve(config, corpus)
    train = config.train
    precision: Any = training_precision(train.precision, choose_device(config.device), bool(train.rank))
    return replace(config, train=replace(train, precision=precision))


def _start(config: StyleExperiment, data: StyleDataModule) -> JointTraining:
    corpus, train = data.corpus, config.train
    if not corpus.train:
        say("There are no parallel pairs, so training is unsupervised (Section 4.6).")
    elif config.loss.needs_unlabeled and not all(corpus.unlabeled):
        lacking = " or ".join(
            style for style, side in zip(data.styles, corpus.unlabeled, strict=True) if not side
        )
        say(f"No unlabeled {lacking} text: its losses use the parallel sentences (Section 5.2's variant).")
    say(f"Model: {config.model.name}.")
    data.rehearsed = pairs_to_rehearse(config, corpus)
    torch.manual_seed(config.seed)
    stage = JointTraining(config.model, config.loss, train, config.decode)
    stage.learn_from(data)
    steps = train.steps or steps_for(train.epochs, stage)
    stage.plan = stage.batches.plan(steps, exactly=bool(train.steps))
    return stage


def _watch(stage: JointTraining, data: StyleDataModule) -> dict[str, float]:
    """Greedy BLEU and copy rate on a few validation sentences, for the curves."""
    pairs, alone = stage.encode(list(islice(chain.from_iterable(data.val_dataloader()), _WATCHED)))
    sources, styles = pairs.sources or alone.sentences, pairs.styles or [1 - style for style in alone.styles]
    if not sources:
        return {}
    inputs, outputs, references = (
        list(map(stage.model.subwords.decode, side))
        for side in (sources, stage.generate(sources, styles), pairs.targets)
    )
    bleu = {"valid/sample_bleu": sacre_bleu(outputs, [references]).value} if references else {}
    return bleu | {"valid/sample_copy_rate": copy_rate(inputs, outputs).value}
