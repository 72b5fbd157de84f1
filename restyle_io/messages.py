"""Progress and notices. They go to standard error, which leaves standard output to results."""

import sys
import time

_CLEAR_LINE = "\r\033[K"


def say(message: str) -> None:
    print(_CLEAR_LINE * sys.stderr.isatty() + message, file=sys.stderr, flush=True)


class ProgressLine:
    """One line that a terminal sees change. A log file gets a new one every half minute."""

    def __init__(self) -> None:
        self._shown = time.monotonic()

    def show(self, message: str) -> None:
        terminal = sys.stderr.isatty()
        if time.monotonic() - self._shown > (0.5 if terminal else 30):
            self._shown = time.monotonic()
            print(_CLEAR_LINE * terminal + message, end="" if terminal else "\n", file=sys.stderr, flush=True)
