"""How far to trust a rewrite, and the rewrite without the edits that cannot be trusted.

The generator's probability alone misleads both ways. It is low where slang has many plain equivalents, and
high where a word is dropped fluently. So each edit is also checked against what the training pairs do.
"""

import math
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

from lightning_modules.decoding.decoder import Candidate, Decoder
from restyle_text.words import WHOLE_WORD, WORD, Change, changes, words_of

DOUBTFUL = 0.4  # a rewrite with less confidence should be read before it is sent
_SURE_TOKEN = math.log(0.85)  # label smoothing keeps every token below 0.9, so this much is no doubt at all
_FUNCTION_TOKENS = 100  # the commonest
# An edit's trust is its probability to one of these powers.
_ATTESTED, _PLAUSIBLE, _UNATTESTED, _SUSPECT = 0.2, 0.5, 1.0, 3.0
_MARKS = 0.3  # the same for punctuation, where the rivals are mostly as good
_NEARLY_ALWAYS = 0.75  # of the pairs that have a word
_LEFT_IN = 0.3  # what confidence is multiplied by, for a word left in that the pairs nearly always replace
_UNDONE = 0.6  # likewise, for ordinary words that the generator would have changed
_MARKED = 0.6  # a word that the pairs keep less often than this carries the style
_NEEDED = (
    0.9  # the probability at which a change to ordinary words or marks is worth making to a finished line
)
_NEGATION = re.compile(r"(?:can)?not|no(?:ne|thing|body|where|r)?|never|neither|\w+n['’]t", re.IGNORECASE)
_REPEATS = re.compile(r"(.)\1+")
_FINISHED = re.compile(r"\W*[^\Wa-z].*\w[.?!]['\"’”)]?", re.DOTALL)
_CLOSED = re.compile(r"(?:^|[.?!])\W*$")


class Weighed(NamedTuple):
    text: str
    confidence: float
    doubtful: bool


class Caution:
    """Weighs a model's rewrites into one style. Only those into its target style have edits undone."""

    def __init__(self, decoder: Decoder, style: int) -> None:
        self._decoder, self._rates = decoder, decoder.model.lexicons[style]
        self._level = decoder.weights["caution"] * style
        self._usual = lru_cache(10_000)(self._find_usual)

    def weigh(self, text: str, candidate: Candidate) -> Weighed:
        output = candidate.text
        old, new = (list(WHOLE_WORD.finditer(side)) for side in (text, output))
        before, after = ([word[0] for word in side] for side in (old, new))
        confidence, needed, edited = 1.0, False, list[range]()
        for edit in reversed(changes(before, after)):
            # An edit reaches to the word after it, whose token shows the odds of a deletion.
            begins = new[edit.first - 1].end() if edit.first else 0
            ends = new[edit.last].start() if new[edit.last :] else len(candidate.text)
            edited.append(span := range(begins, ends + (edit.first == edit.last or not new[edit.last :])))
            probability = math.exp(sum(p for start, end, p in _doubts(candidate) if _touch(start, end, span)))
            power, (gone, added) = self._power(before, after, edit), _sides(before, after, edit)
            if probability**power < self._level:
                output = _undone(text, output, old, new, edit)
                confidence *= _UNDONE if all(map(self._is_ordinary, gone)) else _LEFT_IN
            else:
                confidence *= probability**power
                is_sure = probability > _NEEDED or not all(map(self._is_ordinary, gone))
                needed |= is_sure and not _spells_out(gone, added)
        rest = [mark for mark in _doubts(candidate) if not any(_touch(*mark[:2], span) for span in edited)]
        confidence *= math.exp(
            sum(p * (1 if WORD.search(candidate.text, s, e) else _MARKS) for s, e, p in rest)
        )
        if self._level and not needed and _FINISHED.fullmatch(text):
            surely_mended = _marks(text) != _marks(output) and math.exp(sum(p for *_, p in rest)) > _NEEDED
            output = output if surely_mended or _is_untidy(text) else text
        confidence *= _LEFT_IN ** sum(map(self._is_left_in, WHOLE_WORD.findall(output)))
        return Weighed(output, confidence, confidence < DOUBTFUL)

    def _power(self, before: Sequence[str], after: Sequence[str], edit: Change) -> float:
        """How hard to hold an edit to its probability."""
        old, new = _sides(before, after, edit)
        had, has = words_of(" ".join(before)), words_of(" ".join(after))
        gone, added = words_of(" ".join(old)), words_of(" ".join(new)) - had - self._function_words
        if not self._rates:
            return _UNATTESTED
        marked = {word for word in gone if self._is_marked(word)}
        called = set().union(*(self._usual(word)[1] for word in marked))
        if called - has or self._turns_negation(before, after, old, new, called):
            return _SUSPECT
        lost = gone - has - marked - self._function_words
        misspelt = {word for word in lost if self._is_respelt(word, new)}
        if lost := lost - misspelt:
            return _UNATTESTED if len(added) >= (1 if marked else len(lost)) else _SUSPECT
        if marked:
            return _ATTESTED
        return _PLAUSIBLE if misspelt or not added and not gone - has else _UNATTESTED

    def _turns_negation(
        self,
        before: Sequence[str],
        after: Sequence[str],
        old: Sequence[str],
        new: Sequence[str],
        called: set[str],
    ) -> bool:
        """Whether the edit takes a negation from the text, or gives it one that nothing calls for."""
        had, has, gone, added = (
            sum(bool(_NEGATION.fullmatch(w)) for w in side) for side in (before, after, old, new)
        )
        if has > had:
            return added > gone and not any(word.lower() in self._rates for word in old)
        return has < had and gone > added

    def _is_respelt(self, word: str, new: Sequence[str]) -> bool:
        """It is no word of the vocabulary, and one or two of `new` are spelt much like it."""
        forms = [*new, *map(str.__add__, new, new[1:])]
        plain = _REPEATS.sub(r"\1", word)
        return len(self._decoder.encode(f" {word}")) > 2 and any(
            OSA.distance(plain, _REPEATS.sub(r"\1", form.lower())) <= 1 + len(word) // 6 for form in forms
        )

    def _is_marked(self, word: str) -> bool:
        return word in self._rates and self._usual(word)[0] < _MARKED

    def _is_ordinary(self, word: str) -> bool:
        """The vocabulary has it, and the pairs mostly keep it."""
        return not any(map(self._is_marked, words_of(word))) and len(self._decoder.encode(f" {word}")) <= 3

    def _is_left_in(self, word: str) -> bool:
        return word.islower() and word in self._rates and self._usual(word)[0] < 1 - _NEARLY_ALWAYS

    def _find_usual(self, word: str) -> tuple[float, set[str]]:
        """How often the pairs keep a word, and the words that they nearly always write for it."""
        rates, subwords = dict(self._rates[word]), self._decoder.model.subwords
        kept = rates.get(self._decoder.encode(f" {word}")[0], 1.0)
        sure = (token for token, rate in rates.items() if kept < 1 - _NEARLY_ALWAYS <= _NEARLY_ALWAYS <= rate)
        spelt = (subwords.decode([token]).lower() for token in sure)
        return kept, {word for word in spelt if word.isalpha() and word in self._everyday_words}

    @cached_property
    def _function_words(self) -> set[str]:
        return self._commonest(_FUNCTION_TOKENS)

    @cached_property
    def _everyday_words(self) -> set[str]:
        return self._commonest(15 * _FUNCTION_TOKENS)

    def _commonest(self, count: int) -> set[str]:
        model = self._decoder.model
        return {model.subwords.decode([token]).lower() for token in model.seen[:count]}


def _doubts(candidate: Candidate) -> list[tuple[int, int, float]]:
    return [(start, end, p - _SURE_TOKEN) for start, end, p in candidate.marks if p < _SURE_TOKEN]


def _touch(start: int, end: int, span: range) -> bool:
    """The end token has no characters, and counts as one after the last."""
    return start < span.stop and span.start < max(end, start + 1)


def _sides(before: Sequence[str], after: Sequence[str], edit: Change) -> tuple[Sequence[str], Sequence[str]]:
    return before[edit.start : edit.stop], after[edit.first : edit.last]


def _spells_out(old: Sequence[str], new: Sequence[str]) -> bool:
    """Contractions are fit to send, so they alone are no reason to change a sentence."""
    return bool(old and new) and all("'" in word or "’" in word for word in old) and len(new) <= 2 * len(old)


def _marks(text: str) -> str:
    return "".join(WHOLE_WORD.sub("", text).split())


def _is_untidy(text: str) -> bool:
    return bool(re.search(r"\bi\b|[.?!,]{2}|\s[.?!,]|[.?!] +[a-z]", text))


def _undone(
    text: str, output: str, old: Sequence[re.Match[str]], new: Sequence[re.Match[str]], edit: Change
) -> str:
    """`output`, with what `text` had between the same two words."""
    start, stop, first, last = edit
    begins, ends = new[first - 1].end() if first else 0, new[last].start() if new[last:] else len(output)
    was = text[old[start - 1].end() if start else 0 : old[stop].start() if old[stop:] else len(text)]
    head, tail = output[:begins], output[ends:]
    if new and not new[last:] and (not was or was[-1].isalnum()):
        tail = output[new[-1].end() :]  # the closing mark
    elif (
        old[stop:] and _CLOSED.search(output, 0, ends) and not _CLOSED.search(head + was) and tail[:2] != "I "
    ):
        tail = old[stop][0][0] + tail[1:]  # it no longer opens a sentence
    restored = head + was + tail
    return restored[:1].upper() + restored[1:] if output[:1].isupper() else restored
