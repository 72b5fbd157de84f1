"""How far to trust a rewrite, and the rewrite without the edits that cannot be trusted.

The generator's probability alone misleads both ways. It is low where slang has many plain equivalents, and
high where a word is dropped fluently. So each edit is also checked against what the training pairs do.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lightning_modules.decoding.decoder import Candidate, Decoder
from lightning_modules.decoding.trust.spelling import Speller
from restyle_text.literals import literal_spans
from restyle_text.words import WHOLE_WORD, WORD, Change, changes

DOUBTFUL = 0.75  # a rewrite with less confidence should be read before it is sent
_SURE_TOKEN = math.log(0.85)  # label smoothing keeps every token below 0.9, so this much is no doubt at all
_MARKS = 0.3  # the power of a punctuation mark's probability: its rivals are mostly as good
_LEFT_IN = 0.3  # what confidence is multiplied by, for a word left in that the pairs nearly always replace
_UNDONE = 0.6  # likewise, for ordinary words that the generator would have changed
_FACE, _HASHTAG = 0.1, 0.6  # for an emoji or emoticon, and a hashtag, in what should be standard English
_NEEDED = 0.9  # the probability that a change to a finished line's marks or ordinary words must have
_LIKELY = 0.25  # the same for a new sentence end or capital, where "." and ";" share the odds
_STOP_OR_CAPITAL = re.compile(r"[.;?]|\b[A-Z][a-z]")
_SHOUT = re.compile(r"(?<=[a-z\d,%] )[A-Z]{2,}\b")
_FINISHED = re.compile(r"\W*[^\Wa-z].*\w[.?!]['\"’”)]?", re.DOTALL)
_UNTIDY = re.compile(r"\bi\b|[.?!,]{2}|\s[.?!,]|[.?!] +[a-z]")
_CLOSED = re.compile(r"(?:^|[.?!])\W*$")


class Weighed(NamedTuple):
    text: str
    confidence: float


class Caution:
    """Weighs a model's rewrites into one style. Only those into its target style are held to it strictly."""

    def __init__(self, decoder: Decoder, style: int) -> None:
        self._support, self._level = decoder.supports[style], decoder.weights["caution"] * style
        self._style = style
        self._speller = (
            Speller(self._support.is_in_vocabulary) if style and decoder.weights["respell"] else None
        )

    def weigh(self, text: str, candidate: Candidate) -> Weighed:
        output, support = candidate.text, self._support
        old, new = (list(WHOLE_WORD.finditer(side)) for side in (text, output))
        before, after = ([word[0] for word in side] for side in (old, new))
        doubts = [(start, end, p - _SURE_TOKEN) for start, end, p in candidate.marks if p < _SURE_TOKEN]
        confidence, needed = 1.0, False
        for edit in reversed(changes(before, after)):
            span = _span(new, edit, len(candidate.text))
            probability = math.exp(sum(p for start, end, p in doubts if _touch(start, end, span)))
            doubts = [(start, end, p) for start, end, p in doubts if not _touch(start, end, span)]
            gone, added = before[edit.start : edit.stop], after[edit.first : edit.last]
            trust, ordinary = (
                support.trust(before, after, edit, probability),
                all(map(support.is_ordinary, gone)),
            )
            if self._speller and any(self._speller.is_coined(word, text) for word in added):
                trust = 0.0
            if trust < self._level:
                output = _undone(text, output, old, new, edit, support.plainly_mended)
                confidence *= _UNDONE if ordinary else _LEFT_IN
            else:
                confidence *= trust
                needed |= (probability > _NEEDED or not ordinary) and not _spells_out(gone, added)
        rest = [p * (1 if WORD.search(candidate.text, start, end) else _MARKS) for start, end, p in doubts]
        confidence *= math.exp(sum(rest))
        if self._level and not needed and _FINISHED.fullmatch(text) and not _UNTIDY.search(text):
            output = output if _is_surely_mended(text, output, math.exp(sum(p for *_, p in doubts))) else text
        left_in = [word for word in WHOLE_WORD.findall(output) if word in before]
        doubts_left = self._style * sum(map(support.is_nearly_always_replaced, left_in))
        if self._speller:
            output, misspelt = self._speller.mend(output)
            doubts_left += misspelt
        confidence *= _LEFT_IN**doubts_left
        return Weighed(output, confidence)

    def fitness(self, line: str) -> float:
        """What a whole output line's confidence is multiplied by, for what no edit may remove."""
        spans = literal_spans(line) if self._speller else []
        has_face = any(span.kind in ("emoji", "emoticon") for span in spans)
        return _FACE**has_face * _HASHTAG ** any(re.match(r"#[^\W\d_]", span.text) for span in spans)


def _span(new: Sequence[re.Match[str]], edit: Change, length: int) -> range:
    """An edit's characters in the output. A deletion's odds show in the token after it."""
    begins = new[edit.first - 1].end() if edit.first else 0
    if edit.last == len(new):
        return range(begins, length + 1)
    return range(begins, new[edit.last].start() + (edit.first == edit.last))


def _touch(start: int, end: int, span: range) -> bool:
    """The end token has no characters, and counts as one after the last."""
    return start < span.stop and span.start < max(end, start + 1)


def _spells_out(old: Sequence[str], new: Sequence[str]) -> bool:
    """Contractions are fit to send, so they alone are no reason to change a sentence."""
    return bool(old and new) and all("'" in word or "’" in word for word in old) and len(new) <= 2 * len(old)


def _is_surely_mended(text: str, output: str, probability: float) -> bool:
    """A name's capital, a shout or a run-on matters. A comma more or less is taste."""
    stops, shouts = (len(its.findall(output)) - len(its.findall(text)) for its in (_STOP_OR_CAPITAL, _SHOUT))
    if stops > 0 or shouts < 0:
        return probability > _LIKELY
    old, new = ("".join(WHOLE_WORD.sub("", side).replace(",", "").split()) for side in (text, output))
    return old != new and probability > _NEEDED


def _undone(
    text: str,
    output: str,
    old: Sequence[re.Match[str]],
    new: Sequence[re.Match[str]],
    edit: Change,
    mend: Callable[[str], str],
) -> str:
    """`output`, with what `text` had between the same two words."""
    start, stop, first, last = edit
    begins, ends = new[first - 1].end() if first else 0, new[last].start() if new[last:] else len(output)
    was = text[old[start - 1].end() if start else 0 : old[stop].start() if old[stop:] else len(text)]
    head, was, tail = output[:begins], mend(was), output[ends:]
    if new and not new[last:] and (not was or was[-1].isalnum()):
        tail = output[new[-1].end() :]  # the closing mark
    elif (
        old[stop:] and _CLOSED.search(output, 0, ends) and not _CLOSED.search(head + was) and tail[:2] != "I "
    ):
        tail = old[stop][0][0] + tail[1:]  # it no longer opens a sentence
    restored = head + was + tail
    return restored[:1].upper() + restored[1:] if output[:1].isupper() else restored
