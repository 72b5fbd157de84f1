"""Tokens to readable text, cased and spaced the way the training corpus is."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import regex

from fst.surface.tokens import UNSPACED, fold, is_markup, plain

_QUOTE = '"'
_SENTENCE_ENDS = frozenset(".?!")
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
            votes[form] += count if opens else 1000 * count
            capitals += count * opens * (form[0].isupper() - form[0].islower())
            if not opens or token != form:
                joined = count if token == form else -count
                left[fold(token)] += joined
                right[fold(before)] += joined
        forms = {fold(form): form for form, _ in reversed(votes.most_common())}
        # Tight quotes join left when they close, so about half the time; spaced ones never do.
        quotes = sum(count for (_, token), count in pairs.items() if token.strip() == _QUOTE)
        tight = sum(count for (_, token), count in pairs.items() if token == _QUOTE) > quotes / 3
        return cls(forms, _joiners(left), _joiners(right), capitals > 0, tight)

    def write(self, tokens: Sequence[str], source: Sequence[str] = ()) -> str:
        """Join tokens. Those that passed through keep the case and spacing that they had in `source`."""
        copied, copied_gaps = self._passed_through(tokens, source)
        parts, before, quoted, opens = [], "", False, True
        for token in tokens:
            form = copied.get(token) or self.forms.get(token, token)
            if self.capitalize and opens and token not in copied:
                form = form[0].upper() + form[1:]
            if before and not copied_gaps.get((before, token), self._joined(before, token, quoted)):
                parts.append(" ")
            parts.append(form)
            before, quoted = token, quoted != (token == _QUOTE)
            opens = token in _SENTENCE_ENDS or (opens and is_markup(token))
        return "".join(parts)

    def _joined(self, before: str, token: str, quoted: bool) -> bool:
        if is_markup(token) or is_markup(before):  # tags hug the words that they enclose
            closes, closed = plain(token).startswith("</"), plain(before).startswith("</")
            if closes or (is_markup(before) and not closed):
                return True
        left, right = self._joiners
        return (
            token in left or before in right or (quoted and self.tight_quotes and _QUOTE in (before, token))
        )

    def _passed_through(
        self, tokens: Sequence[str], source: Sequence[str]
    ) -> tuple[dict[str, str], dict[tuple[str, str], bool]]:
        unknown = {token for token in tokens if token not in self.forms}
        if not unknown:
            return {}, {}
        forms = {fold(token): plain(token) for token in source if fold(token) in unknown}
        gaps = {
            (fold(before), fold(token)): not token[0].isspace()
            for before, token in pairwise(source)
            if fold(before) in unknown and fold(token) in unknown
        }
        return forms, gaps

    @cached_property
    def _joiners(self) -> tuple[set[str], set[str]]:
        return set(self.joins_left), set(self.joins_right)


def _joiners(votes: Counter[str]) -> list[str]:
    """The marks, clitics and characters that more often than not have no space on that side."""
    return sorted({token for token in +votes if not _SPACED_WORD.match(token)} - {_QUOTE})
