"""Cutting running text into sentences, and sentences into shorter parts."""

import re
from collections.abc import Iterator

import sentencex

CLAUSE_ENDS = ",;:，；：、"
_CLOSERS = "[\"'”’»)\\]」』）\ufffb]*+"  # the last is `prose.CLOSE`
_END = re.compile(rf"(?:(?P<stop>(?<=\w)\.)|[.!?…؟]){_CLOSERS}(?=\s+[^\s.!?])|[。！？।]++{_CLOSERS}")
_ENDED = re.compile(rf"[.!?…؟。！？।]{_CLOSERS}\s*$")
_LAST_WORD, _NEXT_WORD = re.compile(r"[\w.]*$"), re.compile(r"\W{0,9}(\w{0,20})")
_SPACE = re.compile(r"\s*")
_CLAUSE_GAP = re.compile(rf"(?<=[{CLAUSE_ENDS}])(?:\s+|(?<![ -~]))")
_WORD_GAP = re.compile(r"\s+")


def is_abbreviation(text: str, stop: int) -> bool:
    """Whether the full stop at `text[stop]` leaves its sentence open, as in "no. 5" and "the U.S. team"."""
    last, following = _LAST_WORD.search(text, max(0, stop - 20), stop), _NEXT_WORD.match(text, stop + 1)
    assert last and following
    return len(sentencex.segment("en", f"{last[0]}. {following[1] or 'It'}")) == 1


def sentence_ends(text: str) -> Iterator[int]:
    """The library judges only full stops. It would not cut where informal text goes on in lower case."""
    for end in _END.finditer(text):
        if not (end["stop"] and is_abbreviation(text, end.start())):
            yield end.end()


def ends_sentence(text: str) -> bool:
    return bool(_ENDED.search(text[-20:]))


def split_sentences(text: str) -> list[str]:
    """Sentences at the even indices, and the spaces between them at the odd. Joined, they are `text`."""
    parts, start = [], 0
    for end in sentence_ends(text):
        if (gap := _SPACE.match(text, end)) and gap.end() < len(text):
            parts += [text[start:end], gap[0]]
            start = gap.end()
    return [*parts, text[start:]]


def halve(text: str) -> list[str]:
    """[first part, space, second part], cut near the middle: after a clause if one ends there.

    A text with nowhere to cut is the only part.
    """
    middle = len(text) // 2
    gaps = list(_CLAUSE_GAP.finditer(text, middle // 2, middle * 3 // 2)) or list(_WORD_GAP.finditer(text))
    if not gaps:
        return [text]
    cut = min(gaps, key=lambda gap: abs(gap.start() - middle))
    return [text[: cut.start()], cut[0], text[cut.end() :]]
