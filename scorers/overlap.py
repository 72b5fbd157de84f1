"""How outputs relate to their inputs."""

from collections import Counter
from collections.abc import Sequence

from scorers.measurement import Measurement, ratio
from scorers.tokens import tokens, words


def copy_rate(inputs: Sequence[str], outputs: Sequence[str]) -> Measurement:
    """The percentage of outputs that are their input, spacing aside."""
    same = [a.split() == b.split() for a, b in zip(inputs, outputs, strict=True)]
    return ratio(same, 1, "case:mixed|tok:spaces")


def length_ratio(inputs: Sequence[str], outputs: Sequence[str]) -> Measurement:
    """Output tokens for each input token."""
    written, given = ([len(tokens(line)) for line in side] for side in (outputs, inputs))
    return ratio(written, given, "tok:neutral", scale=1)


def content_kept(inputs: Sequence[str], outputs: Sequence[str]) -> Measurement:
    """The percentage of the inputs' words that stand in their outputs, in any order and letter case."""
    counts = [(Counter(words(a)), Counter(words(b))) for a, b in zip(inputs, outputs, strict=True)]
    kept, given = [(a & b).total() for a, b in counts], [a.total() for a, _ in counts]
    return ratio(kept, given, "case:lc|tok:neutral|unigram-recall")
