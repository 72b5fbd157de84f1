"""Outputs with their edits marked, and those errors of the paper's Table 6 that a program can detect."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise

from restyle_text.names import holds, protected_spans
from scorers.tokens import words

FLAGS = ("changed name or number", "repetition", "unchanged")
_PIECE = re.compile(r"\w+|\s+|.")


def flags(source: str, output: str, reference: str | None = None) -> list[str]:
    """A span that the reference changes too, such as the "2" of "go 2 bed", is no error."""
    spans = [span[0] for span in protected_spans(source) if holds(reference or source, span[0])]
    lost = any(not holds(output, span) for span in spans)
    before, after = (_repeats(words(text)) for text in (source, output))
    found = lost, after > before, source.split() == output.split()
    return [flag for flag, present in zip(FLAGS, found, strict=True) if present]


def edits(source: str, output: str) -> Iterator[tuple[str, bool]]:
    """The output in stretches, each with whether it is new."""
    old, new = _PIECE.findall(source), _PIECE.findall(output)
    for action, _, _, start, stop in SequenceMatcher(str.isspace, old, new).get_opcodes():
        if stop > start:
            yield "".join(new[start:stop]), action != "equal"


def _repeats(tokens: list[str]) -> int:
    """Doubled words, and runs of three words that come again."""
    triples = Counter(zip(tokens, tokens[1:], tokens[2:], strict=False))
    return sum(a == b for a, b in pairwise(tokens)) + triples.total() - len(triples)
