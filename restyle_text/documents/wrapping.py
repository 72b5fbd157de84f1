"""Hard-wrapped lines as one text, and back."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー　-〿！-｠]"
_JOINT = regex.compile(rf"{_UNSPACED}{{2}}")
# A line starts only with a letter, since a mark or a number there could open a list, a quotation or a
# speaker's turn. Code, tags, placeholders and a link's address are never cut.
_CUT = regex.compile(
    r"(?:(`++)(?:[^`]{1,500}+\1)?|<[^<>]*>|\{[^{}]*\}|\]\([^()]*\))(*SKIP)(*FAIL)"
    rf"|(?<=[^\s\\]) (?=\p{{L}})(?!(?<={_UNSPACED} ){_UNSPACED})"
    r"|(?<=[\p{Han}\p{Hiragana}\p{Katakana}，。！？、；：])(?=[\p{Han}\p{Katakana}])"
)


def unwrap(lines: Sequence[str]) -> str:
    """Lines that are stripped and not empty, joined by spaces, except in scripts that use none."""
    joints = ["" if _JOINT.match(first[-1] + second[0]) else " " for first, second in pairwise(lines)]
    return "".join(line + joint for line, joint in zip(lines, [*joints, ""], strict=True))


def wrap(text: str, width: int) -> list[str]:
    """Lines that are as full as `width` allows."""
    chosen, start = [], 0
    for cut, (following, _) in pairwise([*_cuts(text), (len(text), 0)]):
        if following - start > width:
            chosen.append(cut)
            start = cut[1]
    return _lines(text, chosen)


def balance(text: str, count: int) -> list[str]:
    """At most `count` lines of about the same length."""
    chosen: list[tuple[int, int]] = []
    for cut, (following, _) in pairwise([*_cuts(text), (len(text), 0)]):
        ideal = len(text) * (len(chosen) + 1) / count
        if len(chosen) + 1 < count and ideal - cut[0] <= following - ideal:
            chosen.append(cut)
    return _lines(text, chosen)


def _cuts(text: str) -> list[tuple[int, int]]:
    """Where one line may end and the next start."""
    return [match.span() for match in _CUT.finditer(text)]


def _lines(text: str, cuts: Iterable[tuple[int, int]]) -> list[str]:
    return [text[start:end] for (_, start), (end, _) in pairwise([(0, 0), *cuts, (len(text), 0)])]
