"""The two training stages of style transfer: the discriminator, then the generator."""

import hashlib
import json
import math
import shutil
from collections.abc import Callable
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

import torch

from datamodules.corpus import Corpus
from datamodules.habits import observe
from datamodules.modules import DiscriminatorData, JointData
from datamodules.tokenised import TokenisedCorpus, tokenise
from experiments.fitting import Record, fit
from experiments.run_folder import Metrics, RunFolder
from experiments.style_config import StyleExperiment
from experiments.tracking import Tracker
from lightning_modules.config import SCRATCH
from lightning_modules.discriminators import DISCRIMINATORS, Discriminator, load_discriminator
from lightning_modules.joint import JointTraining
from lightning_modules.model_folder import StyleModel
from lightning_modules.pretrained import start_generator
from restyle_io.atomic import atomic_path, write_json
from restyle_io.messages import say
from scorers.bleu import sacre_bleu
from scorers.overlap import copy_rate

DISCRIMINATOR_FILE = "discriminator.safetensors"
_DISCRIMINATOR_SHARE = 0.2  # of `train.max_minutes`, at most
_WATCHED = 64  # validation sentences decoded at each validation


def train_models(config: StyleExperiment, corpus: Corpus, folder: RunFolder, tracker: Tracker) -> Metrics:
    """Leave the best generator in `folder.model`. A stage that an earlier start finished is skipped."""
    if not (folder.checkpoints / "generator.json").exists():
        config = _fit_to(corpus, config)
        model, tokenised = _start(config, corpus)
        seconds = 60 * (config.train.max_minutes or math.inf)
        discriminator = None
        if config.loss.disc_weight:
            discriminator = _discriminator(config, model, tokenised, folder, tracker, seconds)
        seconds -= _read_record(folder, "discriminator").seconds
        _train_generator(config, model, discriminator, tokenised, folder, tracker, max(seconds, 1e-3))
    judge, writer = _read_record(folder, "discriminator"), _read_record(folder, "generator")
    metrics: Metrics = {"train/steps": writer.steps, "train/minutes": (judge.seconds + writer.seconds) / 60}
    metrics["train/steps_per_second"] = writer.steps / writer.step_seconds
    metrics |= {f"discriminator/{key}": value for key, value in (judge.best or {}).items()}
    metrics["valid/loss"] = (writer.best or {})["valid/loss"]
    return metrics | (
        {"valid/perplexity": math.exp(metrics["valid/loss"])} if corpus.valid[0].references else {}
    )


def _fit_to(corpus: Corpus, config: StyleExperiment) -> StyleExperiment:
    """The settings that follow from what the corpus and the model lack."""
    loss, train = config.loss, config.train
    if not corpus.train:
        say("There are no parallel pairs, so training is unsupervised (Section 4.6).")
        loss, train = replace(loss, forward_weight=0.5), replace(train, reverse_share=1.0)
    elif (loss.disc_weight or loss.cycle_weight) and not all(corpus.unlabeled):
        styles = (config.data.source, config.data.target)
        lacking = " or ".join(style for style, side in zip(styles, corpus.unlabeled, strict=True) if not side)
        say(f"No unlabeled {lacking} text: its losses use the parallel sentences (Section 5.2's variant).")
    if config.model.name == SCRATCH:
        train = replace(train, freeze_embeddings=False)
    return replace(config, loss=loss, train=train)


def _start(config: StyleExperiment, corpus: Corpus) -> tuple[StyleModel, TokenisedCorpus]:
    styles = [config.data.source, config.data.target]
    earlier = RunFolder(config.model.name)
    source = replace(config.model, name=str(earlier.model)) if earlier.config_file.exists() else config.model
    say(f"Model: {source.name}.")
    torch.manual_seed(config.seed)
    text = chain(corpus.train.source, corpus.train.target, *corpus.unlabeled)
    generator, subwords = start_generator(source, styles, text, config.train.dropout)
    generator.shared.requires_grad_(not config.train.freeze_embeddings)
    # Half the positions leaves room for an output longer than its input.
    tokenised = tokenise(corpus, subwords, min(config.data.max_tokens, generator.longest // 2), config.seed)
    habits = observe(corpus, [len(ids) for ids in tokenised.inputs[1]])
    both_ways = config.loss.forward_weight < 1 or config.loss.cycle_weight > 0
    writes = styles if both_ways else styles[1:]
    return StyleModel(generator, subwords, styles, writes, habits, tokenised.commonest()), tokenised


def _discriminator(
    config: StyleExperiment,
    model: StyleModel,
    corpus: TokenisedCorpus,
    folder: RunFolder,
    tracker: Tracker,
    seconds: float,
) -> Discriminator:
    settings, path = config.discriminator, folder.checkpoints / DISCRIMINATOR_FILE
    identity = json.dumps([model.styles, sorted(model.subwords.tokenizer.get_vocab().items())])
    trained_for = hashlib.sha256(identity.encode()).hexdigest()

    def reuse(earlier: RunFolder) -> Record:
        load_discriminator(earlier.checkpoints / DISCRIMINATOR_FILE, settings.kind, trained_for)
        with atomic_path(path) as partial:
            shutil.copyfile(earlier.checkpoints / DISCRIMINATOR_FILE, partial)
        say(f"Discriminator: reused from {earlier.path}.")
        return Record(best=_read_record(earlier, "discriminator").best)

    def train(checkpoint: Path) -> Record:
        if settings.reuse:
            return reuse(RunFolder(settings.reuse))
        size = model.generator.config["vocab_size"]
        torch.manual_seed(config.seed)
        stage = DISCRIMINATORS[settings.kind](
            settings, corpus.commonest(least=2)[: settings.vocabulary], size
        )
        return fit(
            "discriminator",
            stage,
            DiscriminatorData(
                corpus, settings.batch_tokens, settings.epochs, settings.max_steps, config.seed
            ),
            config,
            tracker,
            checkpoint=checkpoint,
            seconds=_DISCRIMINATOR_SHARE * seconds,
            keep=lambda: stage.save(path, trained_for),
        )

    _once(folder, "discriminator", train)
    return load_discriminator(path, settings.kind, trained_for)


def _train_generator(
    config: StyleExperiment,
    model: StyleModel,
    discriminator: Discriminator | None,
    corpus: TokenisedCorpus,
    folder: RunFolder,
    tracker: Tracker,
    seconds: float,
) -> None:
    loss, train = config.loss, config.train
    common = model.common_tokens(train.shortlist) if train.shortlist else None
    stage = JointTraining(model.generator, discriminator, loss, train, common)
    data = JointData(
        corpus,
        batch_tokens=train.batch_tokens,
        epochs=train.epochs,
        steps=train.steps,
        reverse_share=train.reverse_share if loss.forward_weight < 1 else 0,
        unlabeled_every=train.unlabeled_every if loss.disc_weight or loss.cycle_weight else None,
        on_parallel=loss.on_parallel,
        seed=config.seed,
    )

    def watch() -> dict[str, float]:
        """Greedy BLEU and copy rate on a few validation sentences, for the curves."""
        sources = (corpus.valid_pairs.sources or corpus.valid_sentences.sentences)[:_WATCHED]
        styles = [1 - style for style in corpus.valid_sentences.styles[: len(sources)]]
        inputs, outputs, references = (
            list(map(model.subwords.decode, side))
            for side in (sources, stage.generate(sources, styles), corpus.valid_pairs.targets[:_WATCHED])
        )
        bleu = {"valid/sample_bleu": sacre_bleu(outputs, [references]).value} if references else {}
        return bleu | {"valid/sample_copy_rate": copy_rate(inputs, outputs)}

    def run(checkpoint: Path) -> Record:
        return fit(
            "generator",
            stage,
            data,
            config,
            tracker,
            checkpoint=checkpoint,
            seconds=seconds,
            keep=lambda: model.save(folder.model, config.decode),
            more_metrics=watch,
        )

    _once(folder, "generator", run)


def _once(folder: RunFolder, name: str, stage: Callable[[Path], Record]) -> None:
    """Run a stage unless its record exists. Its checkpoint, several times the model's size, then goes."""
    record, checkpoint = folder.checkpoints / f"{name}.json", folder.checkpoints / f"{name}.ckpt"
    if not record.exists():
        write_json(record, asdict(stage(checkpoint)))
    checkpoint.unlink(missing_ok=True)


def _read_record(folder: RunFolder, name: str) -> Record:
    path = folder.checkpoints / f"{name}.json"
    return Record(**json.loads(path.read_bytes())) if path.exists() else Record()
