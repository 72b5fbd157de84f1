"""One entry point for every style corpus."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from datamodules.config import StyleDataConfig
from datamodules.corpus import Corpus, fingerprint, usable_unlabeled
from datamodules.readers.bookcorpus import read_books
from datamodules.readers.files import Reader, existing
from datamodules.readers.folder import extra_unlabeled, read_folder, read_outside
from datamodules.readers.gyafc import read_gyafc
from datamodules.readers.sentiment import read_sentiment
from datamodules.readers.twitter import read_tweets
from restyle_io.errors import UserError
from restyle_io.memory import enough_memory
from restyle_io.messages import say

SAMPLE = Path(__file__).parents[1] / "samples" / "demo"


@enough_memory("Free some, or train on less text.")
def read_corpus(config: StyleDataConfig, seed: int) -> Corpus:
    """The corpus with all its unlabeled text, from which every held-out sentence is removed."""
    reader, names = Reader(config.encoding), (config.source, config.target)
    extra = [
        _some(read(reader, existing(path, key)), path, key) if path else iter(())
        for read, path, key in (
            (read_tweets, config.twitter, "data.twitter"),
            (read_books, config.bookcorpus, "data.bookcorpus"),
        )
    ]
    if config.layout in ("folder", "sample"):
        corpus = read_folder(replace(config, root=config.root or _default_root(config)), seed)
    else:
        corpus = read_gyafc(config) if config.layout == "gyafc" else read_sentiment(config)
        extra = [chain(*both) for both in zip(extra, extra_unlabeled(reader, config), strict=True)]
        if config.valid:
            corpus.valid = [read_outside(reader, config.valid, "valid", names)]
        if config.test:
            corpus.test = [read_outside(reader, config.test, "test", names)]

    held_out = corpus.held_out()
    source, target = (
        usable_unlabeled(chain(own, more), held_out, config.max_unlabeled, seed)
        for own, more in zip(corpus.unlabeled, extra, strict=True)
    )
    corpus.unlabeled = source, target
    corpus.files += reader.files
    if not corpus.train and not (source and target):
        raise UserError("No training text is left in one style once held-out sentences are removed.")
    _describe(corpus, config)
    return corpus


def _some(sentences: Iterator[str], path: str, key: str) -> Iterator[str]:
    if (first := next(sentences, None)) is None:
        raise UserError(f"{key}: {path} holds no usable sentence.")
    yield first
    yield from sentences


def _default_root(config: StyleDataConfig) -> str:
    return str(SAMPLE) if config.layout == "sample" else ""


def _describe(corpus: Corpus, config: StyleDataConfig) -> None:
    source, target = map(len, corpus.unlabeled)
    say(
        f"Data: {len(corpus.train):,} training pairs, {len(corpus.valid[0].inputs):,} validation and "
        f"{len(corpus.test[0].inputs):,} test sentences; unlabeled, {source:,} {config.source} and "
        f"{target:,} {config.target}."
    )
    trained = set(map(fingerprint, corpus.train.source))
    if overlap := sum(fingerprint(sentence) in trained for sentence in corpus.test[0].inputs):
        say(f"{overlap:,} of the test sentences also occur in the training pairs.")
