"""Vectors that live in registers, for use inside kernels.

A value holds ``count`` vectors of ``width`` numbers. Arithmetic and comparisons work lane by lane; a
scalar, or a value of one vector, is repeated to match the other side. All of it is portable LLVM, except
the products of packed integers, which need `PACKED`.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes = Any
Emit = Callable[..., Any]

_FEATURES = set((get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(","))
WIDE_REGISTERS = "+avx512f" in _FEATURES
_BYTES, _SHORTS = ("+avx512vnni", "+avx512bw") if WIDE_REGISTERS else ("+avxvnni", "+avx2")
# How many small integers in an int32 lane the processor multiplies and adds at once.
PACKED = 4 if _BYTES in _FEATURES else 2 if _SHORTS in _FEATURES else 0
_INT32 = ir.IntType(32)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int, count: int = 1) -> None:
        self.dtype, self.width, self.count = dtype, width, count
        super().__init__(f"Lanes({dtype}, {width}, {count})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        vector = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width)
        super().__init__(manager, lanes, ir.ArrayType(vector, lanes.count))


def primitive(define: Emit) -> Emit:
    """A function for kernels whose body, given the arguments' types, returns a signature and an IR emitter."""
    compiled: Emit = intrinsic(prefer_literal=True)(define)
    return compiled


def shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    picks = list(picks)
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT32, len(picks)), picks))


def repeat(builder: Any, scalar: Any, width: int) -> Any:
    blank = ir.Constant(ir.VectorType(scalar.type, width), ir.Undefined)
    return shuffle(builder, builder.insert_element(blank, scalar, _INT32(0)), blank, [0] * width)


def _call(builder: Any, name: str, result: Any, *vectors: Any) -> Any:
    signature = ir.FunctionType(result, [vector.type for vector in vectors])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), vectors)


def _math(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    return _call(builder, f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}", kind, *vectors)


def _lanewise(emit: Emit, *arguments: Any, dtype: Any = None) -> tuple[Any, Emit]:
    """The signature and emitter that apply ``emit`` to each vector of the arguments."""
    shaped = [argument for argument in arguments if isinstance(argument, LanesType)]
    number, width = shaped[-1].dtype, shaped[-1].width
    result = LanesType(dtype or number, width, max(argument.count for argument in shaped))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def operand(kind: Any, value: Any, part: int) -> Any:
            if isinstance(kind, LanesType):
                return builder.extract_value(value, part % kind.count)
            return repeat(builder, context.cast(builder, value, kind, number), width)

        pairs = list(zip(signature.args, values, strict=True))
        parts = [emit(builder, *(operand(*pair, part) for pair in pairs)) for part in range(result.count)]
        return cgutils.pack_array(builder, parts)

    return result(*arguments), generate


def _define_operator(operation: Emit, emit: Emit, dtype: Any = None) -> None:
    def typer(left: Any, right: Any) -> Any:
        if isinstance(left, LanesType) or isinstance(right, LanesType):
            return _lanewise(emit, left, right, dtype=dtype)[0].return_type
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _lanewise(emit, *signature.args, dtype=dtype)[1](context, builder, signature, values)

    type_callable(operation)(lambda context: typer)
    for pair in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        lower_builtin(operation, *pair)(lower)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
_define_operator(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), types.boolean)
_define_operator(operator.le, lambda builder, a, b: builder.fcmp_ordered("<=", a, b), types.boolean)
_define_operator(operator.ne, lambda builder, a, b: builder.fcmp_unordered("!=", a, b), types.boolean)


def _pick(comparison: str) -> Emit:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


@primitive
def minimum(typer: Any, a: Any, b: Any) -> Any:
    """The smaller of each pair, and ``b`` where either is NaN."""
    return _lanewise(_pick("<"), a, b)


@primitive
def maximum(typer: Any, a: Any, b: Any) -> Any:
    """The larger of each pair, and ``b`` where either is NaN."""
    return _lanewise(_pick(">"), a, b)


@primitive
def absolute(typer: Any, a: Any) -> Any:
    return _lanewise(lambda builder, vector: _math(builder, "fabs", vector), a)


@primitive
def square_root(typer: Any, a: Any) -> Any:
    return _lanewise(lambda builder, vector: _math(builder, "sqrt", vector), a)


@primitive
def where(typer: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return _lanewise(ir.IRBuilder.select, mask, chosen, otherwise)


@primitive
def as_float(typer: Any, a: Any) -> Any:
    """Integer lanes as float32; float lanes as they are."""
    if a.dtype != types.int32:
        return _lanewise(lambda builder, vector: vector, a)
    floats = ir.VectorType(ir.FloatType(), a.width)
    return _lanewise(lambda builder, vector: builder.sitofp(vector, floats), a, dtype=types.float32)


def _add_packed_products(builder: Any, total: Any, a: Any, b: Any) -> Any:
    step = 16 if WIDE_REGISTERS else 8
    unpacked = ir.VectorType(ir.IntType(32 // PACKED), PACKED * step)
    halves = []
    for start in (0, step):
        sums, *pieces = (shuffle(builder, v, v, range(start, start + step)) for v in (total, a, b))
        factors = [builder.bitcast(piece, unpacked) for piece in pieces]
        if PACKED == 4:
            halves.append(_call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * step}", sums.type, sums, *factors))
        else:
            name = "llvm.x86.avx512.pmaddw.d.512" if WIDE_REGISTERS else "llvm.x86.avx2.pmadd.wd"
            halves.append(builder.add(sums, _call(builder, name, sums.type, *factors)))
    return shuffle(builder, halves[0], halves[1], range(2 * step))


@primitive
def add_product(typer: Any, total: Any, a: Any, b: Any) -> Any:
    """``total + a * b``. Never fused in float64, whose results must not depend on the processor.

    Int32 lanes, two registers wide, hold `PACKED` signed integers each; but as bytes, those of ``a`` are unsigned.
    """
    emitters = {
        types.float32: lambda builder, t, x, y: _math(builder, "fmuladd", x, y, t),
        types.float64: lambda builder, t, x, y: builder.fadd(t, builder.fmul(x, y)),
        types.int32: _add_packed_products,
    }
    return _lanewise(emitters[total.dtype], total, a, b)


@primitive
def lowest(typer: Any, block: Any) -> Any:
    """Lane by lane, the smallest number among the vectors of ``block``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = cgutils.unpack_tuple(builder, values[0], block.count)
        while len(parts) > 1:
            parts = [*parts[2:], _pick("<")(builder, *parts[:2])]
        return cgutils.pack_array(builder, parts)

    return LanesType(block.dtype, block.width)(block), generate


@primitive
def sum_of(typer: Any, block: Any) -> Any:
    """The sum of all lanes of all vectors, in an order that does not depend on the processor."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total = reduce(builder.fadd, cgutils.unpack_tuple(builder, values[0], block.count))
        while half := total.type.count // 2:
            total = builder.fadd(*(shuffle(builder, total, total, range(at, at + half)) for at in (0, half)))
        return builder.extract_element(total, _INT32(0))

    return block.dtype(block), generate


_SORTING_NETWORKS = {4: "01 23 02 13 12", 8: "02 13 46 57 04 15 26 37 01 23 45 67 24 35 14 36 12 34 56"}


@primitive
def ascending(typer: Any, block: Any) -> Any:
    """Lane by lane, the numbers of four or eight vectors in rising order. None may be NaN."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = cgutils.unpack_tuple(builder, values[0], block.count)
        for low, high in (map(int, pair) for pair in _SORTING_NETWORKS[block.count].split()):
            pair = parts[low], parts[high]
            parts[low], parts[high] = _pick("<")(builder, *pair), _pick(">")(builder, *pair)
        return cgutils.pack_array(builder, parts)

    return block(block), generate


@primitive
def inserted(typer: Any, ordered: Any, number: Any) -> Any:
    """One vector in rising order, with the number in its place and the largest gone. None may be NaN."""

    def emit(builder: Any, vector: Any, repeated: Any) -> Any:
        before = shuffle(builder, vector, repeated, [ordered.width, *range(ordered.width - 1)])
        return _pick("<")(builder, vector, _pick(">")(builder, before, repeated))

    return _lanewise(emit, ordered, number)


@primitive
def bits(typer: Any, mask: Any) -> Any:
    """One vector of comparisons as an integer, with bit i for lane i."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        packed = builder.bitcast(builder.extract_value(values[0], 0), ir.IntType(mask.width))
        return builder.zext(packed, ir.IntType(64))

    return types.int64(mask), generate


@primitive
def count_bits(typer: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@primitive
def first_bit(typer: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word other than 0."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


@primitive
def width_of(typer: Any, lanes: Any) -> Any:
    return types.intp(lanes), lambda context, *_: context.get_constant(types.intp, lanes.width)
