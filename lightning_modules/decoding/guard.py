"""Checking that an output keeps the numbers, names and content of its input."""

import re
from collections import Counter
from dataclasses import dataclass

from rapidfuzz.distance import Indel, LCSseq

from restyle_text.names import holds, names_and_numbers

_ADDED_LETTER = 0.3  # spelling abbreviations out adds letters, so that costs less than losing them
_CLOSING_MARK = 5  # letters that the full stop of a sentence is worth
_JUDGED_BY_LENGTH = 10  # words; a shorter sentence may fairly shrink by half


@dataclass
class Guard:
    changeable: set[str]
    protect: bool  # if not, it only refuses empty and garbled outputs

    def is_whole(self, text: str, output: str) -> bool:
        garbled = output.count("\ufffd") > text.count("\ufffd")  # half of a character's bytes
        cut_short = self.protect and 2 * len(output.split()) < len(text.split()) >= _JUDGED_BY_LENGTH
        return bool(output) and not (garbled or cut_short or self.lost(text, output))

    def lost(self, text: str, output: str) -> set[str]:
        """The names and numbers of `text` that `output` has fewer of."""
        times = Counter(span.text for span in names_and_numbers(text) if self.protect)
        return {
            span
            for span in times.keys() - self.changeable
            if holds(output, span) < min(times[span], holds(text, span))
        }


def pads(text: str, output: str) -> bool:
    """Whether `output` is `text` with words around it, as "I am Invoice." is."""
    return _letters(text) in _letters(output) and len(output.split()) > len(text.split())


def letters_astray(text: str, output: str) -> float:
    """The letters of `text` that `output` lacks in that order, and a little for each one that it adds."""
    old, new = _letters(text), _letters(output)
    kept, unclosed = LCSseq.similarity(old, new), text[-1:] in ".?!" and output[-1:].isalnum()
    return len(old) - kept + _ADDED_LETTER * (len(new) - kept) + _CLOSING_MARK * unclosed


def words_changed(text: str, output: str) -> int:
    """The words removed and the words added. A word replaced counts as both."""
    return Indel.distance(text.split(), output.split())


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
