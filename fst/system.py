"""A trained system: text in, text out."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from datamodules.iwslt.lattices import Lattice
from fst.config import Decoding
from fst.decode import Candidates, decode, likeliest_sentences
from fst.search.compose import Source
from fst.search.inputs import Inputs, from_lattices, from_lines
from fst.surface.pieces import Ranking, joined
from fst.surface.spelling import Spelling
from fst.surface.tokens import Tokenizer, is_markup
from fst.transducer import Transducer
from restyle_text.arrays import UNK, Vocabulary
from restyle_text.glossary import Glossary
from restyle_text.ngram.model import NgramModel

Item = TypeVar("Item")
# One bad link would change a year or a price, so a number is always written as it stands. A lone digit
# is as often a word: "3月" is "March", and "4 u" is "for you".
_NUMBER = re.compile(r"[0-9][0-9.,:/-]*[0-9]")
_SECOND_TRY = 10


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

    def source(self, inputs: Inputs) -> Source:
        known = self.target_words
        # A word that the target side has never seen gets an id past the vocabulary's end.
        passes_as = [known.ids.get(token, len(known) + index) for index, token in enumerate(inputs.tokens)]
        numbers = [index for index, token in enumerate(inputs.tokens) if _NUMBER.fullmatch(token)]
        reads_as = np.array(self.source_words.encode(inputs.tokens), int)
        return Source(inputs.acceptors, reads_as, np.array(passes_as, int), inputs.are_lattices, numbers)

    def writer(self, inputs: Inputs) -> Callable[[int, Sequence[int]], str]:
        """From an input's number and the ids of a translation of it, to text."""
        words = self.target_words.words + inputs.tokens

        def write(number: int, ids: Sequence[int]) -> str:
            return self.spelling.write([words[word] for word in ids], inputs.spaced[number])

        return write


@dataclass
class TextSystem(ABC):
    """What every kind of system does around its decoder, whose settings are `decoding`."""

    languages: Languages
    lm: NgramModel
    batch_characters: ClassVar[int] = 40_000

    @abstractmethod
    def decode(self, source: Source, decoding: Any, nbest: int) -> Candidates: ...

    def translate(self, inputs: Inputs, decoding: Any, nbest: int = 1) -> list[list[Translation]]:
        """Up to `nbest` translations of each input, best first."""
        source, write = self.languages.source(inputs), self.languages.writer(inputs)
        rankings = self._never_silent(source, inputs, decoding, nbest)
        tags = {word for word, token in zip(source.passes_as, inputs.tokens, strict=True) if is_markup(token)}
        if tags and not source.is_lattice:
            for ranking, copy in zip(rankings, source.copies.rows(), strict=True):
                _keep_in_order(ranking, [word for word in copy if word in tags])
        return [
            [Translation(write(number, ids), -cost) for cost, ids in joined(rankings[first:last], nbest)]
            for number, (first, last) in enumerate(pairwise(inputs.first_piece))
        ]

    def _never_silent(self, source: Source, inputs: Inputs, decoding: Any, nbest: int) -> list[Ranking]:
        """Each piece's translations. Words are never answered with nothing, or with punctuation alone."""
        words = self.languages.target_words.words + inputs.tokens

        def weight(ids: Sequence[int]) -> int:
            return bool(ids) + any(character.isalnum() for word in ids for character in words[word])

        heard = likeliest_sentences(source.acceptors, 1).best(1).words if source.is_lattice else source.tokens
        copies = list(heard._replace(values=source.passes_as[heard.values]).rows())
        rankings: list[Ranking] = [[] for _ in copies]
        # Markup, links and numbers on their own are copied as they stand.
        is_word = (source.reads_as[heard.values] != UNK) & ~np.isin(heard.values, list(source.numbers))
        asked = np.unique(heard.owners[is_word | source.is_lattice]).tolist()
        for count in (nbest, nbest + _SECOND_TRY):
            # One line may hold a book, and a long n-best list takes room, so the pieces are batched again.
            enough = self.batch_characters // (1 + count // 50)
            for batch in batches(asked, source.acceptors.lengths.item, enough):
                owners, costs, rows = self.decode(source.select(np.array(batch)), decoding, count)
                for owner, cost, ids in zip(owners.tolist(), costs.tolist(), rows.rows(), strict=True):
                    if len(rankings[piece := batch[owner]]) < nbest and weight(ids) >= weight(copies[piece]):
                        rankings[piece].append((cost, ids))
            asked = [piece for piece in asked if not rankings[piece]]
        return [ranking or [(-0.0, copy)] for ranking, copy in zip(rankings, copies, strict=True)]

    def translate_lines(
        self, lines: Iterable[str], decoding: Any, nbest: int = 1, *, glossary: Glossary | None = None
    ) -> Iterator[list[Translation]]:
        for batch in batches(lines, len, self.batch_characters):
            found = self.translate(from_lines(batch, self.languages.source_tokenizer), decoding, nbest)
            for line, translations in zip(batch, found, strict=True):
                indent = line[: len(line) - len(line.lstrip(" \t"))]
                yield [Translation(text and indent + text, score) for text, score in translations]

    def translate_lattices(
        self, lattices: Iterable[Lattice], decoding: Any, nbest: int = 1
    ) -> Iterator[list[Translation]]:
        def size(lattice: Lattice) -> int:
            return sum(len(arc.word) + 1 for arc in lattice.arcs)

        for batch in batches(lattices, size, self.batch_characters):
            yield from self.translate(from_lattices(batch, self.languages.source_tokenizer), decoding, nbest)

    def best(self, lines: Iterable[str], decoding: Any) -> list[str]:
        return [translations[0].text for translations in self.translate_lines(lines, decoding)]


@dataclass
class System(TextSystem):
    """The finite-state system."""

    transducers: dict[bool, Transducer]
    """T by `Decoding.permutes_source`: perm(F) needs a model whose training text was reordered too."""

    def decode(self, source: Source, decoding: Decoding, nbest: int) -> Candidates:
        return decode(source, self.transducers[decoding.permutes_source], self.lm, decoding, nbest)


def _keep_in_order(ranking: Ranking, tags: list[int]) -> None:
    """The models cannot tell one tag from another, so a closing tag could come before its opening one."""
    for _, ids in ranking:
        places = [place for place, word in enumerate(ids) if word in tags]
        for place, tag in zip(places, tags, strict=False):
            ids[place] = tag


def batches(items: Iterable[Item], size: Callable[[Item], int], enough: int) -> Iterator[list[Item]]:
    """Enough work for every core at a time, in memory that does not grow with the input."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item) + 1
        if total >= enough:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
