"""Splitting text into words, and finding which words of a rewrite stand for which of its input.

Stored tables are keyed by the words that these functions give, so each way of splitting is fixed.
"""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import regex
from rapidfuzz.distance import LCSseq

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
"""A character of a script that is written without spaces."""
SPACED = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]"
"""Any other letter or digit. It needs `regex.V1`."""

LETTERS = re.compile(r"[^\W\d_]+")
WORD = re.compile(r"\w+")
WORD_OR_MARKS = re.compile(r"\w+|[^\w\s]+")
WHOLE_WORD = regex.compile(rf"{SPACED}+(?:['’]{SPACED}+)*|{UNSPACED}", regex.V1)
"""With its clitics. In a script without spaces it is one character."""
_SPACED_WORD = re.compile(r"\s*+(?:\w+(?:['’]\w+)?|[^\w\s]+)")


class Change(NamedTuple):
    """`old[start:stop]` became `new[first:last]`."""

    start: int
    stop: int
    first: int
    last: int


def words_of(text: str) -> set[str]:
    return set(WORD.findall(text.lower()))


def spaced_words(text: str) -> list[str]:
    """Words and runs of marks, each with the space before it."""
    return _SPACED_WORD.findall(f" {text}".rstrip())


def changes(old: Sequence[str], new: Sequence[str]) -> list[Change]:
    """What lies between the longest run of shared words, in any letter case."""
    steps = LCSseq.opcodes([word.casefold() for word in old], [word.casefold() for word in new])
    runs = (list(run) for differs, run in groupby(steps, lambda step: step.tag != "equal") if differs)
    return [Change(run[0].src_start, run[-1].src_end, run[0].dest_start, run[-1].dest_end) for run in runs]


def place_in(new: Sequence[str], old: Sequence[str], place: int) -> tuple[int, int]:
    """Where the gap before `old[place]` lies in `new`: before any words that were added there, and after."""
    shift = 0
    for start, stop, first, last in changes(old, new):
        if place < start:
            break
        if start == place == stop:
            return first, last
        if place < stop:
            cut = first + _cut(old[start:stop], new[first:last], place - start)
            return cut, cut
        shift = last - stop
    return place + shift, place + shift


def _cut(old: Sequence[str], new: Sequence[str], place: int) -> int:
    """The cut of `new` that shares most letters with each side of that of `old`, and lies nearest to it."""

    def shared(these: Sequence[str], those: Sequence[str]) -> int:
        return LCSseq.similarity("".join(these).casefold(), "".join(those).casefold())

    def fit(cut: int) -> tuple[int, float, int]:
        letters = shared(old[:place], new[:cut]) + shared(old[place:], new[cut:])
        starts_alike = "".join(old[place:])[:1].casefold() == "".join(new[cut:])[:1].casefold()
        return letters + starts_alike, -abs(cut - place * len(new) / len(old)), cut

    return place and max(range(len(new) + 1), key=fit)
