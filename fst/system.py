"""A trained system: text in, text out."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from datamodules.lattices import Lattice
from fst.arrays import UNK, Vocabulary
from fst.compose import Source
from fst.config import Decoding
from fst.decode import decode
from fst.inputs import Inputs, from_lattices, from_lines
from fst.ngram import NgramModel
from fst.spelling import Spelling
from fst.text import Tokenizer
from fst.transducer import Transducer

Item = TypeVar("Item")
_LONG_NUMBER = re.compile(r"[0-9][0-9.,:/-]+[0-9]")
_BATCH_CHARACTERS = 40_000


class Translation(NamedTuple):
    text: str
    score: float
    """The negated cost of its path: higher is better."""


@dataclass
class Languages:
    """How a corpus's text becomes ids, and ids become text again."""

    source_tokenizer: Tokenizer
    target_tokenizer: Tokenizer
    source_words: Vocabulary
    target_words: Vocabulary
    spelling: Spelling


@dataclass
class System:
    languages: Languages
    lm: NgramModel
    transducers: dict[bool, Transducer]
    """T by `Decoding.permutes_source`: perm(F) needs a model whose training text was reordered too."""

    def translate(self, inputs: Inputs, decoding: Decoding, nbest: int = 1) -> list[list[Translation]]:
        """Up to `nbest` translations of each input, best first."""
        known = self.languages.target_words
        # A word that the target side has never seen gets an id past the vocabulary's end.
        passes_as = [known.ids.get(token, len(known) + index) for index, token in enumerate(inputs.tokens)]
        # One bad link would change a year or a price, so long numbers pass through even if they are known.
        ids = self.languages.source_words.ids
        reads_as = [UNK if _LONG_NUMBER.fullmatch(token) else ids.get(token, UNK) for token in inputs.tokens]
        source = Source(
            inputs.acceptors, np.array(reads_as, int), np.array(passes_as, int), inputs.are_lattices
        )
        found = decode(source, self.transducers[decoding.permutes_source], self.lm, decoding, nbest)
        words = known.words + inputs.tokens
        translations: list[list[Translation]] = [[] for _ in inputs.spaced]
        for owner, cost, row in zip(
            found.owner.tolist(), found.cost.tolist(), found.words.rows(), strict=True
        ):
            text = self.languages.spelling.write([words[word] for word in row], inputs.spaced[owner])
            translations[owner].append(Translation(text, -cost))
        return translations

    def translate_lines(
        self, lines: Iterable[str], decoding: Decoding, nbest: int = 1
    ) -> Iterator[list[Translation]]:
        for batch in _batches(lines, len):
            yield from self.translate(from_lines(batch, self.languages.source_tokenizer), decoding, nbest)

    def translate_lattices(
        self, lattices: Iterable[Lattice], decoding: Decoding, nbest: int = 1
    ) -> Iterator[list[Translation]]:
        for batch in _batches(lattices, lambda lattice: sum(len(arc.word) + 1 for arc in lattice.arcs)):
            yield from self.translate(from_lattices(batch, self.languages.source_tokenizer), decoding, nbest)

    def best(self, lines: Iterable[str], decoding: Decoding) -> list[str]:
        return [translations[0].text for translations in self.translate_lines(lines, decoding)]


def _batches(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Enough work for every core at a time, in memory that does not grow with the input."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item) + 1
        if total >= _BATCH_CHARACTERS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
