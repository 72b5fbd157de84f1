"""From a corpus to the ids, weights and word alignments that training starts from."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from datamodules.corpus import Corpus, HeldOut, Pairs, report_skipped
from datamodules.readers.files import Reader, existing
from datamodules.readers.translation import parse_weight, read_annotations
from experiments.translation.cache import Stages
from experiments.translation.config import TranslationSettings
from fst.align import Link, align, alignment_of, counted_words, parse_pharaoh, thot
from fst.search.inputs import check_lengths
from fst.surface.languages import Languages
from fst.surface.spelling import Spelling
from fst.surface.tokens import Tokenizer
from fst.train import Bitext
from maxent.train import needs_alignment
from restyle_io.errors import UserError
from restyle_text.arrays import Ragged, Vocabulary
from restyle_text.literals import masked_secrets, redact
from restyle_text.markup import FILLER
from restyle_text.ngram.arpa import read_arpa
from restyle_text.ngram.model import NgramModel

Tokens = list[list[str]]
_LONGEST_LINE = 10_000


@dataclass
class Prepared:
    """Everything read and checked. The training pairs come first, then any pairs from the validation set."""

    languages: Languages
    source_lines: list[str]
    sources: Tokens
    targets: Tokens
    monolingual: Tokens
    weights: np.ndarray
    valid_rows: np.ndarray
    """For each pair, its row in the validation set, or -1."""
    links: list[list[Link]] | None
    lm: NgramModel | None
    overlong: int

    def bitext(self, seed: int, stages: Stages | None) -> Bitext:
        """Aligned, if there are stages to keep the alignment."""
        alignments = [alignment_of(self.links)] if self.links else []
        if stages and not alignments:
            # Lines of text hash in a moment, where lists of tokens take seconds.
            lines = ("\n".join(map(" ".join, side)) for side in (self.sources, self.targets))
            both = stages(
                "alignment",
                Ragged,
                lambda *_: Ragged.followed_by(*align(self.sources, self.targets, seed)),
                *lines,
                seed,
            )
            alignments = [both.select(rows) for rows in np.split(np.arange(2 * len(self.sources)), 2)]
        sources = Ragged.of(map(self.languages.source_words.encode, self.sources))
        targets, monolingual = (
            Ragged.of(map(self.languages.target_words.encode, side))
            for side in (self.targets, self.monolingual)
        )
        return Bitext(sources, targets, alignments, self.weights, monolingual)


def check_held_out(corpus: Corpus | HeldOut) -> None:
    for split, sets in (("valid", corpus.valid), ("test", corpus.test)):
        for held in sets:
            check_lengths(held.inputs, held.name or f"The {split} set")


def prepare(config: TranslationSettings, corpus: Corpus) -> Prepared:
    data, train = config.data, corpus.train
    check_held_out(corpus)
    if needs_alignment(config.kind) and not data.alignments:
        thot("alignment")
    tokenizers = Tokenizer.fit(train.source), Tokenizer.fit(train.target)
    added, valid_rows = _valid_pairs(config, corpus)
    weights = np.array([1.0] * len(train) + [config.train.valid_weight] * len(added))
    if data.weights:
        given = read_annotations(corpus, data.weights, "data.weights", data.encoding)
        weights[: len(train)] = [parse_weight(*line) for line in given]

    source_lines, target_lines = train.source + added.source, train.target + added.target
    sources, targets = map(_tokenize, tokenizers, (source_lines, target_lines))
    lengths = np.array([list(map(len, side)) for side in (sources, targets)])
    sizes = np.array([list(map(len, side)) for side in (source_lines, target_lines)])
    fits = (sizes.max(axis=0) <= _LONGEST_LINE) & (lengths.max(axis=0) <= data.max_tokens)
    overlong = [line for line, fit in zip(train.lines, fits, strict=False) if not fit]
    report_skipped(train.origin, overlong, f"pairs with a side over data.max_tokens={data.max_tokens}")
    kept = np.flatnonzero(fits & (lengths.min(axis=0) > 0) & (weights > 0))
    if not (kept < len(train)).any():
        raise UserError(f"No pair of {train.origin} is left to train on.")
    links = _given_links(config, corpus, tokenizers, kept) if data.alignments else None
    sources, targets = [sources[i] for i in kept], [targets[i] for i in kept]

    monolingual = _tokenize(tokenizers[1], corpus.unlabeled[1])
    target_words, lm = Vocabulary(chain(*targets, *monolingual)), None
    if config.model.lm:
        path = existing(config.model.lm, "model.lm")
        corpus.files[path] = "model.lm"
        lm, target_words = read_arpa(Reader(data.encoding).lines(path), path, target_words)
    written = chain((target_lines[i] for i in kept), corpus.unlabeled[1])
    spelling = Spelling.fit(
        tokenizers[1].spaced(redact(line)) for line in written if len(line) <= _LONGEST_LINE
    )
    languages = Languages(*tokenizers, Vocabulary(chain(*sources)), target_words, spelling)
    rows = np.array([-1] * len(train) + valid_rows)[kept]
    lines = [source_lines[i] for i in kept]
    return Prepared(
        languages, lines, sources, targets, monolingual, weights[kept], rows, links, lm, len(overlong)
    )


def _tokenize(tokenizer: Tokenizer, lines: Sequence[str]) -> Tokens:
    """No model learns a literal, or a line that is far too long. Interning keeps one copy of each word."""
    masked = (masked_secrets(line) if len(line) <= _LONGEST_LINE else "" for line in lines)
    return [list(map(sys.intern, _public_tokens(tokenizer, line))) for line in masked]


def _public_tokens(tokenizer: Tokenizer, masked: str) -> list[str]:
    return tokenizer(masked.replace(FILLER, " "))


def _valid_pairs(config: TranslationSettings, corpus: Corpus) -> tuple[Pairs, list[int]]:
    """For the slides' "w/06" system: each validation sentence with each of its different references."""
    pairs, rows, valid = Pairs(), [], corpus.valid[0]
    if config.train.valid_weight:
        for row, (source, *references) in enumerate(zip(valid.inputs, *valid.references, strict=True)):
            for reference in dict.fromkeys(references):
                pairs.source.append(source)
                pairs.target.append(reference)
                rows.append(row)
    return pairs, rows


def _given_links(
    config: TranslationSettings, corpus: Corpus, tokenizers: tuple[Tokenizer, Tokenizer], kept: np.ndarray
) -> list[list[Link]]:
    """The user's links join words, and each word may be several tokens."""
    lines = read_annotations(corpus, config.data.alignments or "", "data.alignments", config.data.encoding)
    sizes = []
    for tokenizer, side in zip(tokenizers, (corpus.train.source, corpus.train.target), strict=True):
        word, texts = counted_words(side, tokenizer), [side[index] for index in kept]
        sizes.append(
            [
                [len(_public_tokens(tokenizer, masked[slice(*at.span())])) for at in word.finditer(text)]
                for text, masked in zip(texts, map(masked_secrets, texts), strict=True)
            ]
        )
    return [
        parse_pharaoh(lines[index][0], source, target, lines[index][1])
        for index, source, target in zip(kept, *sizes, strict=True)
    ]
