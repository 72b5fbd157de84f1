"""Those errors of the paper's Table 6 that a program can detect."""

from collections import Counter
from itertools import pairwise

from restyle_text.names import holds, protected_spans
from scorers.tokens import words

FLAGS = ("changed name or number", "repetition", "unchanged")


def flags(source: str, output: str, reference: str | None = None) -> list[str]:
    """A span that the reference changes too, such as the "2" of "go 2 bed", is no error."""
    spans = [span[0] for span in protected_spans(source) if holds(reference or source, span[0])]
    lost = any(not holds(output, span) for span in spans)
    before, after = (_repeats(words(text)) for text in (source, output))
    found = lost, after > before, source.split() == output.split()
    return [flag for flag, present in zip(FLAGS, found, strict=True) if present]


def _repeats(tokens: list[str]) -> int:
    """Doubled words, and runs of three words that come again."""
    triples = Counter(zip(tokens, tokens[1:], tokens[2:], strict=False))
    return sum(a == b for a, b in pairwise(tokens)) + triples.total() - len(triples)
