"""What a model's training pairs say of an edit: whether they make such changes."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from rapidfuzz.distance import OSA

from lightning_modules.decoding.decoder import Decoder
from restyle_text.words import Change, words_of

# An edit is trusted by its probability to one of these powers.
ATTESTED, PLAUSIBLE, UNATTESTED, SUSPECT = 0.2, 0.5, 1.0, 3.0
_FUNCTION_TOKENS, _EVERYDAY_TOKENS = 100, 1500  # the commonest
_NEARLY_ALWAYS = 0.75  # of the pairs that have a word
_MARKED = 0.6  # a word that the pairs keep less often than this carries the style
_NEGATION = re.compile(r"(?:can)?not|no(?:ne|thing|body|where|r)?|never|neither|\w+n['’]t", re.IGNORECASE)
_REPEATS = re.compile(r"(.)\1+")

Words = Sequence[str]


class Support:
    def __init__(self, decoder: Decoder, style: int) -> None:
        self._decoder, self._rates = decoder, decoder.model.lexicons[style]
        self._usual = lru_cache(10_000)(self._find_usual)

    def power(self, before: Words, after: Words, edit: Change) -> float:
        """How hard to hold an edit to its probability."""
        if not self._rates:
            return UNATTESTED
        old, new = before[edit.start : edit.stop], after[edit.first : edit.last]
        had, has, gone, added = (words_of(" ".join(side)) for side in (before, after, old, new))
        added -= had | self._function_words
        marked = set(filter(self._is_marked, gone))
        if any(self._usual(word)[1] - has for word in marked) or self._turns_negation(
            before, after, old, new
        ):
            return SUSPECT
        lost = gone - has - marked - self._function_words
        misspelt = {word for word in lost if self._is_respelt(word, new)}
        if lost := lost - misspelt:
            return UNATTESTED if len(added) >= (1 if marked else len(lost)) else SUSPECT
        if marked:
            return ATTESTED
        return PLAUSIBLE if misspelt or not (added or gone - has) else UNATTESTED

    def is_ordinary(self, word: str) -> bool:
        """The vocabulary has it in a piece or two, and the pairs mostly keep it."""
        return not any(map(self._is_marked, words_of(word))) and self._pieces(word) <= 2

    def is_nearly_always_replaced(self, word: str) -> bool:
        return word in self._rates and self._usual(word)[0] < 1 - _NEARLY_ALWAYS

    def _is_marked(self, word: str) -> bool:
        return word in self._rates and self._usual(word)[0] < _MARKED

    def _turns_negation(self, before: Words, after: Words, old: Words, new: Words) -> bool:
        """Whether the edit takes a negation from the text, or gives it one in place of ordinary words."""
        had, has, gone, added = (
            sum(bool(_NEGATION.fullmatch(word)) for word in side) for side in (before, after, old, new)
        )
        if has > had:
            return added > gone and not any(word.lower() in self._rates for word in old)
        return has < had and gone > added

    def _is_respelt(self, word: str, new: Words) -> bool:
        """It is no word of the vocabulary, and one or two of `new` are spelt much like it."""
        forms, plain = [*new, *map(str.__add__, new, new[1:])], _REPEATS.sub(r"\1", word)
        return self._pieces(word) > 1 and any(
            OSA.distance(plain, _REPEATS.sub(r"\1", form.lower())) <= 1 + len(word) // 6 for form in forms
        )

    def _pieces(self, word: str) -> int:
        return len(self._decoder.encode(f" {word}")) - 1

    def _find_usual(self, word: str) -> tuple[float, set[str]]:
        """How often the pairs keep a word, and the words that they nearly always write for it."""
        rates, subwords = dict(self._rates[word]), self._decoder.model.subwords
        kept = rates.get(self._decoder.encode(f" {word}")[0], 1.0)
        if kept >= 1 - _NEARLY_ALWAYS:
            return kept, set()
        spelt = {subwords.decode([token]).lower() for token, rate in rates.items() if rate >= _NEARLY_ALWAYS}
        return kept, set(filter(str.isalpha, spelt & self._everyday_words))

    @cached_property
    def _function_words(self) -> set[str]:
        return self._commonest(_FUNCTION_TOKENS)

    @cached_property
    def _everyday_words(self) -> set[str]:
        return self._commonest(_EVERYDAY_TOKENS)

    def _commonest(self, count: int) -> set[str]:
        model = self._decoder.model
        return {model.subwords.decode([token]).lower() for token in model.seen[:count]}
