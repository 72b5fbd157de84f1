"""Guessing how a rewrite goes on. Rewrites mostly copy their input (Sun et al. 2021).

A guess only saves passes through the decoder; it never changes what the search finds.
"""

from collections.abc import Sequence

_REACH = 5  # tokens that a rewrite may skip and still be followed


def draft(source: Sequence[int], written: Sequence[int], length: int) -> Sequence[int]:
    """Up to `length` tokens of `source`, from where `written` seems to have got to, less the end token."""
    position = new = 0
    for token in written:
        ahead = source[position : position + new + _REACH]
        if token in ahead:
            position, new = position + ahead.index(token) + 1, 0
        else:
            new += 1
    # Tokens that the source lacks usually stand in for as many of its own.
    return source[position + new : -1][:length]
