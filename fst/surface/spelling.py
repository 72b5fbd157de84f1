"""Tokens to readable text, cased and spaced the way the training corpus is."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import regex

from fst.surface.tokens import fold, is_verbatim, plain, verbatim
from restyle_text.prose import CLOSE, OPEN
from restyle_text.words import UNSPACED

CAPITAL = OPEN * 2
"""A token that writes nothing, and opens a sentence."""
_QUOTE = '"'
_SENTENCE_ENDS = frozenset(".?!")
_QUOTES = frozenset('"“”„«»「」『』《》')
_BRACKETS = {"（": "(", "）": ")", "【": "[", "】": "]", "‘": "'", "’": "'", "〈": "'", "〉": "'"}
_LEAD_IN = _QUOTES | set("'‘([¿¡-–—")  # marks that may stand before a sentence's first word
_SPACED_WORD = regex.compile(rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]", regex.VERSION1)


@dataclass
class Spelling:
    forms: dict[str, str]
    """The usual written form of every target token."""
    joins_left: list[str]
    joins_right: list[str]
    capitalize: bool
    """Sentences start with a capital."""
    tight_quotes: bool
    """No space stands inside straight quotes, which open and close alike and so join either way."""

    @classmethod
    def fit(cls, sentences: Iterable[Sequence[str]]) -> "Spelling":
        """Learn from the output of `Tokenizer.spaced`."""
        pairs = Counter(pair for tokens in sentences for pair in pairwise((".", *tokens)))
        votes: Counter[str] = Counter()
        left: Counter[str] = Counter()
        right: Counter[str] = Counter()
        capitals = 0
        for (before, token), count in pairs.items():
            form, opens = token.strip(), fold(before) in _SENTENCE_ENDS
            # A capital that opens a sentence says next to nothing about the word itself.
            may_open = opens or fold(before) in _LEAD_IN
            votes[form] += count if may_open else 1000 * count
            capitals += count * may_open * (form[0].isupper() - form[0].islower())
            if not opens or token != form:
                joined = count if token == form else -count
                left[fold(token)] += joined
                right[fold(before)] += joined
        # The lower case of a Turkish İ keeps its dot as a mark, which makes two tokens of one word.
        usual = {fold(form).replace("i\u0307", "i"): form for form, _ in reversed(votes.most_common())}
        forms = {token: usual[token.replace("i\u0307", "i")] for token in map(fold, votes)}
        # Tight quotes join left when they close, so about half the time; spaced ones never do.
        quotes = sum(count for (_, token), count in pairs.items() if token.strip() == _QUOTE)
        tight = sum(count for (_, token), count in pairs.items() if token == _QUOTE) > quotes / 3
        return cls(forms, _joiners(left), _joiners(right), capitals > 0, tight)

    def passed(self, tokens: list[str], source: Sequence[str]) -> list[str]:
        """Those that passed through become verbatim, in the case and spacing that they had in `source`."""
        if not (unknown := {token for token in tokens if token not in self.forms}):
            return tokens
        forms = {fold(token): plain(token) for token in source if fold(token) in unknown}
        glued = {(fold(before), fold(token)) for before, token in pairwise(source) if not token[0].isspace()}
        result: list[str] = []
        for before, token in pairwise(["", *tokens]):
            if before in forms and token in forms and (before, token) in glued and OPEN not in before + token:
                result[-1] += forms[token]
            else:
                result.append(verbatim(forms[token]) if token in forms else token)
        return result

    def write(self, tokens: Sequence[str], script: Callable[[str], str] = str) -> str:
        """Join tokens. `script` converts all that is not verbatim."""
        parts, run, before, quoted, opens = list[str](), list[str](), "", False, True
        for token in tokens:
            if token == CAPITAL or (token == "." and before[-1:] == "." and is_verbatim(before)):
                opens = True
                continue
            if before and not self._joined(before, token, quoted):
                run.append(" ")
            if token[0] in (OPEN, CLOSE) or is_verbatim(token):
                parts += [script("".join(run)), token[1:]]
                run = []
            else:
                form = self.forms.get(token, token)
                run.append(self._capitalized(form) if self.capitalize and opens else form)
            before, quoted = token, quoted != (token == _QUOTE)
            opens = token in _SENTENCE_ENDS or (opens and (token[0] in (OPEN, CLOSE) or token in _LEAD_IN))
        return "".join([*parts, script("".join(run))])

    def mark(self, text: str, opens: bool) -> str:
        """The token for one mark of a pair. Brackets and quotes are the corpus's own."""
        is_unspaced = "。" in self.forms
        if text in _QUOTES and not (is_unspaced and text in self.forms and text != _QUOTE):
            styles = ("“”", "「」") if is_unspaced else (_QUOTE * 2, "«»", "“”")
            text = next((style for style in styles if style[0] in self.forms), styles[0])[not opens]
        elif not is_unspaced:
            text = _BRACKETS.get(text, text)
        is_known = is_bracket(text) and fold(text) in self.forms and text != "'"
        return fold(text) if is_known else (OPEN if opens else CLOSE) + text

    def _capitalized(self, form: str) -> str:
        return ("İ" if form[0] == "i" and self._is_turkic else form[0].title()) + form[1:]

    def _joined(self, before: str, token: str, quoted: bool) -> bool:
        left, right = self._joiners
        if token in left or before in right or token[0] == CLOSE or before[0] == OPEN:
            return True
        return quoted and self.tight_quotes and _QUOTE in (before, token)

    @cached_property
    def _is_turkic(self) -> bool:
        """A language with a dotless ı keeps the dot on its capital İ."""
        return sum("ı" in form for form in self.forms) > len(self.forms) / 50

    @cached_property
    def _joiners(self) -> tuple[set[str], set[str]]:
        return set(self.joins_left), set(self.joins_right)


def is_bracket(mark: str) -> bool:
    """Or a quote: punctuation, where other marks are formatting."""
    return mark in _QUOTES or mark in _BRACKETS or mark in _BRACKETS.values()


def _joiners(votes: Counter[str]) -> list[str]:
    """The marks, clitics and characters that more often than not have no space on that side."""
    return sorted({token for token in +votes if not _SPACED_WORD.match(token)} - {_QUOTE})
