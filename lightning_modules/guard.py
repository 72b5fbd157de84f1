"""Checking that an output keeps the numbers, names and links of its input."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import count

from datamodules.spans import holds, protected_spans


@dataclass
class Guard:
    changeable: set[str]
    protect: bool  # if not, it only refuses empty and garbled outputs

    def accepts(self, text: str, output: str) -> bool:
        if not output or output.count("\ufffd") > text.count("\ufffd"):  # half of a character's bytes
            return False
        spans = Counter(span[0] for span in self._spans(text))
        return all(holds(output, span) >= min(times, holds(text, span)) for span, times in spans.items())

    def mask(self, text: str) -> tuple[str, dict[str, str]]:
        """The text with a plain number standing in for each span, and the span behind each stand-in."""
        free = (n for n in map(str, count(171, 47)) if n not in text and n not in self.changeable)
        parts, behind, start = [], {}, 0
        for span in self._spans(text):
            stand_in = next(free)
            behind[stand_in] = span[0]
            parts += [text[start : span.start()], stand_in]
            start = span.end()
        return "".join([*parts, text[start:]]), behind

    def _spans(self, text: str) -> list[re.Match[str]]:
        spans = protected_spans(text) if self.protect else []
        return [span for span in spans if span[0] not in self.changeable]


def unmask(output: str, behind: dict[str, str]) -> str | None:
    """None unless each stand-in came through exactly once."""
    stand_ins = re.compile("|".join(sorted(behind, key=len, reverse=True)))
    if sorted(stand_ins.findall(output)) != sorted(behind):
        return None
    return stand_ins.sub(lambda found: behind[found[0]], output)
