"""Explicit SIMD vectors for Numba, whose own vectoriser cannot handle these loops.

A kernel passes any vector as `like` to say which type and lane count it wants. Nothing here
checks bounds: kernels index only with tables built from a verified program.
"""

from typing import Any

from cfrc_formats.base import deferred
from cfrc_runtime.devices.cpu.jit import inlined
from cfrc_runtime.devices.cpu.primitives import (
    Call,
    cgutils,
    hint,
    ir,
    primitive,
    types,
    vector_type,
)

Vector = Any  # a value of a `vector_type`

errors = deferred("numba.core.errors")


def _resized(builder: Any, vector: Any, item: Any) -> Any:
    """Convert between float32 and float64 lanes."""
    target = ir.VectorType(item, vector.type.count)
    if target == vector.type:
        return vector
    return (builder.fpext if item == ir.DoubleType() else builder.fptrunc)(vector, target)


def _shuffle(builder: Any, left: Any, right: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(cgutils.int32_t, len(lanes))(lanes))


def _constant(number: Any) -> int:
    if not isinstance(number, types.IntegerLiteral):
        raise errors.RequireLiteralValue(number)
    return int(number.literal_value)


@primitive(lambda array, lanes: vector_type(array.dtype, _constant(lanes)))
def zeros(call: Call) -> Any:
    return call.result(None)


@primitive(lambda like, size: _constant(size) and like)
def local_array(call: Call) -> Any:
    """Items of the array's type on the stack. At constant indices they end up in registers."""
    (like, size), builder = call.types, call.builder
    array = call.context.make_array(like)(call.context, builder, call.values[0])
    items = ir.ArrayType(call.context.get_value_type(like.dtype), size.literal_value)
    array.data = builder.bitcast(cgutils.alloca_once(builder, items), array.data.type)
    return array._getvalue()


@primitive(lambda value: vector_type(types.float64, value.lanes))
def widened(call: Call) -> Any:
    return _resized(call.builder, call.values[0], ir.DoubleType())


@primitive(lambda like: types.intp)
def lanes_of(call: Call) -> Any:
    return call.result(call.types[0].lanes)


@primitive(lambda array, index: types.intp if array.dtype in types.integer_domain else array.dtype)
def item(call: Call) -> Any:
    """`array.flat[index]` without the test for a negative index. Integers must be signed."""
    value = call.builder.load(call.address())
    return value if value.type == call.result else call.builder.sext(value, call.result)


@primitive(lambda table, index: types.intp)
def entry(call: Call) -> Any:
    """`item` of an integer table that nothing writes meanwhile, so the load may pass any store."""
    value = call.builder.load(call.address())
    value.set_metadata("invariant.load", call.builder.module.add_metadata([]))
    return call.context.cast(call.builder, value, call.types[0].dtype, types.intp)


@primitive(lambda number, like: like)
def splat(call: Call) -> Any:
    like, empty = call.types[1], call.result(ir.Undefined)
    first = call.builder.insert_element(empty, call.cast(0, like.item), cgutils.int32_t(0))
    return _shuffle(call.builder, first, empty, [0] * like.lanes)


@primitive(lambda array, index, like: vector_type(array.dtype, like.lanes))
def load(call: Call) -> Any:
    """Adjacent items, in the array's own type."""
    pointer = call.builder.bitcast(call.address(), call.result.as_pointer())
    return call.builder.load(pointer, align=4, typ=call.result)


@primitive(lambda array, index, value: types.void)
def store(call: Call) -> None:
    builder, real = call.builder, call.context.get_value_type(call.types[0].dtype)
    vector = _resized(builder, call.values[2], real)
    builder.store(vector, builder.bitcast(call.address(), vector.type.as_pointer()), align=4)


@primitive(lambda array, base, indices, at, like: like)
def gather(call: Call) -> Any:
    """array[base + indices[at + lane]], by scalar loads, which beat the hardware's gather."""
    builder, source, places = call.builder, call.address(), call.address(array=2)
    vector = call.result(ir.Undefined)
    for lane in map(cgutils.int32_t, range(call.result.count)):
        index = builder.sext(builder.load(builder.gep(places, [lane])), cgutils.intp_t)
        vector = builder.insert_element(vector, builder.load(builder.gep(source, [index])), lane)
    return vector


@primitive(lambda left, right, then, otherwise: then)
def where_above(call: Call) -> Any:
    """Lane by lane: `then` if left > right, else `otherwise`."""
    return call.builder.select(call.builder.fcmp_ordered(">", *call.values[:2]), *call.values[2:])


@primitive(lambda source, start, rows, scale, target, first, places: types.void)
def transpose(call: Call) -> None:
    """Read 16 vectors of 16 lanes, times `scale`, and write their transpose.

    Vector k is at source[start + rows[k]], and goes to target[first + places[k]]. For None, the
    vectors lie side by side, or are not scaled.

    Blocks of 4 by 4 are transposed within, and then among themselves. Each shuffle is so one quick
    instruction or none, whether a register holds 4, 8 or 16 lanes.
    """
    builder = call.builder
    kind = ir.VectorType(call.context.get_value_type(call.types[0].dtype), 16)

    def place(array: int, k: int) -> Any:
        offset = cgutils.intp_t(16 * k)
        if (table := call.types[array + 2]) != types.none:
            offsets = call.context.make_array(table)(call.context, builder, call.values[array + 2])
            offset = builder.load(builder.gep(offsets.data, [cgutils.intp_t(k)]))
        return builder.bitcast(builder.gep(call.address(array), [offset]), kind.as_pointer())

    def mix(distance: int, lanes: list[int], shift: int) -> None:
        """Of two rows that far apart, one gets these lanes of both, and one those further on."""
        for k in (k for k in range(16) if not k & distance):
            pair = rows[k], rows[k + distance]
            rows[k] = _shuffle(builder, *pair, lanes)
            rows[k + distance] = _shuffle(builder, *pair, [lane + shift for lane in lanes])

    rows = [builder.load(place(0, k), align=4, typ=kind) for k in range(16)]
    if call.types[3] != types.none:
        rows = [builder.fmul(row, call.values[3]) for row in rows]
    zipped = [block + lane for block in range(0, 16, 4) for lane in (0, 16, 1, 17)]
    mix(2, zipped, 2)
    mix(1, zipped, 2)
    mix(4, [*range(8), *range(16, 24)], 8)
    rows[4:12] = rows[8:12] + rows[4:8]
    mix(4, [block + lane for block in range(0, 32, 8) for lane in range(4)], 4)
    for k, row in enumerate(rows):
        builder.store(row, place(4, k), align=4)


@hint
def prefetch(call: Call) -> None:
    """Start loading `array.flat[index]`, without waiting for it."""
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = call.builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
    address = call.builder.bitcast(call.address(), cgutils.voidptr_t)
    manner = map(cgutils.int32_t, (0, 3, 1))  # to read, keep close, as data
    call.builder.call(function, [address, *manner])


@inlined
def larger(left: Vector, right: Vector) -> Vector:
    return where_above(left, right, left, right)
