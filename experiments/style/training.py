"""The two training stages of style transfer: the discriminator, then the generator."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from datamodules.corpus import Corpus
from datamodules.modules import JointData
from datamodules.tokenised import TokenisedCorpus
from experiments.runs import cluster
from experiments.runs.fitting import fit, saved_step
from experiments.runs.folder import Metrics, RunFolder
from experiments.runs.stages import Record, checkpoint_file, read_record, run_once
from experiments.runs.supervisor import Supervisor
from experiments.runs.tracking import Tracker
from experiments.style.config import StyleExperiment
from experiments.style.data import prepare
from experiments.style.discriminator import frozen_discriminator
from lightning_modules.backbones.lora import add_adapters
from lightning_modules.backbones.pretrained import start_generator
from lightning_modules.config import SCRATCH
from lightning_modules.discriminators import Discriminator
from lightning_modules.hardware import choose_device, training_precision
from lightning_modules.joint import JointTraining
from lightning_modules.model_folder import StyleModel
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
    callbacks: Sequence[Any] = (),
) -> None:
    """Leave the best generator in `folder.model`. Of several processes, only the first has a tracker."""
    config = _fit_to(corpus, config)
    model, tokenised = _start(config, corpus)
    seconds = 60 * (config.train.max_minutes or math.inf)
    discriminator = None
    if config.loss.disc_weight:
        discriminator = frozen_discriminator(
            config, model, tokenised, folder, tracker, _DISCRIMINATOR_SHARE * seconds
        )
    seconds -= read_record(folder.checkpoints, "discriminator").seconds
    _train_generator(config, model, discriminator, tokenised, folder, tracker, max(seconds, 1e-3))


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


def _fit_to(corpus: Corpus, config: StyleExperiment) -> StyleExperiment:
    """The settings that follow from what the corpus and the model lack."""
    loss, train = config.loss, config.train
    if not corpus.train:
        say("There are no parallel pairs, so training is unsupervised (Section 4.6).")
        loss, train = replace(loss, forward_weight=0.5), replace(train, reverse_share=1.0)
        if not (loss.disc_weight and loss.cycle_weight):  # either loss alone would pick a degenerate model
            train = replace(train, validations=1)
    elif (loss.disc_weight or loss.cycle_weight) and not all(corpus.unlabeled):
        styles = (config.data.source, config.data.target)
        lacking = " or ".join(style for style, side in zip(styles, corpus.unlabeled, strict=True) if not side)
        say(f"No unlabeled {lacking} text: its losses use the parallel sentences (Section 5.2's variant).")
    if config.model.name == SCRATCH:
        train = replace(train, freeze_embeddings=False)
    if not train.freeze_embeddings:
        train = replace(train, rank=None)
    precision: Any = training_precision(train.precision, choose_device(config.device), bool(train.rank))
    return replace(config, loss=loss, train=replace(train, precision=precision))


def _start(config: StyleExperiment, corpus: Corpus) -> tuple[StyleModel, TokenisedCorpus]:
    styles = [config.data.source, config.data.target]
    earlier = RunFolder(config.model.name)
    source = replace(config.model, name=str(earlier.model)) if earlier.config_file.exists() else config.model
    say(f"Model: {source.name}.")
    torch.manual_seed(config.seed)
    text = chain(corpus.train.source, corpus.train.target, *corpus.unlabeled)
    generator, subwords = start_generator(source, styles, text, config.train.dropout)
    generator.shared.requires_grad_(not config.train.freeze_embeddings)
    if config.train.rank:
        add_adapters(generator, config.train.rank, config.train.precision == "int8")
    return prepare(config, corpus, generator, subwords)


def _train_generator(
    config: StyleExperiment,
    model: StyleModel,
    discriminator: Discriminator | None,
    corpus: TokenisedCorpus,
    folder: RunFolder,
    tracker: Tracker | None,
    seconds: float,
) -> None:
    loss, train = config.loss, config.train
    common = model.common_tokens(train.shortlist) if train.shortlist else None

    def has_style(sentence: Sequence[int], style: int) -> bool:
        """A generator that trained on its own copies would learn to copy."""
        return model.leaning.of_text(model.subwords.decode(sentence), style) > 0

    stage = JointTraining(model.generator, discriminator, loss, train, common, has_style)
    batches = partial(
        JointData,
        corpus,
        batch_tokens=train.batch_tokens,
        epochs=train.epochs,
        reverse_share=train.reverse_share if loss.forward_weight < 1 else 0,
        unlabeled_every=train.unlabeled_every if loss.disc_weight or loss.cycle_weight else None,
        on_parallel=loss.on_parallel,
        seed=config.seed,
    )
    data, checkpoint = batches(steps=train.steps), checkpoint_file(folder.checkpoints, "generator")
    # Made-up pairs are not saved, so a stopped run may have begun with more steps than they now come to.
    if not corpus.parallel and (done := saved_step(checkpoint)) > data.steps:
        data = batches(steps=done + 1)

    def watch() -> dict[str, float]:
        """Greedy BLEU and copy rate on a few validation sentences, for the curves."""
        sources = (corpus.valid_pairs.sources or corpus.valid_sentences.sentences)[:_WATCHED]
        styles = [1 - style for style in corpus.valid_sentences.styles[: len(sources)]]
        inputs, outputs, references = (
            list(map(model.subwords.decode, side))
            for side in (sources, stage.generate(sources, styles), corpus.valid_pairs.targets[:_WATCHED])
        )
        bleu = {"valid/sample_bleu": sacre_bleu(outputs, [references]).value} if references else {}
        return bleu | {"valid/sample_copy_rate": copy_rate(inputs, outputs).value}

    def run(checkpoint: Path) -> Record:
        keep = partial(model.save, folder.model, config.decode)
        supervisor = Supervisor("generator", stage, config, tracker, checkpoint, seconds, keep, watch)
        return fit(supervisor, data, together=True)

    if cluster.is_first():
        run_once(folder.checkpoints, "generator", run)
    else:
        run(checkpoint)
