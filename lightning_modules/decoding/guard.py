"""Checking that an output keeps the numbers, names, links and content of its input."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import count

from restyle_text.literals import holds, protected_spans

_ADDED_LETTER = 0.3  # spelling abbreviations out adds letters, so that costs less than losing them
_CLOSING_MARK = 5  # letters that the full stop of a sentence is worth
_JUDGED_BY_LENGTH = 10  # words; a shorter sentence may fairly shrink by half


@dataclass
class Guard:
    changeable: set[str]
    protect: bool  # if not, it only refuses empty and garbled outputs

    def choose(self, text: str, outputs: Iterable[str]) -> str | None:
        """The first output that is whole."""
        return next((output for output in outputs if self._is_whole(text, output)), None)

    def mask(self, text: str, failed: str) -> tuple[str, dict[str, str]]:
        """The text with a plain number for each span that `failed` lost, and the span behind each number."""
        free = (n for n in map(str, count(171, 47)) if n not in text and n not in self.changeable)
        parts, behind, start = [], {}, 0
        for span in self._lost(text, failed):
            stand_in = next(free)
            behind[stand_in] = span[0]
            parts += [text[start : span.start()], stand_in]
            start = span.end()
        return "".join([*parts, text[start:]]), behind

    def _is_whole(self, text: str, output: str) -> bool:
        garbled = output.count("\ufffd") > text.count("\ufffd")  # half of a character's bytes
        cut_short = self.protect and 2 * len(output.split()) < len(text.split()) >= _JUDGED_BY_LENGTH
        return bool(output) and not (garbled or cut_short or self._lost(text, output))

    def _lost(self, text: str, output: str) -> list[re.Match[str]]:
        spans = [span for span in protected_spans(text) if self.protect and span[0] not in self.changeable]
        times = Counter(span[0] for span in spans)
        return [span for span in spans if holds(output, span[0]) < min(times[span[0]], holds(text, span[0]))]


def unmask(output: str, behind: dict[str, str]) -> str:
    """Empty unless each stand-in came through exactly once."""
    stand_ins = re.compile("|".join(sorted(behind, key=len, reverse=True)))
    if sorted(stand_ins.findall(output)) != sorted(behind):
        return ""
    return stand_ins.sub(lambda found: behind[found[0]], output)


def letters_astray(text: str, output: str) -> float:
    """The letters of `text` that `output` lacks in that order, and a little for each one that it adds."""
    old, new = (re.sub(r"[\W_]", "", side.lower()) for side in (text, output))
    kept, unclosed = _shared(old, new), text[-1:] in ".?!" and output[-1:].isalnum()
    return len(old) - kept + _ADDED_LETTER * (len(new) - kept) + _CLOSING_MARK * unclosed


def words_changed(text: str, output: str) -> int:
    """The words removed and the words added. A word replaced counts as both."""
    old, new = text.split(), output.split()
    return len(old) + len(new) - 2 * _shared(old, new)


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(block.size for block in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks())
