"""Pretrained models learnt from text as people write it, and many corpora are tokenised and lower-cased."""

import re

_SPACE_BEFORE = re.compile(
    r" (?=(?:[.,!?;:%]+|[)\]][.,!?]*)(?: |$)|n['’]t\b|['’](?:s|m|d|re|ve|ll)\b(?!['’]))", re.IGNORECASE
)
_SPACE_AFTER = re.compile(r"(?<=[(\[]) |(?<=[$£€]) (?=[\d_])")
_SPLIT_CLITIC = re.compile(r"(?<=\w) ?(['’]) (s|m|d|t|re|ve|ll)\b", re.IGNORECASE)
_CAPITAL = re.compile(r"(?:^\W*|[.!?] )\w|\bi\b")


def detokenised(line: str) -> str:
    """Text that was never tokenised stays as it is."""
    line = _SPLIT_CLITIC.sub(r"\1\2", " ".join(line.split()))
    return _SPACE_AFTER.sub("", _SPACE_BEFORE.sub("", line))


def as_written(line: str) -> str:
    """Detokenised, with a capital for each sentence and for "I", and a final stop."""
    line = _CAPITAL.sub(lambda start: start[0].upper(), detokenised(line))
    return f"{line}." if line[-1:].isalnum() else line


def formless(line: str) -> str:
    """With its own case and spacing hidden, which alone would tell two sources of text apart."""
    return as_written(line.lower())
