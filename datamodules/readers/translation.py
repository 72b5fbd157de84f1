"""One entry point for every translation corpus."""

import sys
from dataclasses import dataclass, replace
from typing import Literal

from datamodules.config import DataConfig
from datamodules.corpus import Corpus, usable_unlabeled
from datamodules.iwslt.release import read_iwslt
from datamodules.readers.files import Reader, existing
from datamodules.readers.folder import (
    SAMPLES,
    extra_unlabeled,
    read_folder,
    refuse_training_files,
    sample_root,
)
from restyle_io.errors import UserError
from restyle_io.lines import read_parallel

SAMPLE = SAMPLES / "demo_mt"


@dataclass
class TranslationDataConfig(DataConfig):
    layout: Literal["folder", "iwslt", "sample"] = "folder"
    """Your own corpus, an IWSLT release as distributed, or the sample in the package."""
    max_tokens: int = 100
    """Training pairs with more tokens on either side are skipped and counted."""
    alignments: str | None = None
    """Your own word alignment: a Pharaoh file with a line of `i-j` links for each training line."""
    weights: str | None = None
    """A file with a weight for each training line: 2 counts the pair twice, and 0 leaves it out."""


def read_translation_corpus(config: TranslationDataConfig, seed: int) -> Corpus:
    """The corpus. Its unlabeled target text, less every held-out sentence, is for the language model."""
    if config.layout == "iwslt":
        refuse_training_files(config)
        corpus, reader = read_iwslt(config), Reader(config.encoding)
        corpus.unlabeled = [], list(extra_unlabeled(reader, config)[1])
        corpus.files |= reader.files
    else:
        root = sample_root(config.root, SAMPLE.name) if config.layout == "sample" else config.root
        corpus = read_folder(replace(config, root=root))
    if not corpus.train:
        raise UserError(f"{config.root} has no sentence pairs, which translation needs.")
    corpus.unlabeled = [], usable_unlabeled(corpus.unlabeled[1], corpus.held_out(), sys.maxsize, seed)
    return corpus


def read_annotations(corpus: Corpus, given: str, key: str, encoding: str) -> list[tuple[str, str]]:
    """From a file that is line-parallel with the training file, each training pair's line and its place."""
    path = existing(given, key)
    training = [file for file, part in corpus.files.items() if part == "train"]
    if len(training) != 2 or str(training[0]) != corpus.train.origin:
        raise UserError(f"{key} goes line for line with one pair of training files, so join yours into two.")
    corpus.files[path] = key
    # Pairs that were skipped or split off still have their lines, so the training file gives the length.
    _, lines = read_parallel([training[0], path], encoding)
    return [(lines[int(number) - 1], f"{path}, line {number}") for number in corpus.train.lines]


def parse_weight(text: str, place: str) -> float:
    try:
        if 0 <= (weight := float(text)) <= 1e6:
            return weight
    except ValueError:
        pass
    raise UserError(f"{place}: {text[:40]!r} is not a weight, a number from 0 to a million such as 2.5.")
