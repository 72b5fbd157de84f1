"""How a corpus's text becomes ids, and ids become text again."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import regex

from fst.search.compose import Source
from fst.search.inputs import Inputs
from fst.surface.numerals import Language
from fst.surface.segmentation import Segmenter
from fst.surface.spelling import Spelling
from fst.surface.tokens import Tokenizer, fold, is_verbatim, plain, verbatim
from restyle_text import characters
from restyle_text.arrays import Vocabulary
from restyle_text.prose import SLOT, Prose
from restyle_text.sentences import ends_sentence
from restyle_text.words import UNSPACED

# One bad link would change a year or a price, so a number is always written as it stands. A lone digit
# is as often a word: "3月" is "March", and "4 u" is "for you".
_NUMBER = re.compile(r"[0-9][0-9.,:/-]*[0-9]")
_COMMON = 1000  # words
_WIDE = re.compile(r"[０-９．：％ ]+")
_OPENS = re.compile(r"[\w\"“(]")
_UNSPACED = regex.compile(UNSPACED)


@dataclass
class Languages:
    source_tokenizer: Tokenizer
    target_tokenizer: Tokenizer
    source_words: Vocabulary
    target_words: Vocabulary
    spelling: Spelling

    def tokens(self, prose: Prose) -> list[str]:
        """Its tokens as written. Each literal is one, which no model knows."""
        text = characters.plain(prose.text)
        if not self.source_tokenizer.characters:
            text = self._segmenter(text)
        return self.source_tokenizer.around(SLOT.split(text), [span.text for span in prose.carried])

    def unknown(self, tokens: Sequence[str]) -> list[str]:
        """The words among them that the corpus does not have."""
        new = (
            token for token in tokens if fold(token) not in self.source_words.ids and not is_verbatim(token)
        )
        return [plain(token) for token in new if plain(token)[0].isalpha()]

    def knows(self, token: str) -> bool:
        """Whether a literal is language to this corpus, as "tea/coffee" and "covid-19" may be."""
        parts = token.lower().split("/")
        return len(parts) <= 2 and all(len(part) > 1 and part in self.source_words.ids for part in parts)

    def with_names_kept(self, tokens: Sequence[str]) -> list[str]:
        """A name or an acronym that passes through would be written as the word that it looks like: "us"."""
        is_foreign = self.spelling.capitalize and any(map(_UNSPACED.match, map(plain, tokens)))

        def kept(token: str) -> str:
            word, folded = plain(token), fold(token)
            passes = (is_foreign and len(word) > 1) or folded not in self.source_words.ids
            if is_verbatim(token) or word == folded or not passes or self.spelling.forms.get(folded) == word:
                return token
            return " " * token[0].isspace() + verbatim(word)

        return list(map(kept, tokens))

    def source(self, inputs: Inputs) -> Source:
        known = self.target_words
        # A word that the target side has never seen gets an id past the vocabulary's end.
        passes_as = [known.ids.get(token, len(known) + index) for index, token in enumerate(inputs.tokens)]
        numbers = [index for index, token in enumerate(inputs.tokens) if _NUMBER.fullmatch(token)]
        reads_as = np.array(self.source_words.encode(inputs.tokens), int)
        return Source(inputs.acceptors, reads_as, np.array(passes_as, int), inputs.are_lattices, numbers)

    def speller(self, inputs: Inputs) -> Callable[[int, Sequence[int]], list[str]]:
        """From an input's number and the ids of a translation of it, to words."""
        words = self.target_words.words + inputs.tokens
        return lambda number, ids: self.spelling.passed([words[word] for word in ids], inputs.spaced[number])

    def writer(self, inputs: Inputs) -> Callable[[int, Sequence[int]], str]:
        """The same, to text."""
        spell = self.speller(inputs)
        return lambda number, ids: self.write(spell(number, ids))

    def copied(self, text: str) -> str:
        """What has no words stays as it is, but for full-width figures in a language that has none."""
        return characters.plain(text) if self.numerals[1] != "han" and _WIDE.fullmatch(text) else text

    def joined(self, parts: Sequence[str]) -> str:
        """A source may have no space between two sentences where the target needs one."""
        needs = (
            ends_sentence(a) and _OPENS.match(b) and not a[-1].isspace() for a, b in pairwise(["", *parts])
        )
        return "".join(
            " " * bool(space and self.numerals[1] != "han") + b for space, b in zip(needs, parts, strict=True)
        )

    def write(self, words: Sequence[str]) -> str:
        return self.spelling.write(words, self.target_tokenizer.in_own_script)

    def numeral_in_script(self, text: str) -> str:
        """Japanese writes its hundred million as traditional Chinese does."""
        tokenizer = self.target_tokenizer
        return tokenizer.in_own_script(text) if tokenizer.simplify else text.replace("亿", "億")

    @cached_property
    def numerals(self) -> tuple[Language, Language]:
        """How the source and the target write numbers."""

        def language(words: Vocabulary) -> Language:
            # Either language quotes the other now and then, so the word that the corpus met first decides.
            english, han = (words.ids.get(word, len(words)) for word in ("the", "一"))
            return (
                "other"
                if min(english, han) >= min(len(words), _COMMON)
                else "han"
                if han < english
                else "english"
            )

        return language(self.source_words), language(self.target_words)

    @cached_property
    def _segmenter(self) -> Segmenter:
        return Segmenter(self.source_words, self.source_tokenizer.counts)
