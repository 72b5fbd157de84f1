"""Matrix products in 8-bit integers, on x86 CPUs.

Each weight row and each input row has its own scale, so no result depends on the batch.
"""

import numpy as np
import torch
import torch.nn.functional as F
from numba import prange
from torch import Tensor

from lightning_modules.kernels.compiled import as_array, extremes, kernel, parallel_kernel, share, threads
from lightning_modules.kernels.int8_tile import COLUMNS, CPU, DEPTH, ROWS, tile

_BLOCK = 96  # input rows that meet the weights together, and stay in the cache meanwhile
_SUMS_IN_16_BITS = CPU.dot is None  # with AVX2, or AVX-512 without VNNI


class Int8Product:
    """x -> x @ weight.T + bias, without gradients."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self._outputs, inputs = weight.shape
        self._missing = -inputs % DEPTH
        panels = -(-self._outputs // COLUMNS)
        # torch aligns its arrays to cache lines.
        self._weights = torch.zeros(
            panels, (inputs + self._missing) // 4, COLUMNS, 4, dtype=torch.int8
        ).numpy()
        self._terms = np.zeros((panels, 3, COLUMNS), np.float32)
        bias = torch.zeros(self._outputs) if bias is None else bias
        _pack(self._rows(weight), as_array(bias), self._weights, self._terms)

    def __call__(self, x: Tensor) -> Tensor:
        rows, panels = self._rows(x), len(self._terms)
        y = np.empty((len(rows) + -len(rows) % ROWS, panels * COLUMNS), np.float32)
        if (parts := threads()) == 1:
            _multiply(rows, self._weights, self._terms, 0, panels, y)
        else:
            _multiply_in_parts(rows, self._weights, self._terms, parts, y)
        return torch.from_numpy(y[: len(rows), : self._outputs])

    def _rows(self, x: Tensor) -> np.ndarray:
        return as_array(F.pad(x, (0, self._missing)) if self._missing else x)


@kernel
def _pack(weight: np.ndarray, bias: np.ndarray, packed: np.ndarray, terms: np.ndarray) -> None:
    """Round each row of `weight` and lay it out as `tile` reads it."""
    levels, reaches = np.empty(weight.shape[1], np.int8), np.empty(weight.shape[1] // 4, np.float32)
    fours, packed_fours = levels.view(np.int32), packed.view(np.int32)
    for index in range(len(weight)):
        row = weight[index]
        scale = _weight_scale(row, reaches)
        total, inverse = np.int32(0), np.float32(1) / scale
        for k in range(len(row)):
            level = np.int32(np.rint(row[k] * inverse))
            levels[k] = level
            total = np.int32(total + level)
        panel, column = divmod(index, COLUMNS)
        for k in range(len(fours)):
            packed_fours[panel, k, column, 0] = fours[k]
        terms[panel, 0, column], terms[panel, 1, column] = scale * total, scale
        terms[panel, 2, column] = bias[index]


@kernel
def _weight_scale(row: np.ndarray, reaches: np.ndarray) -> np.float32:
    """The finest scale at which no sum can overflow, whatever the inputs."""
    if not _SUMS_IN_16_BITS:
        least, most = extremes(row)
        return np.float32(max(-least, most, 1e-20) / 127)
    # 255 times the like-signed weights of a group must fit 16 bits: 128 levels, less 2 for their rounding.
    for step in range(len(row) // DEPTH):
        for half in range(2):
            k = DEPTH * step + 2 * half
            a, b, c, d = row[k], row[k + 1], row[k + 4], row[k + 5]
            reaches[2 * step + half] = abs(a) + abs(b) + abs(c) + abs(d) + abs(a + b + c + d)
    return np.float32(max(extremes(reaches)[1], 1e-20) / 2 / 126)


@kernel
def _round_rows(x: np.ndarray, levels: np.ndarray, ranges: np.ndarray) -> None:
    """Each row becomes `least + step * levels`. Rows are lopsided, and a bare scale would waste levels."""
    for index in range(len(x)):
        row = x[index]
        least, most = extremes(row)
        step = (most - least) / np.float32(255)
        ranges[index, 0], ranges[index, 1] = least, step
        inverse = np.float32(1) / max(step, np.float32(1e-30))
        for k in range(len(row)):
            levels[index, k] = np.int32((row[k] - least) * inverse + np.float32(0.5))


@kernel
def _multiply(x: np.ndarray, w: np.ndarray, terms: np.ndarray, first: int, last: int, y: np.ndarray) -> None:
    """The columns of `y` in panels `first` to `last`."""
    levels, ranges = np.empty((_BLOCK, x.shape[1]), np.uint8), np.zeros((_BLOCK, 2), np.float32)
    panel_bytes = x.shape[1] * COLUMNS
    for start in range(0, len(x), _BLOCK):
        block, results = x[start : start + _BLOCK], y[start:]
        _round_rows(block, levels, ranges)
        tiles = -(-len(block) // ROWS)
        for panel in range(first, last):
            for index in range(tiles):
                # Each tile fetches its share of the next panel, so memory works while the multipliers do.
                ahead = (panel + 1) * panel_bytes + index * panel_bytes // tiles, DEPTH * COLUMNS // tiles
                tile(levels, ranges, index * ROWS, w, terms, panel, ahead, results)  # type: ignore[call-arg]


@parallel_kernel
def _multiply_in_parts(x: np.ndarray, w: np.ndarray, terms: np.ndarray, parts: int, y: np.ndarray) -> None:
    """Threads divide the rows while each still has a block's worth, and then the columns."""
    bands = max(1, min(parts, len(x) // _BLOCK))
    while parts % bands:
        bands -= 1
    for part in prange(parts):
        top, bottom = share(len(y) // ROWS, np.int64(part) % bands, bands)
        first, last = share(len(w), np.int64(part) // bands, parts // bands)
        _multiply(x[top * ROWS : bottom * ROWS], w, terms, first, last, y[top * ROWS :])
