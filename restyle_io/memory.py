"""Running out of memory, as an error that says what to change."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager

from restyle_io.errors import UserError

# torch reports it as a RuntimeError, whose words depend on the device and the system.
_NO_MEMORY = re.compile(r"out of memory|(can't|cannot) allocate memory|not enough memory|bad_alloc", re.I)


@contextmanager
def enough_memory(advice: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not _NO_MEMORY.search(str(error)):
            raise
        raise UserError(f"Out of memory. {advice}") from error


@contextmanager
def no_collection() -> Iterator[None]:
    """For making many objects that all stay, which the garbage collector would go through again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
