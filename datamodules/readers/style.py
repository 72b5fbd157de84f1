"""One entry point for every style corpus."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from datamodules.config import StyleDataConfig
from datamodules.corpus import Corpus, HeldOut, Pairs, fingerprint, report_skipped, usable_unlabeled
from datamodules.readers.bookcorpus import read_books
from datamodules.readers.fetch import FILES
from datamodules.readers.files import Reader, existing
from datamodules.readers.folder import (
    SAMPLES,
    extra_unlabeled,
    read_folder,
    refuse_training_files,
    sample_root,
)
from datamodules.readers.gyafc import read_gyafc
from datamodules.readers.pairs import read_named
from datamodules.readers.sentiment import read_sentiment
from datamodules.readers.twitter import read_tweets
from restyle_io.errors import UserError
from restyle_io.memory import enough_memory
from restyle_io.messages import say

SAMPLE = SAMPLES / "demo"
_LONGEST_TOKEN = 20  # characters, on average over a sentence


@enough_memory("Free some, or train on less text.")
def read_corpus(config: StyleDataConfig, seed: int, earlier: HeldOut | None = None) -> Corpus:
    """The corpus with all its unlabeled text, from which every held-out sentence is removed."""
    reader = Reader(config.encoding, "unlabeled")
    extra = [
        _some(read(reader, existing(path, key)), path, key) if path else iter(())
        for read, path, key in (
            (read_tweets, config.twitter, "data.twitter"),
            (read_books, config.bookcorpus, "data.bookcorpus"),
        )
    ]
    if config.layout in ("folder", "sample"):
        if (root := Path(config.root).expanduser()).name in FILES and not root.exists():
            raise UserError(f"data.root={root} does not exist. `restyle fetch {root.name}` downloads it.")
        corpus = read_folder(rooted(config), earlier)
    else:
        refuse_training_files(config)
        corpus = read_gyafc(config) if config.layout == "gyafc" else read_sentiment(config)
        extra = [chain(*both) for both in zip(extra, extra_unlabeled(reader, config), strict=True)]
        corpus.valid = read_named(reader, config, "valid") or corpus.valid
        corpus.test = read_named(reader, config, "test") or corpus.test

    corpus.train = _short_enough(corpus.train, config.max_tokens)
    held_out = corpus.held_out()
    source, target = (
        usable_unlabeled(chain(own, more), held_out, config.max_unlabeled, seed)
        for own, more in zip(corpus.unlabeled, extra, strict=True)
    )
    corpus.unlabeled = source, target
    corpus.files |= reader.files
    if not corpus.train and not (source and target):
        raise UserError("No training text is left in one style once held-out sentences are removed.")
    _describe(corpus, config)
    return corpus


def _some(sentences: Iterator[str], path: str, key: str) -> Iterator[str]:
    if (first := next(sentences, None)) is None:
        raise UserError(f"{key}: {path} holds no usable sentence.")
    yield first
    yield from sentences


def rooted(config: StyleDataConfig) -> StyleDataConfig:
    return (
        replace(config, root=sample_root(config.root, SAMPLE.name)) if config.layout == "sample" else config
    )


def _short_enough(pairs: Pairs, max_tokens: int) -> Pairs:
    """Without the pairs that no tokenizer could fit, whose edits would take quadratic time to learn."""
    fits = [
        max(len(a), len(b)) <= _LONGEST_TOKEN * max_tokens
        for a, b in zip(pairs.source, pairs.target, strict=True)
    ]
    if all(fits):
        return pairs
    long = [line for line, fit in zip(pairs.lines, fits, strict=True) if not fit]
    report_skipped(pairs.origin, long, f"pairs far over data.max_tokens={max_tokens}")
    if not any(fits):
        raise UserError(f"No pair of {pairs.origin} is left to train on.")
    return pairs.select(index for index, fit in enumerate(fits) if fit)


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
