"""Progress and notices. They go to standard error, which leaves standard output to results."""

import os
import sys
import time

_CLEAR_LINE = "\r\033[K"


def say(message: str) -> None:
    _write(f"{message}\n")


class ProgressLine:
    """One line that a terminal sees change. A log file gets a new one every half minute."""

    def __init__(self) -> None:
        self._shown = time.monotonic()

    def show(self, message: str) -> None:
        terminal = sys.stderr.isatty()
        if time.monotonic() - self._shown > (0.5 if terminal else 30):
            self._shown = time.monotonic()
            _write(message if terminal else f"{message}\n")


def _write(text: str) -> None:
    try:
        print(_CLEAR_LINE * sys.stderr.isatty() + text, end="", file=sys.stderr, flush=True)
    except BrokenPipeError:  # the reader, such as `head`, has left; the work goes on without it
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
