"""Explicit SIMD vectors for Numba, whose own vectoriser cannot handle these loops.

A kernel passes any vector as `like` to say which type and lane count it wants. Nothing here
checks bounds: kernels index only with tables built from a verified program.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from cfrc_runtime.devices.cpu.jit import Function, jit

Vector = Any  # a value of the Numba type below
_Typed = tuple[Any, Callable[..., Any]]  # an intrinsic's signature and code generator
_INDEX = ir.IntType(32)
INLINED = {"forceinline": True, "error_model": "numpy", "_nrt": False}


def kernel(function: Function) -> Function:
    """An entry point. It allocates nothing, so reference counting is switched off."""
    return jit(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A piece of a kernel."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**INLINED, **wrappers)(function))


def primitive(typer: Callable[..., _Typed]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(typer))


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any, lanes: int) -> None:
        self.item, self.lanes = item, lanes
        super().__init__(f"Vector({item}, {lanes})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        item = manager.lookup(vector.item).get_value_type()
        super().__init__(manager, vector, ir.VectorType(item, vector.lanes))


def _define_arithmetic(operation: Callable[..., Any], instruction: str) -> None:
    def typer(left: Any, right: Any) -> Any:
        return left if isinstance(left, VectorType) and left == right else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=["contract"])

    type_callable(operation)(lambda context: typer)
    lower_builtin(operation, VectorType, VectorType)(emit)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_arithmetic(getattr(operator, _name), _instruction)
    _define_arithmetic(getattr(operator, f"i{_name}"), _instruction)


def address(context: Any, builder: Any, signature: Any, values: Any, array: int = 0) -> Any:
    """A pointer to argument `array` at the flat index that is the next argument."""
    data = context.make_array(signature.args[array])(context, builder, values[array]).data
    index = context.cast(builder, values[array + 1], signature.args[array + 1], types.intp)
    return builder.gep(data, [index])


def _resized(builder: Any, vector: Any, item: Any) -> Any:
    """Convert between float32 and float64 lanes."""
    target = ir.VectorType(item, vector.type.count)
    if target == vector.type:
        return vector
    return (builder.fpext if item == ir.DoubleType() else builder.fptrunc)(vector, target)


def _shuffle(builder: Any, left: Any, right: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_INDEX, len(lanes))(lanes))


@primitive
def zeros(_: Any, array: Any, lanes: Any) -> _Typed:
    """A vector of the array's type; `lanes` must be a constant."""
    if not isinstance(lanes, types.IntegerLiteral):
        raise numba.errors.RequireLiteralValue(lanes)
    vector = VectorType(array.dtype, lanes.literal_value)
    return vector(array, lanes), lambda context, *_: context.get_value_type(vector)(None)


@primitive
def local_array(_: Any, like: Any, size: Any) -> _Typed:
    """Items of the array's type on the stack. At constant indices they end up in registers."""
    if not isinstance(size, types.IntegerLiteral):
        raise numba.errors.RequireLiteralValue(size)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(like)(context, builder, values[0])
        items = ir.ArrayType(context.get_value_type(like.dtype), size.literal_value)
        array.data = builder.bitcast(cgutils.alloca_once(builder, items), array.data.type)
        return array._getvalue()

    return like(like, size), emit


@primitive
def widened(_: Any, value: Any) -> _Typed:
    """The same lanes as float64."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _resized(builder, values[0], ir.DoubleType())

    return VectorType(types.float64, value.lanes)(value), emit


@primitive
def lanes_of(_: Any, like: Any) -> _Typed:
    return types.intp(like), lambda context, *_: context.get_constant(types.intp, like.lanes)


@primitive
def item(_: Any, array: Any, index: Any) -> _Typed:
    """`array.flat[index]` without the test for a negative index; integers come back as intp."""
    result = types.intp if isinstance(array.dtype, types.Integer) else array.dtype

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = builder.load(address(context, builder, signature, values))
        return context.cast(builder, value, array.dtype, result)

    return result(array, index), emit


@primitive
def splat(_: Any, number: Any, like: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        empty = context.get_value_type(like)(ir.Undefined)
        value = context.cast(builder, values[0], number, like.item)
        first = builder.insert_element(empty, value, _INDEX(0))
        return _shuffle(builder, first, empty, [0] * like.lanes)

    return like(number, like), emit


@primitive
def load(_: Any, array: Any, index: Any, like: Any) -> _Typed:
    """Adjacent items, in the array's own type."""
    vector = VectorType(array.dtype, like.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = address(context, builder, signature, values)
        kind = context.get_value_type(vector)
        return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=4, typ=kind)

    return vector(array, index, like), emit


@primitive
def store(_: Any, array: Any, index: Any, value: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = _resized(builder, values[2], context.get_value_type(array.dtype))
        pointer = address(context, builder, signature, values)
        builder.store(vector, builder.bitcast(pointer, vector.type.as_pointer()), align=4)

    return types.void(array, index, value), emit


@primitive
def gather(_: Any, array: Any, base: Any, indices: Any, at: Any, like: Any) -> _Typed:
    """array[base + indices[at + lane]], by scalar loads, which beat the hardware's gather."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = address(context, builder, signature, values)
        places = address(context, builder, signature, values, array=2)
        vector = context.get_value_type(like)(ir.Undefined)
        for lane in map(_INDEX, range(like.lanes)):
            index = builder.load(builder.gep(places, [lane]))
            index = context.cast(builder, index, indices.dtype, types.intp)
            value = builder.load(builder.gep(source, [index]))
            vector = builder.insert_element(vector, value, lane)
        return vector

    return like(array, base, indices, at, like), emit


@primitive
def where_above(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> _Typed:
    """Lane by lane: `then` if left > right, else `otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return then(left, right, then, otherwise), emit


@primitive
def transpose(_: Any, array: Any, index: Any, like: Any) -> _Typed:
    """Transpose in place the square of `lanes` vectors that starts at `index`."""
    size, half = like.lanes, like.lanes // 2

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = context.get_value_type(like)
        first = builder.bitcast(address(context, builder, signature, values), kind.as_pointer())
        places = [builder.gep(first, [_INDEX(row)], source_etype=kind) for row in range(size)]
        rows = [builder.load(place, align=4, typ=kind) for place in places]
        # Interleaving row k with row k + half, log2(size) times over, is a transpose.
        zips = [[start + j // 2 + j % 2 * size for j in range(size)] for start in (0, half)]
        for _ in range(size.bit_length() - 1):
            rows = [
                _shuffle(builder, rows[k], rows[k + half], z) for k in range(half) for z in zips
            ]
        for row, place in zip(rows, places, strict=True):
            builder.store(row, place, align=4)

    return types.void(array, index, like), emit


@inlined
def larger(left: Vector, right: Vector) -> Vector:
    return where_above(left, right, left, right)


def _lane_by_lane(name: str) -> Callable[..., Any]:
    def typer(_: Any, value: Any) -> _Typed:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind, suffix = values[0].type, f"v{value.lanes}f{value.item.bitwidth}"
            declared = builder.module, ir.FunctionType(kind, [kind]), f"llvm.{name}.{suffix}"
            return builder.call(cgutils.get_or_insert_function(*declared), values)

        return value(value), emit

    return primitive(typer)


exp, log = _lane_by_lane("exp"), _lane_by_lane("log")
