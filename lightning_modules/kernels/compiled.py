"""What the numba kernels share: their settings, and torch's threads."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from restyle_text.arrays import compiled

_FLOATS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},  # infinities keep their meaning
}
kernel = compiled(**_FLOATS)

_told, _one_at_a_time = threading.local(), threading.Lock()


def parallel_kernel(function: Any) -> Callable[..., None]:
    """Call `threads` first. numba's `workqueue` layer, usual on macOS, aborts if two threads share it."""
    dispatcher = compiled(parallel=True, **_FLOATS)(function)

    def launch(*arguments: Any) -> None:
        with _one_at_a_time if numba.threading_layer() == "workqueue" else nullcontext():
            dispatcher(*arguments)

    return launch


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
def extremes(values: np.ndarray) -> tuple[np.float32, np.float32]:
    """The least and the largest. They are found among integers, whose comparisons vectorise."""
    bits = values.view(np.int32)
    least = largest = _in_order(bits[0])
    for index in range(len(bits)):
        least, largest = min(least, _in_order(bits[index])), max(largest, _in_order(bits[index]))
    return np.int32(_in_order(least)).view(np.float32), np.int32(_in_order(largest)).view(np.float32)


@kernel
def _in_order(bits: np.int32) -> np.int32:
    """Between a float's bits and an integer that sorts as the float does, in either direction."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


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


def emit_prefetch(builder: ir.IRBuilder, pointer: Any) -> None:
    """Ask for a cache line to be brought to the second level. An address past an array does no harm."""
    settings = [cgutils.int32_t(value) for value in (0, 2, 1)]  # to read; its locality; data
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), *settings])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """The four cache lines from a contiguous array's flat `index` on."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        start = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        for line in range(4):
            emit_prefetch(builder, cgutils.pointer_add(builder, start, 64 * line))

    return numba.void(array, index), emit
