"""Moving `nearkin.runtime.lanes` between C-ordered arrays and registers. No bounds are checked."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from nearkin.runtime.lanes import Emit, LanesType, primitive, repeat, shuffle


class _Memory:
    """Addresses within an array argument, while its IR is emitted."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        if kind.layout != "C":
            raise TypeError(f"lanes need a C-ordered array, not {kind}")
        self.context, self.builder, self.kind = context, builder, kind
        self.array = context.make_array(kind)(context, builder, value)

    def at(self, offset: Any, width: int = 0) -> Any:
        pointer = self.builder.gep(self.array.data, [offset], inbounds=True)
        element = self.context.get_data_type(self.kind.dtype)
        return self.builder.bitcast(pointer, ir.VectorType(element, width).as_pointer()) if width else pointer

    def read(self, offset: Any, width: int = 0) -> Any:
        return self.builder.load(self.at(offset, width), align=1)

    def cells(self, rows_kind: Any, rows: Any, column: Any, count: int) -> list[Any]:
        """Offsets of ``column`` in ``count`` rows: those that the array ``rows`` lists, or from row ``rows`` on."""
        context, builder = self.context, self.builder
        steps = [context.get_constant(types.intp, step) for step in range(count)]
        if isinstance(rows_kind, types.Array):
            listed = _Memory(context, builder, rows_kind, rows)
            numbers = [context.cast(builder, listed.read(at), rows_kind.dtype, types.intp) for at in steps]
        else:
            numbers = [builder.add(context.cast(builder, rows, rows_kind, types.intp), at) for at in steps]
        if self.kind.ndim == 1:
            return numbers
        stride = builder.extract_value(self.array.shape, 1)
        return [builder.add(builder.mul(number, stride), column) for number in numbers]


def _on_array(body: Emit) -> Emit:
    """An emitter that hands ``body`` its first argument as `_Memory`, then the other values."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return body(builder, _Memory(context, builder, signature.args[0], values[0]), *values[1:])

    return generate


@primitive
def zeros(typer: Any, array: Any, width: Any, count: Any) -> Any:
    """``count`` vectors of ``width`` zeros (both constants), of the array's type."""
    result = LanesType(array.dtype, width.literal_value, count.literal_value)
    return result(array, width, count), lambda context, *_: context.get_value_type(result)(None)


@primitive
def registers_like(typer: Any, array: Any, registers: Any) -> Any:
    """For each item of the tuple ``registers``, 32 bytes of zeros of the array's type."""
    result = LanesType(array.dtype, 256 // array.dtype.bitwidth, len(registers))
    return result(array, registers), lambda context, *_: context.get_value_type(result)(None)


@primitive
def load(typer: Any, array: Any, offset: Any, like: Any) -> Any:
    """One vector as wide as ``like``, from a flat offset."""

    def body(builder: Any, memory: _Memory, start: Any, _: Any) -> Any:
        return cgutils.pack_array(builder, [memory.read(start, like.width)])

    return LanesType(array.dtype, like.width)(array, types.intp, like), _on_array(body)


@primitive
def load_tile(typer: Any, array: Any, offset: Any, like: Any) -> Any:
    """As many vectors as ``like`` has, one after another, from a flat offset."""

    def body(builder: Any, memory: _Memory, start: Any, _: Any) -> Any:
        offsets = [builder.add(start, start.type(part * like.width)) for part in range(like.count)]
        return cgutils.pack_array(builder, [memory.read(at, like.width) for at in offsets])

    return like(array, types.intp, like), _on_array(body)


@primitive
def store(typer: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write the vectors one after another, from a flat offset."""

    def body(builder: Any, memory: _Memory, start: Any, block: Any) -> None:
        for part in range(lanes.count):
            pointer = memory.at(builder.add(start, start.type(part * lanes.width)), lanes.width)
            builder.store(builder.extract_value(block, part), pointer, align=1)

    return types.none(array, types.intp, lanes), _on_array(body)


@primitive
def spread(typer: Any, array: Any, rows: Any, column: Any, like: Any) -> Any:
    """Shaped as ``like``: vector i holds ``array[rows[i], column]`` in every lane."""

    def body(builder: Any, memory: _Memory, listed: Any, at: Any, _: Any) -> Any:
        cells = memory.cells(rows, listed, at, like.count)
        return cgutils.pack_array(builder, [repeat(builder, memory.read(c), like.width) for c in cells])

    return LanesType(array.dtype, like.width, like.count)(array, rows, types.intp, like), _on_array(body)


def _as_doubles(builder: Any, vectors: list[Any]) -> Any:
    doubles = ir.VectorType(ir.DoubleType(), 8)
    return cgutils.pack_array(builder, [v if v.type == doubles else builder.fpext(v, doubles) for v in vectors])


@primitive
def gather_column(typer: Any, array: Any, rows: Any, column: Any) -> Any:
    """One column of eight rows, in float64."""

    def body(builder: Any, memory: _Memory, listed: Any, at: Any) -> Any:
        numbers = [memory.read(cell) for cell in memory.cells(rows, listed, at, 8)]
        vector = ir.Constant(ir.VectorType(numbers[0].type, 8), ir.Undefined)
        for lane, number in enumerate(numbers):
            vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
        return _as_doubles(builder, [vector])

    return LanesType(types.float64, 8)(array, rows, types.intp), _on_array(body)


@primitive
def gather_columns(typer: Any, array: Any, rows: Any, column: Any) -> Any:
    """`gather_column` for eight consecutive columns, by transposing in registers."""

    def body(builder: Any, memory: _Memory, listed: Any, at: Any) -> Any:
        vectors = [memory.read(cell, 8) for cell in memory.cells(rows, listed, at, 8)]
        for bit in (1, 2, 4):
            low = [8 + lane - bit if lane & bit else lane for lane in range(8)]
            high = [8 + lane if lane & bit else lane + bit for lane in range(8)]
            vectors = [
                shuffle(builder, vectors[row & ~bit], vectors[row | bit], high if row & bit else low)
                for row in range(8)
            ]
        return _as_doubles(builder, vectors)

    return LanesType(types.float64, 8, 8)(array, rows, types.intp), _on_array(body)


@primitive
def prefetch(typer: Any, array: Any, offset: Any) -> Any:
    """Start loading the cache line at a flat offset."""

    def body(builder: Any, memory: _Memory, at: Any) -> None:
        address, word = builder.bitcast(memory.at(at), cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])  # to read, into all caches, as data

    return types.none(array, types.intp), _on_array(body)
