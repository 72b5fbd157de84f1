"""What the numba kernels share: their settings, and torch's threads."""

import threading
from typing import Any

import numba
import numpy as np
import torch

_SETTINGS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},  # infinities keep their meaning
}
kernel = numba.njit(**_SETTINGS)
parallel_kernel = numba.njit(parallel=True, **_SETTINGS)

_told = threading.local()


def is_for_kernels(tensor: torch.Tensor) -> bool:
    """Other devices and precisions use torch's own operations."""
    return tensor.is_cpu and tensor.dtype == torch.float32


def as_array(tensor: torch.Tensor) -> np.ndarray:
    return np.ascontiguousarray(tensor.numpy(force=True))


def threads() -> int:
    """How many threads torch may use from this one. Parallel kernels then use as many."""
    count = torch.get_num_threads()
    if count > 1 and getattr(_told, "count", 0) != count:
        numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        torch.set_num_threads(count)  # they share OpenMP, whose setting numba changes as it starts
        _told.count = count
    return count


@kernel
def share(count: int, part: int, parts: int) -> tuple[int, int]:
    """The bounds of one of `parts` even shares of range(count)."""
    return count * part // parts, count * (part + 1) // parts


@kernel
def largest_magnitude(values: np.ndarray) -> np.float32:
    """Floats without their sign bit sort as integers do, and an integer maximum vectorises."""
    bits, largest = values.view(np.int32), np.int32(0)
    for index in range(len(bits)):
        largest = max(largest, np.int32(bits[index] & 0x7FFFFFFF))
    return np.int32(largest).view(np.float32)


@kernel
def exp_of_negative(x: float) -> np.float32:
    """exp(x) for x <= 0, to float32's precision. Unlike the library's, it vectorises."""
    power = x * np.float32(1.442695041)
    power = power if power > np.float32(-126) else np.float32(-126)
    whole = np.rint(power)
    rest = (power - whole) * np.float32(0.693147181)
    series = np.float32(1 / 720)
    for term in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * rest + np.float32(term)
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)
