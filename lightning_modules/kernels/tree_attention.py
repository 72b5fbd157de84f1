"""Attention along trails: each query sees a list of slots in one flat memory of keys and values.

Shapes: R queries, S slots in the longest trail, D features.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numba import prange
from torch import Tensor

from lightning_modules.backbones.packed_layers import Attention
from lightning_modules.kernels.compiled import (
    as_array,
    exp_of_negative,
    is_for_kernels,
    kernel,
    parallel_kernel,
    prefetch,
    share,
    threads,
)


@dataclass
class Trails:
    """Query r sees `slots[r, :lengths[r]]`."""

    slots: np.ndarray  # [R, S], padded with any filled slot
    lengths: np.ndarray  # [R]
    _on_device: tuple[Tensor, ...] = ()

    @classmethod
    def of_sentences(cls, lengths: np.ndarray, sentences: np.ndarray) -> "Trails":
        """Each query sees the whole of one of some sentences that lie end to end."""
        ends = lengths.cumsum()[sentences, None]
        return cls(np.maximum(ends - 1 - np.arange(lengths.max()), 0), lengths[sentences])

    def attend(self, attention: Attention, queries: Tensor, memory: Tensor) -> Tensor:
        """`queries` [R, D] over `memory` [slots, 2 D], which holds a key and then a value: [R, D]."""
        if not is_for_kernels(queries):
            return self._gather_and_attend(attention, queries, memory)
        mixed = np.zeros(queries.shape, np.float32)
        stored = memory.view(torch.uint16) if memory.dtype == torch.bfloat16 else memory
        arrays = as_array(queries), as_array(stored), self.slots, self.lengths, mixed
        if (parts := threads()) == 1:
            _attend(*arrays, attention.heads, 0, len(mixed))
        else:
            _attend_in_parts(*arrays, attention.heads, parts)
        return torch.from_numpy(mixed)

    def _gather_and_attend(self, attention: Attention, queries: Tensor, memory: Tensor) -> Tensor:
        if not self._on_device:
            seen = np.arange(self.slots.shape[1]) < self.lengths[:, None, None]
            self._on_device = tuple(torch.tensor(array, device=memory.device) for array in (self.slots, seen))
        slots, mask = self._on_device
        keys, values = map(attention.split, memory[slots].chunk(2, dim=2))
        return attention.attend(queries[:, None], keys, values, mask)[:, 0]


@kernel
def ancestors(last: np.ndarray, lengths: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """The trails that end in the slots `last`: [R, S]."""
    slots = np.zeros((len(last), lengths.max()), np.int64)
    for row, slot in enumerate(last):
        for place in range(lengths[row] - 1, -1, -1):
            slots[row, place], slot = slot, parents[slot]
    return slots


@kernel
def _attend(
    queries: np.ndarray,
    memory: np.ndarray,
    slots: np.ndarray,
    lengths: np.ndarray,
    mixed: np.ndarray,
    heads: int,
    first: int,
    last: int,
) -> None:
    """Add to `mixed` for queries `first` to `last`. Each slot is read from end to end, as memory likes."""
    width = queries.shape[1]
    size = np.uint64(width // heads)  # unsigned indices are not checked for wrapping, and so vectorise
    weights = np.empty((heads, slots.shape[1]), np.float32)
    for row in range(first, last):
        for place in range(lengths[row]):
            slot, later = np.uint64(slots[row, place]), slots[row, min(place + 2, lengths[row] - 1)]
            for head in range(heads):
                prefetch(memory, 2 * (later * width + head * np.int64(size)))  # type: ignore[call-arg]
                start, total = np.uint64(head) * size, np.float32(0)
                for k in range(size):
                    total += queries[row, start + k] * _widened(memory[slot, start + k])
                weights[head, place] = total
        for head in range(heads):
            _softmax(weights[head, : lengths[row]], np.float32(size**-0.5))
        for place in range(lengths[row]):
            slot = np.uint64(slots[row, place])
            for head in range(heads):
                start, weight = np.uint64(head) * size, weights[head, place]
                for k in range(size):
                    mixed[row, start + k] += weight * _widened(memory[slot, np.uint64(width) + start + k])


@kernel
def _widened(value: np.float32 | np.uint16) -> np.float32:
    """A bfloat16 comes as its bits, which are the upper half of a float32's."""
    if isinstance(value, np.float32):
        return value
    return np.uint32(np.uint32(value) << 16).view(np.float32)


@kernel
def _softmax(scores: np.ndarray, scale: float) -> None:
    largest, total = scores[0], np.float32(0)
    for place in range(len(scores)):
        largest = max(largest, scores[place])
    for place in range(len(scores)):
        scores[place] = exp_of_negative((scores[place] - largest) * scale)
        total += scores[place]
    for place in range(len(scores)):
        scores[place] /= total


@parallel_kernel
def _attend_in_parts(
    queries: np.ndarray,
    memory: np.ndarray,
    slots: np.ndarray,
    lengths: np.ndarray,
    mixed: np.ndarray,
    heads: int,
    parts: int,
) -> None:
    for part in prange(parts):
        first, last = share(len(queries), np.int64(part), parts)
        _attend(queries, memory, slots, lengths, mixed, heads, first, last)
