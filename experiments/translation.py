"""A translation run from start to finish."""

from datamodules.translation import read_translation_corpus
from experiments.run_folder import Metrics, RunFolder
from experiments.translation_config import TranslationExperiment
from experiments.translation_data import prepare
from restyle_io.messages import say


def train(config: TranslationExperiment) -> RunFolder:
    """Read and check everything first, so that a mistake leaves no folder behind."""
    corpus = read_translation_corpus(config.data, config.seed)
    prepared = prepare(config, corpus)
    with RunFolder(config.run.dir).claim(config, corpus.files) as folder:
        if folder.finished:
            say(f"{folder.path} is already finished.")
        else:
            from experiments.tracking import track
            from experiments.translation_training import train_and_score

            with track(config, folder) as tracker:
                metrics = train_and_score(config, corpus, prepared, folder, tracker)
                tracker.log(metrics)
                folder.finish(metrics)
    say(f"{summary(folder.metrics())}\nTo use it: restyle translate {folder.path} FILE")
    return folder


def summary(metrics: Metrics) -> str:
    scores = [
        f"{split} {metrics[key]:.1f}"
        for split in ("valid", "cross-validation", "test")
        if (key := f"{split}/lowercase_bleu") in metrics
    ]
    return f"BLEU, lower-cased, with decode.reorder={metrics['decode/reorder']}: {', '.join(scores)}."
