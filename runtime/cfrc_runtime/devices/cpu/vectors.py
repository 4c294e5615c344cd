"""Explicit SIMD vectors for Numba, whose own vectoriser cannot handle these loops.

A kernel passes any vector as `like` to say which type and lane count it wants. Nothing here
checks bounds: kernels index only with tables built from a verified program.
"""

import inspect
import operator
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, NamedTuple, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from cfrc_runtime.devices.cpu.jit import inlined

Vector = Any  # a value of the Numba type below
_INDEX = ir.IntType(32)


class Call(NamedTuple):
    """What a primitive's code is made from. The first two are Numba's."""

    context: Any
    builder: Any
    types: Sequence[Any]  # of the arguments
    values: Sequence[Any]
    result: Any  # its LLVM type

    def address(self, array: int = 0) -> Any:
        """A pointer into that argument, at the flat index that is the next."""
        view = self.context.make_array(self.types[array])
        data = view(self.context, self.builder, self.values[array]).data
        return self.builder.gep(data, [self.cast(array + 1, types.intp)])

    def cast(self, argument: int, kind: Any) -> Any:
        return self.context.cast(self.builder, self.values[argument], self.types[argument], kind)


def primitive(result: Callable[..., Any]) -> Callable[[Callable[[Call], Any]], Callable[..., Any]]:
    """Defines a function of kernels: `result` gives its type from its arguments' types."""

    def define(emit: Callable[[Call], Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind = context.get_value_type(signature.return_type)
            return emit(Call(context, builder, signature.args, values, kind))

        @wraps(emit)
        def typer(_: Any, *arguments: Any) -> Any:
            return result(*arguments)(*arguments), generate

        named = inspect.signature(result).parameters.values()  # Numba counts the arguments
        first = inspect.Parameter("context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        vars(typer)["__signature__"] = inspect.Signature([first, *named])
        return cast(Callable[..., Any], intrinsic(prefer_literal=True)(typer))

    return define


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


def _resized(builder: Any, vector: Any, item: Any) -> Any:
    """Convert between float32 and float64 lanes."""
    target = ir.VectorType(item, vector.type.count)
    if target == vector.type:
        return vector
    return (builder.fpext if item == ir.DoubleType() else builder.fptrunc)(vector, target)


def _shuffle(builder: Any, left: Any, right: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_INDEX, len(lanes))(lanes))


def _constant(number: Any) -> int:
    if not isinstance(number, types.IntegerLiteral):
        raise numba.errors.RequireLiteralValue(number)
    return int(number.literal_value)


@primitive(lambda array, lanes: VectorType(array.dtype, _constant(lanes)))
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


@primitive(lambda value: VectorType(types.float64, value.lanes))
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


@primitive(lambda number, like: like)
def splat(call: Call) -> Any:
    like, empty = call.types[1], call.result(ir.Undefined)
    first = call.builder.insert_element(empty, call.cast(0, like.item), _INDEX(0))
    return _shuffle(call.builder, first, empty, [0] * like.lanes)


@primitive(lambda array, index, like: VectorType(array.dtype, like.lanes))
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
    for lane in map(_INDEX, range(call.result.count)):
        index = builder.sext(builder.load(builder.gep(places, [lane])), cgutils.intp_t)
        vector = builder.insert_element(vector, builder.load(builder.gep(source, [index])), lane)
    return vector


@primitive(lambda left, right, then, otherwise: then)
def where_above(call: Call) -> Any:
    """Lane by lane: `then` if left > right, else `otherwise`."""
    return call.builder.select(call.builder.fcmp_ordered(">", *call.values[:2]), *call.values[2:])


@primitive(lambda array, index, like: types.void)
def transpose(call: Call) -> None:
    """Transpose in place the square of `lanes` vectors that starts at `index`."""
    builder, kind = call.builder, call.values[2].type
    size, half = kind.count, kind.count // 2
    first = builder.bitcast(call.address(), kind.as_pointer())
    places = [builder.gep(first, [_INDEX(row)], source_etype=kind) for row in range(size)]
    rows = [builder.load(place, align=4, typ=kind) for place in places]
    # Interleaving row k with row k + half, log2(size) times over, is a transpose.
    zips = [[start + j // 2 + j % 2 * size for j in range(size)] for start in (0, half)]
    for _ in range(size.bit_length() - 1):
        rows = [_shuffle(builder, rows[k], rows[k + half], z) for k in range(half) for z in zips]
    for row, place in zip(rows, places, strict=True):
        builder.store(row, place, align=4)


@primitive(lambda function, value: value)
def mapped(call: Call) -> Any:
    """Lane by lane, the LLVM intrinsic of that name, such as "exp"."""
    name, vector = call.types
    symbol = f"llvm.{name.literal_value}.v{vector.lanes}f{vector.item.bitwidth}"
    kind = ir.FunctionType(call.result, [call.result])
    function = cgutils.get_or_insert_function(call.builder.module, kind, symbol)
    return call.builder.call(function, call.values[1:])


@primitive(lambda array, index: types.void)
def prefetch(call: Call) -> None:
    """Start loading `array.flat[index]`, without waiting for it."""
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
    function = call.builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
    address = call.builder.bitcast(call.address(), cgutils.voidptr_t)
    call.builder.call(function, [address, *map(_INDEX, (0, 3, 1))])  # to read, keep close, as data


@inlined
def larger(left: Vector, right: Vector) -> Vector:
    return where_above(left, right, left, right)
