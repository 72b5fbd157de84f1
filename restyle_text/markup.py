"""Marks that come in pairs around words: tags, emphasis, links, brackets and quotes."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import regex

from restyle_text.words import SPACED

FILLER = "\ufffc"
"""What each character of a literal is masked with."""

_DEEPEST = 8  # pairs within pairs
_PARTNERS = dict(zip("([“‘«（【「『《〈", ")]”’»）】」』》〉", strict=True))
_TAG_NAME = regex.compile(r"<(?P<closes>/?)(?P<name>[\w:-]+)|\{\\(?P<name>[biu])(?:1|(?P<closes>0))\}")
# A straight quote opens or closes by the side on which its words stand. That of 'em or '90s is neither.
_BRACKET = regex.compile(
    rf"""
      (?P<opens>!?\[ | [({"".join(_PARTNERS)[2:]}] | „
        | (?<!{SPACED}|[.,!?…{FILLER}])(?:"+|'(?!(?i:em|cause|c[ou][sz]|till?|tis|bout|n|s)\b|\d))
          (?=[^\s.,!?)]))
    | [)\]{"".join(_PARTNERS.values())[2:].replace("’", "")}] | (?<=\S)(?:"+|['’](?!{SPACED}))
    """,
    regex.V1 | regex.VERBOSE,
)
_IN_A_TOKEN = regex.compile(
    rf"[{SPACED}{FILLER}/\\=@#$%&+_*]\0++['’.]?[{SPACED}{FILLER}/\\=@#$%&+_*]", regex.V1
)


class Mark(NamedTuple):
    start: int
    end: int
    name: str
    """The same for both marks of a pair."""
    opens: bool


def pairs(text: str, masked: str, tags: Sequence[tuple[int, int]]) -> list[tuple[Mark, Mark]]:
    """Pairs that nest and that cut no token in two, as those of `a[i]` and `2*x*y` would.

    `masked` is `text` with its literals masked. `tags` are those of them that may be marks.
    """
    marks = sorted([*_tags(text, tags), *_emphasis(masked), *_brackets(masked)])
    found, stack = [], list[Mark]()
    for mark in marks:
        unclosed = [index for index, opening in enumerate(stack) if opening.name == mark.name]
        # Between characters that take no spaces, a straight quote could face either way.
        if unclosed and (not mark.opens or mark.name == '"'):
            found.append((stack[unclosed[-1]], mark))
            del stack[unclosed[-1] :]
        elif mark.opens:
            stack = [*stack[1 - _DEEPEST :], mark]
    blanked = mask(masked, sorted((mark.start, mark.end, "\0") for pair in found for mark in pair))
    inside = {place for cut in _IN_A_TOKEN.finditer(blanked, overlapped=True) for place in range(*cut.span())}
    return [pair for pair in found if not any(mark.start in inside for mark in pair)]


def mask(text: str, stretches: Sequence[tuple[int, int, str]]) -> str:
    """`text` with each (start, end, character) filled with that character. They are in order and apart."""
    parts, done = [], 0
    for start, end, character in stretches:
        parts += [text[done:start], character * (end - start)]
        done = end
    return "".join([*parts, text[done:]])


def _tags(text: str, tags: Sequence[tuple[int, int]]) -> Iterator[Mark]:
    for start, end in tags:
        if text[start] == "]":  # with a link's target
            yield Mark(start, end, "]", False)
        elif (tag := _TAG_NAME.match(text, start, end)) and text[end - 2] != "/":
            yield Mark(start, end, f"<{tag['name'].lower()}", not tag["closes"])


def _brackets(masked: str) -> Iterator[Mark]:
    low_quotes = "„" in masked  # German closes a quotation with the mark that opens an English one
    for found in _BRACKET.finditer(masked):
        last = found[0][-1]
        if last in "„“" and low_quotes:
            yield Mark(found.start(), found.end(), "„", last == "„")
        else:
            yield Mark(found.start(), found.end(), _PARTNERS.get(last, last), bool(found["opens"]))


def _emphasis(masked: str) -> Iterator[Mark]:
    if not regex.search(r"[*_~]", masked):
        return
    place = 0
    for token in _markdown().parseInline(masked.replace("\r", " ").replace(FILLER, "x"))[0].children:
        start, place = place, place + len(token.markup or token.content)
        if token.nesting:
            yield Mark(start, place, token.markup, token.nesting > 0)


@cache
def _markdown() -> Any:
    """With no other rules, its tokens spell out its input, which gives their places."""
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["emphasis", "strikethrough"])
