"""What a model's training pairs say of an edit: whether they make such changes."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

from lightning_modules.model_folder import StyleModel
from restyle_text.words import Change, words_of

# An edit is trusted by its probability to one of these powers.
ATTESTED, PLAUSIBLE, UNATTESTED, SUSPECT, NEGATING = 0.2, 0.5, 1.0, 6.0, 10.0
_FUNCTION_TOKENS, _EVERYDAY_TOKENS = 100, 1500  # the commonest
_NEARLY_ALWAYS = 0.75  # of the pairs that have a word
_MARKED = 0.6  # a word that the pairs keep less often than this carries the style
_NEGATION = re.compile(
    r"\b(?:(?:can)?not|no(?:ne|thing|body|where|r)?|never|neither|without|w o|\w+n['’]t)\b", re.IGNORECASE
)
_REPEATS = re.compile(r"(.)\1+")
_REPEATED_MARK = re.compile(r"([?!])[?!]+")
_SPACED_WORD = re.compile(r" \w+(?:'\w+)?(?=[\s.,;:!?]|$)")

Words = Sequence[str]


class Usual(NamedTuple):
    """What the pairs do with a word."""

    kept: float  # how often
    often: set[str]  # the tokens that they write for it
    always: set[str]  # the words that they nearly always write


class Support:
    def __init__(self, model: StyleModel, style: int) -> None:
        self._model, self._rates, self._edits = model, model.lexicons[style], model.edits[style]
        self._tokens = lru_cache(10_000)(lambda word: model.subwords.encode([f" {word}"])[0][:-1])
        self._usual = lru_cache(10_000)(self._find_usual)

    def trust(self, before: Words, after: Words, edit: Change, probability: float) -> float:
        if not self._rates:
            return probability
        old, new = before[edit.start : edit.stop], after[edit.first : edit.last]
        if self._turns_negation(before, after, old, new):
            # Only a new wording of a whole phrase can do without its negation and say the same.
            return probability**NEGATING if len(old) > 2 or len(new) > 1 else 0.0
        return probability ** self._power(before, after, old, new)

    def _power(self, before: Words, after: Words, old: Words, new: Words) -> float:
        """How hard to hold an edit to its probability."""
        had, has, gone, added = (words_of(" ".join(side)) for side in (before, after, old, new))
        added -= had | self._function_words
        marked = set(filter(self._is_marked, gone))
        wanted = set().union(*(self._usual(word).always for word in marked))
        if not all(any(word.startswith(start) for word in has) for start in wanted):
            return SUSPECT
        lost = gone - has - marked - self._function_words
        misspelt = {word for word in lost if self._is_respelt(word, new)}
        if lost := lost - misspelt:
            return UNATTESTED if len(added) >= (1 if marked else len(lost)) else SUSPECT
        if marked:
            starts = tuple(self._written_for(marked))
            return ATTESTED if all(word.startswith(starts) for word in added) else PLAUSIBLE
        return PLAUSIBLE if misspelt or not added else UNATTESTED

    def plainly_mended(self, text: str) -> str:
        """With only the replacements that the pairs nearly always make, and no marks repeated."""

        def usual(word: re.Match[str]) -> str:
            written = self._edits.get(word[0].lower(), word[0])
            called = set().union(*(self._usual(w).always for w in words_of(word[0]) if w in self._rates))
            return written if called and all(part in written.lower() for part in called) else word[0]

        return _REPEATED_MARK.sub(r"\1", _SPACED_WORD.sub(usual, text))

    def is_in_vocabulary(self, word: str) -> bool:
        return self._pieces(word) == 1

    def is_ordinary(self, word: str) -> bool:
        """The vocabulary has it in a piece or two, and the pairs mostly keep it."""
        return not any(map(self._is_marked, words_of(word))) and self._pieces(word) <= 2

    def is_nearly_always_replaced(self, word: str) -> bool:
        return word in self._rates and self._usual(word).kept < 1 - _NEARLY_ALWAYS

    def _written_for(self, words: set[str]) -> set[str]:
        """The tokens that the pairs often write for any of `words`."""
        return set().union(*(self._usual(word).often for word in words if word in self._rates))

    def _is_marked(self, word: str) -> bool:
        return word in self._rates and self._usual(word).kept < _MARKED

    def _turns_negation(self, before: Words, after: Words, old: Words, new: Words) -> bool:
        """Whether the edit takes a negation from the text, or gives it one that no word calls for."""
        had, has, gone, added = map(self.negations, (before, after, old, new))
        if has > had:
            return added > gone and not _NEGATION.search(
                " ".join(self._written_for(words_of(" ".join(before))))
            )
        return has < had and gone > added and not (has and new)  # "not no" may become "not any"

    def negations(self, words: Words) -> int:
        """Those that are spelt out, and words such as "dunno" that the pairs nearly always write as one."""
        hidden = (self._usual(word).always for word in map(str.lower, words) if word in self._rates)
        return len(_NEGATION.findall(" ".join(words))) + sum(
            any(map(_NEGATION.fullmatch, always)) for always in hidden
        )

    def _is_respelt(self, word: str, new: Words) -> bool:
        """It is no word of the vocabulary, and one or two of `new` are spelt much like it."""
        forms, plain = [*new, *map(str.__add__, new, new[1:])], _REPEATS.sub(r"\1", word)
        return not self.is_in_vocabulary(word) and any(
            OSA.distance(plain, _REPEATS.sub(r"\1", form.lower())) <= 1 + len(word) // 6 for form in forms
        )

    def _pieces(self, word: str) -> int:
        return len(self._tokens(word))

    def _find_usual(self, word: str) -> Usual:
        rates, subwords = dict(self._rates[word]), self._model.subwords
        kept = rates.get(next(iter(self._tokens(word)), -1), 1.0)
        spelt = [
            (text, rate)
            for token, rate in rates.items()
            if (text := subwords.decode([token]).lower()).isalpha()
        ]
        always = {text for text, rate in spelt if rate >= _NEARLY_ALWAYS and kept < 1 - _NEARLY_ALWAYS}
        return Usual(kept, {text for text, _ in spelt}, always & self._everyday_words)

    @cached_property
    def _function_words(self) -> set[str]:
        return self._commonest(_FUNCTION_TOKENS)

    @cached_property
    def _everyday_words(self) -> set[str]:
        return self._commonest(_EVERYDAY_TOKENS)

    def _commonest(self, count: int) -> set[str]:
        model = self._model
        return {model.subwords.decode([token]).lower() for token in model.seen[:count]}
