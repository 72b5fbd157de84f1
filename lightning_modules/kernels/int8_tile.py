"""The innermost loop of an int8 matrix product, in the vector instructions of this CPU.

LLVM does not find these instructions in plain loops, so numba is given them as an intrinsic.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from lightning_modules.kernels.compiled import emit_prefetch


class Instructions(NamedTuple):
    feature: str
    lanes: int  # 32-bit sums a vector
    rows: int  # of a tile; one sum spilt from the registers can halve its speed
    dot: str | None  # adds four products of bytes to each lane


_KNOWN = (
    Instructions("avx512vnni", 16, 8, "llvm.x86.avx512.vpdpbusd.512"),
    Instructions("avxvnni", 8, 4, "llvm.x86.avx512.vpdpbusd.256"),
    Instructions("avx512bw", 16, 6, None),
    Instructions("avx2", 8, 3, None),
)
# Without `dot`, by the lanes: what multiplies and adds pairs of bytes, and then pairs of 16-bit integers.
_PAIRWISE = {
    8: ("llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx2.pmadd.wd"),
    16: ("llvm.x86.avx512.pmaddubs.w.512", "llvm.x86.avx512.pmaddw.d.512"),
}
_FEATURES = (config.CPU_FEATURES or get_host_cpu_features()).split(",")  # type: ignore[attr-defined]
CPU = next((known for known in _KNOWN if f"+{known.feature}" in _FEATURES), _KNOWN[-1])
ROWS, COLUMNS, DEPTH = CPU.rows, 2 * CPU.lanes, 8  # a tile's size, and the inputs that it takes a step

_INT = ir.IntType(32)
_SUMS, _FLOATS = ir.VectorType(_INT, CPU.lanes), ir.VectorType(ir.FloatType(), CPU.lanes)


@intrinsic
def tile(_: Any, x: Any, ranges: Any, row: Any, w: Any, terms: Any, panel: Any, ahead: Any, y: Any) -> Any:
    """Fill ROWS rows of `y` from `row` on, in the columns of one panel.

    x [N, K] uint8; w [panels, K / 4, COLUMNS, 4] int8; y [N, panels * COLUMNS].
    `ranges` [N, 2] holds each row's least value and step.
    `terms` [panels, 3, COLUMNS] holds each column's sum of weights, scale and bias.
    Meanwhile it prefetches `ahead[1]` bytes of `w` a step, from byte `ahead[0]` on.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        arguments = [
            context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        _Tile(builder).emit(*arguments)

    return types.void(x, ranges, row, w, terms, panel, ahead, y), emit


class _Tile(ir.IRBuilder):
    def __init__(self, builder: ir.IRBuilder) -> None:
        self.__dict__ = builder.__dict__  # go on writing where numba has got to

    def emit(self, x: Any, ranges: Any, row: Any, w: Any, terms: Any, panel: Any, ahead: Any, y: Any) -> None:
        size, halves = cgutils.intp_t, (0, CPU.lanes)
        depth, width = self.extract_value(x.shape, 1), self.extract_value(y.shape, 1)
        rows = [self.add(row, size(offset)) for offset in range(ROWS)]
        columns = self.at(terms.data, (panel, 3 * COLUMNS))
        sums = [[cgutils.alloca_once_value(self, _SUMS(None)) for _ in halves] for _ in rows]
        start, stride = cgutils.unpack_tuple(self, ahead)

        with cgutils.for_range(self, self.sdiv(depth, size(DEPTH))) as loop:
            for line in range(0, DEPTH * COLUMNS, 64):
                emit_prefetch(self, self.at(w.data, (start, 1), (loop.index, stride), (line, 1)))
            block = self.at(w.data, (self.mul(panel, depth), COLUMNS), (loop.index, DEPTH * COLUMNS))
            weights = [[self.read(block, 4 * (h + group), _SUMS) for group in (0, COLUMNS)] for h in halves]
            for index, its in zip(rows, sums, strict=True):
                levels = self.at(x.data, (index, depth), (loop.index, DEPTH))
                inputs = [self.spread(self.read(levels, group, _INT)) for group in (0, 4)]
                for total, vectors in zip(its, weights, strict=True):
                    self.store(self.add_products(self.load(total), inputs, vectors), total)

        for index, its in zip(rows, sums, strict=True):
            least, step = (self.spread(self.load(self.at(ranges.data, (index, 2), (i, 1)))) for i in (0, 1))
            for half, total in zip(halves, its, strict=True):
                whole, scale, bias = (self.read(columns, term * COLUMNS + half, _FLOATS) for term in range(3))
                result = self.rescaled(self.load(total), scale, step, half, self.fused(least, whole, bias))
                place = self.at(y.data, (index, width), (panel, COLUMNS), (half, 1))
                self.store(result, self.bitcast(place, _FLOATS.as_pointer()), align=1)

    def rescaled(self, sums: Any, scale: Any, step: Any, column: int, rest: Any) -> Any:
        """sums * scale * step + rest, in a set order: the next layer's rounding magnifies even the last bit.

        The order changes every few columns, and is the one that stored runs were scored with.
        """
        span = CPU.lanes if CPU.dot else 8
        swaps = ir.VectorType(ir.IntType(1), CPU.lanes)([(column + k) // span % 2 for k in range(CPU.lanes)])
        first, second = self.select(swaps, step, scale), self.select(swaps, scale, step)
        return self.fused(self.fmul(self.sitofp(sums, _FLOATS), first), second, rest)

    def fused(self, *terms: Any) -> Any:
        """a * b + c, rounded once."""
        return self.invoke_named(f"llvm.fma.v{CPU.lanes}f32", _FLOATS, *terms)

    def add_products(self, sums: Any, inputs: list[Any], weights: list[Any]) -> Any:
        """Each lane gains the products of its unsigned input bytes and its signed weight bytes."""
        if CPU.dot:
            for pair in zip(inputs, weights, strict=True):
                sums = self.invoke_named(CPU.dot, _SUMS, sums, *pair)
            return sums
        # Multipliers are the bottleneck, so four products are summed in 16 bits before they are widened.
        octets, shorts = (ir.VectorType(ir.IntType(bits), 32 * CPU.lanes // bits) for bits in (8, 16))
        of_octets, of_shorts = _PAIRWISE[CPU.lanes]
        first, second = (
            self.invoke_named(of_octets, shorts, *(self.bitcast(v, octets) for v in pair))
            for pair in zip(inputs, weights, strict=True)
        )
        ones = shorts([1] * shorts.count)
        return self.add(sums, self.invoke_named(of_shorts, _SUMS, self.add(first, second), ones))

    def at(self, pointer: Any, *offsets: tuple[Any, Any]) -> Any:
        """`pointer`, moved on by each index times its stride."""
        for pair in offsets:
            factors = (cgutils.intp_t(n) if isinstance(n, int) else n for n in pair)
            pointer = self.gep(pointer, [self.mul(*factors)])
        return pointer

    def read(self, pointer: Any, offset: int, kind: ir.Type) -> Any:
        return self.load(self.bitcast(self.at(pointer, (offset, 1)), kind.as_pointer()), align=1)

    def spread(self, value: Any) -> Any:
        empty = ir.VectorType(value.type, CPU.lanes)(None)
        return self.shuffle_vector(self.insert_element(empty, value, _INT(0)), empty, _SUMS(None))

    def invoke_named(self, name: str, result: ir.Type, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.call(cgutils.get_or_insert_function(self.module, kind, name), arguments)
