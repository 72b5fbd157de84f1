"""The ways in which scorers split text into words."""

import re
from collections.abc import Callable, Sequence

_TOKEN = re.compile(r"n't\b|'(?:s|m|d|re|ve|ll)\b|\w+(?=n't\b)|\w+|\S", re.IGNORECASE)
_SPACED_END = re.compile(r"\s[.!?]\s*$")


def neutral_tokens(text: str) -> list[str]:
    """The same tokens for raw text and for its tokenised form."""
    return _TOKEN.findall(text.replace("’", "'"))


def words(text: str) -> list[str]:
    """Lower-cased words and numbers, without punctuation."""
    return [token for token in neutral_tokens(text.lower()) if token[-1].isalnum()]


def mismatch(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> str | None:
    """Says so if the outputs and some reference follow different conventions of tokenisation or case."""
    habits: dict[str, Callable[[str], object]] = {"tokenised": _SPACED_END.search, "lower-cased": str.islower}
    for name, has in habits.items():
        ours, *theirs = (sum(map(bool, map(has, lines))) / len(lines) for lines in (outputs, *references))
        if ours - min(theirs) > 0.6:
            return f"The outputs look {name} and the references do not."
        if max(theirs) - ours > 0.6:
            return f"The references look {name} and the outputs do not."
    return None
