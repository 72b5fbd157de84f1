"""A translation run from start to finish, and scoring one again."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from datamodules.corpus import Corpus
from datamodules.readers.translation import read_translation_corpus
from experiments.runs.folder import Metrics, RunFolder
from experiments.runs.outputs import Outputs
from experiments.translation.config import TranslationSettings
from experiments.translation.data import check_held_out, prepare
from experiments.translation.pipeline import Pipeline
from experiments.translation.scoring import score_split
from restyle_io.errors import UserError
from restyle_io.messages import say

_SHOWN = 4


def train(config: TranslationSettings, callbacks: Sequence[object] = ()) -> RunFolder:
    """Read and check everything first, so that a mistake leaves no folder behind."""
    if callbacks:
        raise UserError("Translation is not trained under Lightning, so it takes no callbacks.")
    corpus = read_translation_corpus(config.data, config.seed)
    prepared = prepare(config, corpus)
    with RunFolder(config.run.dir).claim(config, corpus.files) as folder:
        if folder.finished:
            say(f"{folder.path} is already finished.")
        else:
            from experiments.runs.tracking import track
            from experiments.translation.training import train_and_score

            with track(config, folder) as tracker:
                metrics = train_and_score(config, corpus, prepared, folder, tracker)
                tracker.log_samples("samples", _samples(corpus, folder))
                tracker.log(metrics)
                folder.finish(metrics)
            shutil.rmtree(folder.checkpoints)  # all that they held is in the model now
            folder.checkpoints.mkdir()
    samples = _samples(corpus, folder)
    for source, output in zip(samples["input"], samples["output"][:_SHOWN], strict=False):
        say(f"  {source}\n    {output}")
    say(f"{summary(folder.metrics())}\nTo use it: restyle translate {folder.path} FILE")
    return folder


def evaluate(config: TranslationSettings, folder: RunFolder, outputs: Path) -> Metrics:
    """Decode and score again with `config`'s data and decoding, adding intervals."""
    corpus = read_translation_corpus(config.data, config.seed)
    check_held_out(corpus)
    pipeline = Pipeline.load(folder.model, config)
    metrics: Metrics = {"decode/reorder": pipeline.decoding.reorder} if config.kind == "fst" else {}
    # A model that was trained on the validation pairs cannot be scored on them.
    for split, sets in (("valid", [] if config.train.valid_weight else corpus.valid), ("test", corpus.test)):
        metrics |= score_split(pipeline, split, sets, outputs, intervals=True)
    say(summary(metrics))
    return metrics


def _samples(corpus: Corpus, folder: RunFolder) -> dict[str, Sequence[str]]:
    return Outputs.read(folder.outputs, "test" if corpus.test else "valid").columns()


def summary(metrics: Metrics) -> str:
    scores = [
        f"{split} {metrics[key]:.1f}"
        for split in ("valid", "cross-validation", "test")
        if (key := f"{split}/lowercase_bleu") in metrics
    ]
    mode = f", with decode.reorder={metrics['decode/reorder']}" if "decode/reorder" in metrics else ""
    return f"BLEU, lower-cased{mode}: {', '.join(scores)}."
