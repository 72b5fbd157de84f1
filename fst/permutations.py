"""Permutation automata (Kanthak et al. 2005), explored one state at a time.

A state is a coverage vector, held as `gap`, the first uncovered position, and `ahead`, whose bit k says
that position gap + k is covered. So a sentence may have any length, but a word moves at most REACH - 1
places ahead of the gap.
"""

from collections.abc import Iterator

from fst.config import WIDEST_WINDOW
from restyle_text.arrays import inlined

LOCAL, IBM, INVERSE_IBM = range(3)
CONSTRAINTS = {"local": LOCAL, "ibm": IBM, "inverse-ibm": INVERSE_IBM}
REACH = WIDEST_WINDOW  # what a 64-bit integer has room for


@inlined
def _ones(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@inlined
def horizon(constraint: int, window: int, ahead: int) -> int:
    """The next word is an uncovered one among this many positions, counted from the gap."""
    if constraint == LOCAL:
        return min(window, REACH)
    if constraint == INVERSE_IBM:
        return REACH if _ones(ahead) < window - 1 else 1
    positions, uncovered = 0, 0
    while uncovered < window and positions < REACH:
        uncovered += 1 - (ahead >> positions & 1)
        positions += 1
    return positions


@inlined
def permits(constraint: int, window: int, ahead: int, offset: int, length: int) -> bool:
    """Whether the `length` words from position gap + `offset` can come next, one after the other."""
    if offset == 0:
        return ahead & ((1 << min(length, REACH)) - 1) == 0
    for position in range(offset, offset + length):
        if position >= horizon(constraint, window, ahead) or ahead >> position & 1:
            return False
        ahead |= 1 << position
    return True


@inlined
def cover(gap: int, ahead: int, offset: int, length: int) -> tuple[int, int]:
    """The state after those words."""
    if offset > 0:
        return gap, ahead | ((1 << length) - 1) << offset
    gap, ahead = gap + length, ahead >> min(length, REACH)
    while ahead & 1:
        gap, ahead = gap + 1, ahead >> 1
    return gap, ahead


def explore(length: int, window: int, constraint: int) -> Iterator[tuple[str, int, str]]:
    """Every arc of the automaton, as (coverage, position, next coverage). Coverages read like `1010`."""

    def coverage(gap: int, ahead: int) -> str:
        return ("1" * gap + f"{ahead:0{length}b}"[::-1])[:length]

    queue, seen = [(0, 0)], {(0, 0)}
    for gap, ahead in queue:
        for offset in range(length - gap):
            if permits(constraint, window, ahead, offset, 1):
                following = cover(gap, ahead, offset, 1)
                yield coverage(gap, ahead), gap + offset, coverage(*following)
                if following not in seen:
                    seen.add(following)
                    queue.append(following)
