"""A trained system: text in, text out."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np

from datamodules.iwslt.lattices import Lattice
from fst.config import Decoding
from fst.decode import Candidates, decode, likeliest_sentences
from fst.search.compose import Source
from fst.search.inputs import Inputs, from_lattices, from_tokens
from fst.surface.languages import Languages
from fst.surface.numerals import Numeral, corrected, numerals, replaced, says
from fst.surface.pairs import PairedMarks, Request
from fst.surface.pieces import Ranking, joined, pieces
from fst.transducer import Transducer
from restyle_text.arrays import UNK
from restyle_text.batching import batches
from restyle_text.glossary import Glossary
from restyle_text.ngram.model import NgramModel
from restyle_text.prose import Prose, read_line

Punctuate = Callable[[Sequence[Sequence[str]]], list[list[str]]]
"""For each text's tokens, what to write after each."""

_SECOND_TRY = 10


class Translation(NamedTuple):
    text: str
    score: float
    """The negated cost of its path: higher is better."""


@dataclass
class TextSystem(ABC):
    """What every kind of system does around its decoder, whose settings are `decoding`."""

    languages: Languages
    lm: NgramModel
    unknown: Counter[str] = field(default_factory=Counter, kw_only=True)
    """The words of all the lines so far that the corpus does not have. They are copied."""
    batch_characters: ClassVar[int] = 40_000

    @abstractmethod
    def decode(self, source: Source, decoding: Any, nbest: int) -> Candidates: ...

    def translate_lines(
        self,
        lines: Iterable[str],
        decoding: Any,
        nbest: int = 1,
        *,
        glossary: Glossary | None = None,
        punctuate: Punctuate | None = None,
    ) -> Iterator[list[Translation]]:
        """Up to `nbest` translations of each line, best first."""
        languages = self.languages
        translate = PairedMarks(partial(self._translate_prose, decoding, punctuate), languages.spelling)
        for batch in batches(lines, lambda line: len(line) + 1, self.batch_characters):
            plans = [read_line(line, glossary, languages.knows) for line in batch]
            prose = [part for plan in plans for part in plan if isinstance(part, Prose)]
            self.unknown.update(word for part in prose for word in languages.unknown(languages.tokens(part)))
            found = iter(translate([Request(part, True) for part in prose], nbest))
            for plan in plans:
                rankings = [
                    [(0.0, [languages.copied(part)])]
                    if isinstance(part, str)
                    else [(cost, [languages.write(words)]) for cost, words in next(found)]
                    for part in plan
                    if part
                ]
                best = joined(rankings, nbest) if rankings else [(0.0, [])]
                yield [Translation(languages.joined(parts), 0 - cost) for cost, parts in best]

    def translate_lattices(
        self, lattices: Iterable[Lattice], decoding: Any, nbest: int = 1
    ) -> Iterator[list[Translation]]:
        def size(lattice: Lattice) -> int:
            return 1 + sum(len(arc.word) + 1 for arc in lattice.arcs)

        for batch in batches(lattices, size, self.batch_characters):
            for ranking in self._words(
                from_lattices(batch, self.languages.source_tokenizer), decoding, nbest
            ):
                yield [Translation(self.languages.write(words), -cost) for cost, words in ranking]

    def best(self, lines: Iterable[str], decoding: Any) -> list[str]:
        return [translations[0].text for translations in self.translate_lines(lines, decoding)]

    def _translate_prose(
        self, decoding: Any, punctuate: Punctuate | None, requests: Sequence[Request], nbest: int
    ) -> list[Ranking[str]]:
        languages = self.languages
        texts = [languages.with_names_kept(languages.tokens(prose)) for prose, _ in requests]
        if punctuate:
            marks = punctuate(
                [text * is_sentence for text, (_, is_sentence) in zip(texts, requests, strict=True)]
            )
            texts = [
                list(filter(None, chain(*zip(text, its, strict=True)))) if any(its) else text
                for text, its in zip(texts, marks, strict=True)
            ]
        split = [list(map(list, pieces(text, languages.source_tokenizer.by_sentence))) for text in texts]
        rankings = iter(self._keeping_numerals(list(chain(*split)), decoding, nbest))
        return [joined([next(rankings) for _ in sentences], nbest) for sentences in split]

    def _keeping_numerals(self, sentences: list[list[str]], decoding: Any, nbest: int) -> list[Ranking[str]]:
        """A value that the best translation lacks replaces the wrong one, or gets a second try."""
        (source, target), tokenizer = self.languages.numerals, self.languages.source_tokenizer
        rankings = self._words(from_tokens(sentences, tokenizer), decoding, nbest)
        again: dict[int, list[str]] = {}
        script = self.languages.numeral_in_script

        def lost(found: list[Numeral], words: list[str]) -> list[Numeral]:
            return [numeral for numeral in found if not says(words, numeral, target)]

        for row, (tokens, ranking) in enumerate(zip(sentences, rankings, strict=True)):
            if found := numerals(tokens, source, target):
                cost, best = ranking[0]
                rankings[row] = [entry for entry in ranking if not lost(found, entry[1])]
                if lost(found, best) and (mended := corrected(best, tokens, found[0], target, script)):
                    rankings[row] = [(cost, mended), *rankings[row]][:nbest]
                elif lost(found, best):
                    again[row] = replaced(tokens, found, target, script)
        retried = self._words(from_tokens([*again.values()], tokenizer), decoding, nbest) if again else []
        for row, ranking in zip(again, retried, strict=True):
            rankings[row] = ranking
        return rankings

    def _words(self, inputs: Inputs, decoding: Any, nbest: int) -> list[Ranking[str]]:
        spell = self.languages.speller(inputs)
        rankings = self._never_silent(self.languages.source(inputs), inputs, decoding, nbest)
        return [
            [(cost, spell(number, ids)) for cost, ids in joined(rankings[first:last], nbest)]
            for number, (first, last) in enumerate(pairwise(inputs.first_piece))
        ]

    def _never_silent(self, source: Source, inputs: Inputs, decoding: Any, nbest: int) -> list[Ranking[int]]:
        """Each piece's translations. Words are never answered with nothing, or with punctuation alone."""
        words = self.languages.target_words.words + inputs.tokens

        def weight(ids: Sequence[int]) -> int:
            return bool(ids) + any(character.isalnum() for word in ids for character in words[word])

        heard = likeliest_sentences(source.acceptors, 1).best(1).words if source.is_lattice else source.tokens
        copies = list(heard._replace(values=source.passes_as[heard.values]).rows())
        rankings: list[Ranking[int]] = [[] for _ in copies]
        # Literals and numbers on their own are copied as they stand.
        is_word = (source.reads_as[heard.values] != UNK) & ~np.isin(heard.values, list(source.numbers))
        asked = np.unique(heard.owners[is_word | source.is_lattice]).tolist()
        for count in (nbest, nbest + _SECOND_TRY):
            # One line may hold a book, and a long n-best list takes room, so the pieces are batched again.
            enough = self.batch_characters // (1 + count // 50)
            for batch in batches(asked, lambda piece: source.acceptors.lengths.item(piece) + 1, enough):
                owners, costs, rows = self.decode(source.select(np.array(batch)), decoding, count)
                for owner, cost, ids in zip(owners.tolist(), costs.tolist(), rows.rows(), strict=True):
                    if len(rankings[piece := batch[owner]]) < nbest and weight(ids) >= weight(copies[piece]):
                        rankings[piece].append((cost, ids))
            asked = [piece for piece in asked if not rankings[piece]]
        return [ranking or [(-0.0, copy)] for ranking, copy in zip(rankings, copies, strict=True)]


@dataclass
class System(TextSystem):
    """The finite-state system."""

    transducers: dict[bool, Transducer]
    """T by `Decoding.permutes_source`: perm(F) needs a model whose training text was reordered too."""

    def decode(self, source: Source, decoding: Decoding, nbest: int) -> Candidates:
        return decode(source, self.transducers[decoding.permutes_source], self.lm, decoding, nbest)
