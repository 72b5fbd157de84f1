"""A style-transfer run from start to finish."""

from datamodules.corpus import Corpus
from datamodules.files import existing
from datamodules.reading import read_corpus
from experiments.run_folder import RunFolder
from experiments.style_config import StyleExperiment
from experiments.style_summary import summary
from restyle_io.messages import say


def train(config: StyleExperiment) -> RunFolder:
    """Read and check everything first, so that a mistake stops the run before any model loads."""
    corpus = read_corpus(config.data, config.seed)
    with RunFolder(config.run.dir).claim(config, corpus.files) as folder:
        if folder.finished:
            say(f"{folder.path} is already finished.")
        else:
            if config.discriminator.reuse:
                existing(config.discriminator.reuse, "discriminator.reuse")
            _train_and_score(config, corpus, folder)
    say(f"{summary(folder.metrics())}\nTo use it: restyle rewrite {folder.path} FILE")
    return folder


def _train_and_score(config: StyleExperiment, corpus: Corpus, folder: RunFolder) -> None:
    # These take seconds to import.
    from experiments.style_scoring import score_run
    from experiments.style_training import train_models
    from experiments.tracking import track

    with track(config, folder) as tracker:
        metrics = train_models(config, corpus, folder, tracker)
        metrics |= score_run(config, corpus, folder, tracker)
        tracker.log(metrics)
        folder.finish(metrics)
