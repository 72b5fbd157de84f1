"""A style-transfer run from start to finish, and scoring one again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from datamodules.corpus import Corpus
from datamodules.readers.files import existing
from datamodules.readers.style import read_corpus
from experiments.runs import cluster
from experiments.runs.folder import Metrics, RunFolder
from experiments.runs.outputs import Outputs
from experiments.runs.stages import is_done
from experiments.style.config import StyleExperiment
from experiments.style.summary import summary
from restyle_io.messages import say

_SHOWN = 6


def train(config: StyleExperiment, callbacks: Sequence[Any] = ()) -> RunFolder:
    """Read and check everything first, so that a mistake stops the run before any model loads."""
    corpus = read_corpus(config.data, config.seed)
    folder = RunFolder(config.run.dir)
    if config.discriminator.reuse and not is_done(folder.checkpoints, "discriminator"):
        existing(config.discriminator.reuse, "discriminator.reuse")
    with cluster.connected():
        if not cluster.is_first():
            _help_to_train(config, corpus, folder, callbacks)
            return folder
        with folder.claim(config, corpus.files):
            untrained = cluster.from_first(
                not folder.finished and not is_done(folder.checkpoints, "generator")
            )
            if folder.finished:
                say(f"{folder.path} is already finished.")
            else:
                _train_and_score(config, corpus, folder, untrained, callbacks)
    test = Outputs.read(folder.outputs, "test")
    for before, after in zip(test.inputs, test.outputs[:_SHOWN], strict=False):
        say(f"  before: {before}\n  after:  {after}")
    say(f"{summary(folder.metrics())}\nTo use it: restyle rewrite {folder.path} FILE")
    return folder


def evaluate(config: StyleExperiment, folder: RunFolder, outputs: Path, fluency_model: str) -> Metrics:
    """Decode and score again with `config`'s data and decoding, adding fluency and intervals."""
    corpus = read_corpus(config.data, config.seed)
    metrics = _score(config, corpus, folder, outputs, thorough=True, fluency_model=fluency_model)
    say(summary(metrics))
    return metrics


# The imports below take seconds, so they wait until the input has proved sound.
def _help_to_train(
    config: StyleExperiment, corpus: Corpus, folder: RunFolder, callbacks: Sequence[Any]
) -> None:
    from experiments.style.training import train_models

    if cluster.from_first(False):  # whether the first process finds the generator untrained
        train_models(config, corpus, folder, None, callbacks)


def _train_and_score(
    config: StyleExperiment, corpus: Corpus, folder: RunFolder, untrained: bool, callbacks: Sequence[Any]
) -> None:
    from experiments.runs.tracking import track
    from experiments.style.scoring import train_judge
    from experiments.style.training import train_models, training_metrics
    from experiments.style.tuning import tune_decoding

    with track(config, folder) as tracker:
        if untrained:
            train_models(config, corpus, folder, tracker, callbacks)
        tune_decoding(config, corpus.valid[0], folder.model)
        metrics = training_metrics(corpus, folder)
        judge, metrics["judge/accuracy"] = train_judge(corpus, (config.data.source, config.data.target))
        judge.save(folder.judge)
        metrics |= _score(config, corpus, folder, folder.outputs)
        tracker.log_samples("test/samples", Outputs.read(folder.outputs, "test").columns())
        tracker.log({key: value for key, value in metrics.items() if "/baselines/" not in key})
        folder.finish(metrics)


def _score(
    config: StyleExperiment, corpus: Corpus, folder: RunFolder, outputs: Path, **settings: Any
) -> Metrics:
    from experiments.style.scoring import Scoring
    from lightning_modules.decoding.rewriter import Rewriter
    from scorers.judge import Judge

    rewriter = Rewriter.load(folder.model, config.decode, config.device)
    rewriter.rewrite(["Ready."])  # a single line takes other kernels, which are so compiled before it is used
    model, judge = rewriter.model, Judge.load(folder.judge)
    return Scoring(
        corpus, model.styles, model.writes, rewriter.rewrite, model.habits.conform, judge, outputs, **settings
    ).run()
