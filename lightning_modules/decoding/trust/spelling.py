"""Mending the plain misspellings that a generator copies. It reads subwords, and so hardly sees letters."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any

from restyle_text.words import LETTERS

_SHORTEST = 5  # letters of a word that is worth a doubt
_SHORTEST_MENDED = 7  # a shorter one has so many neighbours that it is as likely to be slang or a loan word
_CLEARLY = 5  # times as common as any other mending
_RUN_INTO = ("the", "and", "not", "for", "that", "this", "with", "but")
_LOWER_WORD = re.compile(r"(?<![\w'’-])[a-z]+(?![\w'’-])")
# Among words in lower case. Capitals that open a line or stand beside others are a heading or a name.
_SHOUT = re.compile(r"(?<=[a-z\d,%] )[A-Z]{5,}(?![\w-]| [A-Z])")
_VOWELS = "aeiouy"
_ALIKE = ["cs", "sc", "ck", "kc", "sz", "zs", "gj", "jg", "mn", "nm"]


class Speller:
    """For English. `is_known` says whether the model's own vocabulary has a word."""

    def __init__(self, is_known: Callable[[str], bool]) -> None:
        self._is_known = is_known
        self._mended = lru_cache(10_000)(self._mend)

    def mend(self, text: str) -> tuple[str, int]:
        """The text, and how many words still look misspelt. Capitalised words may be names, and stay."""
        mended = _SHOUT.sub(
            self._calmed, _LOWER_WORD.sub(lambda word: self._mended(word[0]) or word[0], text)
        )
        return mended, sum(self._mended(word) is None for word in _LOWER_WORD.findall(text))

    def is_coined(self, word: str, text: str) -> bool:
        """Whether a word written for `text` is found nowhere, as a name that has lost or gained letters."""
        word = re.sub(r"['’]s$", "", word)
        lower, typed = word.lower(), LETTERS.findall(text if word.islower() else text.lower())
        return lower not in typed and not self._is_known(word) and self._is_made_up(lower)

    def _is_made_up(self, word: str) -> bool:
        """In lower case, and neither in the vocabulary nor in the dictionary."""
        return bool(_LOWER_WORD.fullmatch(word)) and not (self._is_known(word) or self._is_word(word))

    def _calmed(self, shout: re.Match[str]) -> str:
        """A long ordinary word in capitals. The vocabulary has the acronyms that are spelt like words."""
        word, lower = shout[0], shout[0].lower()
        return (
            lower
            if self._is_known(lower) and not self._is_known(word) and lower in self._dictionary
            else word
        )

    def _mend(self, word: str) -> str | None:
        """None if it looks misspelt, but what was meant is not clear."""
        if not (_SHORTEST <= len(word) <= 30 and self._is_made_up(word)):
            return word
        counts = self._dictionary
        if word.endswith("in") and self._is_known(spelt_out := f"{word}g") and spelt_out in counts:
            return spelt_out
        options = sorted(
            {form for form in _one_slip_from(word) if form in counts}, key=lambda f: (-counts[f], f)
        )
        if options:
            is_clear = len(options) == 1 or counts[options[0]] > _CLEARLY * counts[options[1]]
            is_common = self._is_known(options[0]) or len(word) > 10
            return options[0] if is_clear and is_common and len(word) >= _SHORTEST_MENDED else None
        for first in _RUN_INTO:
            rest = word.removeprefix(first)
            if rest != word and len(rest) > 3 and rest in counts and self._is_known(rest):
                return f"{first} {rest}"
        return word

    def _is_word(self, word: str) -> bool:
        """In the dictionary, in its British spelling, or with an ending that any word can take."""
        american = re.sub(r"our(?=s?$|[a-z]{2,})", "or", re.sub(r"is(e[sd]?|ing|ation)$", r"iz\1", word))
        stems = (word, american, word.removesuffix("s"), re.sub(r"(?<!l)y$", "", word))
        return any(stem in self._dictionary for stem in stems)

    @cached_property
    def _dictionary(self) -> Any:
        from spellchecker import SpellChecker

        return SpellChecker().word_frequency.dictionary


def _one_slip_from(word: str) -> Iterator[str]:
    """What it may have been before a slip that spellers really make. The first letter is seldom wrong."""
    for place in range(1, len(word)):
        head, letter, tail = word[:place], word[place], word[place + 1 :]
        yield from (head + added + letter + tail for added in "abcdefghijklmnopqrstuvwxyz")
        if tail:
            yield head + tail[0] + letter + tail[1:]
        if letter == head[-1] or (tail and letter in _VOWELS):
            yield head + tail
        # The first vowel is mostly stressed, and so is heard and spelt right.
        if tail and letter in _VOWELS and set(head[:-1]) & set(_VOWELS):
            yield from (head + vowel + tail for vowel in _VOWELS)
        yield from (head + right + tail for wrong, right in map(tuple, _ALIKE) if wrong == letter)
    yield from (word + word[-1], word + "e")
