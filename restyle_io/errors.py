"""The error for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Something the user can put right. The command line prints the message and exits with status 2."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no choice is close."""
    close = get_close_matches(word, list(choices), n=1)
    return f" Did you mean {close[0]}?" if close else ""
