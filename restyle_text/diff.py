"""What a rewrite changed, word by word."""

from itertools import groupby
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

_TOKEN = regex.compile(r"[\p{Han}\p{Hiragana}]|\w+(?:['’]\w+)*|(?=\S)\X")


class Edit(NamedTuple):
    """A stretch that stays has the same `old` and `new`."""

    old: str
    new: str


def edits(old: str, new: str) -> list[Edit]:
    """Stretches that stay and stretches that change, in turn. Changes with only a space between are one."""
    # Spaces are left out of the comparison, where they would outvote the words.
    before, after = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    pieces, old_done, new_done = [], 0, 0
    for block in Indel.opcodes(
        [word[0] for word in before], [word[0] for word in after]
    ).as_matching_blocks():
        for was, now in zip(
            before[block.a : block.a + block.size], after[block.b : block.b + block.size], strict=True
        ):
            pieces += [
                *_between(old[old_done : was.start()], new[new_done : now.start()]),
                Edit(was[0], now[0]),
            ]
            old_done, new_done = was.end(), now.end()
    pieces += _between(old[old_done:], new[new_done:])
    runs = groupby((piece for piece in pieces if any(piece)), lambda piece: piece.old == piece.new)
    return [Edit(*map("".join, zip(*run, strict=True))) for _, run in runs]


def _between(old: str, new: str) -> list[Edit]:
    """A change, without a space that both sides have at either end."""
    first = " " * (old[:1] == new[:1] == " ")
    old, new = old.removeprefix(first), new.removeprefix(first)
    last = " " * (old[-1:] == new[-1:] == " ")
    return [Edit(first, first), Edit(old.removesuffix(last), new.removesuffix(last)), Edit(last, last)]
