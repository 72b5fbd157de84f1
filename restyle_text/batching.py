"""Batches of sentences under a budget of tokens."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def batches(items: Iterable[Item], size: Callable[[Item], float], budget: float) -> Iterator[list[Item]]:
    """Cut `items`, as they come, into batches of at most `budget`. A larger item is a batch by itself."""
    batch: list[Item] = []
    room = budget
    for item in items:
        if (needed := size(item)) > room and batch:
            yield batch
            batch, room = [], budget
        batch.append(item)
        room -= needed
    if batch:
        yield batch


def by_length(lengths: Sequence[float], budget: float) -> list[list[int]]:
    """Batches of indices, the shortest sentences first, so that little is padded."""
    return list(batches(sorted(range(len(lengths)), key=lengths.__getitem__), lengths.__getitem__, budget))
