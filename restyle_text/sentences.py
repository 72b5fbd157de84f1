"""Cutting running text into sentences, and sentences into shorter parts."""

import re

_ABBREVIATION = (
    r"(?<!\b[Mm]r)(?<!\b[Mm]rs)(?<!\b[DdMm][rs])(?<!\b[Ss]t)(?<!\bProf)(?<!\bvs)(?<!\.\w)(?<!\b[A-HJ-Z])"
)
FULL_STOP = rf"{_ABBREVIATION}\."
_BOUNDARY = re.compile(rf"(?=[.!?…。])(?:{FULL_STOP}|[!?…。])[\"'”’)\]]*(\s+)")


def split_sentences(text: str) -> list[str]:
    """Sentences at the even indices, and the spaces between them at the odd. Joined, they are `text`."""
    parts, start = [], 0
    for boundary in _BOUNDARY.finditer(text):
        parts += [text[start : boundary.start(1)], boundary[1]]
        start = boundary.end()
    return [*parts, text[start:]]


def halve(text: str) -> list[str]:
    """[first part, space, second part], cut near the middle: after a clause if one ends there."""
    middle = len(text) // 2
    clauses = list(re.compile(r"(?<=[,;:])\s+").finditer(text, middle // 2, middle * 3 // 2))
    cut = min(clauses or re.finditer(r"\s+", text), key=lambda space: abs(space.start() - middle))
    return [text[: cut.start()], cut[0], text[cut.end() :]]
