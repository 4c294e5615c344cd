"""Vectors of state, which is stored as it is computed on, or in 16 bits.

Numba has no float16, so a kernel gets such a buffer as uint16.
"""

from typing import Any

from cfrc_runtime.devices.cpu.primitives import Call, ir, primitive, types

_LARGEST = 65504.0
_CUT_BITS = 13  # of a float32's fraction
_REBIAS = 2.0**112  # a float16's bits, moved up by the cut, are those of a float32 this much less
_SIGN = 2**15


@primitive(lambda array, index, like: like)
def load_state(call: Call) -> Any:
    pointer, kind = _stored_vector(call, call.result)
    stored = call.builder.load(pointer, align=2, typ=kind)
    return stored if kind == call.result else _widened(call, stored)


@primitive(lambda array, index, value, dither: types.void)
def store_state(call: Call) -> None:
    """To 16 bits it saturates, and rounds away from 0 if `dither` carries out of the cut bits."""
    builder, value = call.builder, call.values[2]
    pointer, kind = _stored_vector(call, value.type)
    if kind != value.type:
        for within, limit in ((">", _LARGEST), ("<", -_LARGEST)):
            limits = value.type(limit)
            value = builder.select(builder.fcmp_ordered(within, limits, value), value, limits)
        words = _like(value, ir.IntType(32))
        dither = builder.insert_element(words(None), call.cast(3, types.int32), words.element(0))
        dither = builder.shuffle_vector(dither, dither, words(None))
        bits = builder.and_(
            builder.add(builder.bitcast(value, words), dither), words(-(2**_CUT_BITS))
        )
        value = _narrowed(call, builder.bitcast(bits, value.type))
    builder.store(value, pointer, align=2)


def _stored_vector(call: Call, computed: Any) -> tuple[Any, Any]:
    """The address in the first argument, and the type of what lies there."""
    narrow = call.types[0].dtype == types.uint16
    kind = ir.VectorType(ir.IntType(16), computed.count) if narrow else computed
    return call.builder.bitcast(call.address(), kind.as_pointer()), kind


def _widened(call: Call, stored: Any) -> Any:
    builder, reals, words = call.builder, call.result, _like(stored, ir.IntType(32))
    if _has_conversions(call):
        return builder.fpext(builder.bitcast(stored, _like(stored, ir.HalfType())), reals)
    bits = builder.shl(builder.sext(stored, words), words(_CUT_BITS))
    bits = builder.and_(bits, words(_SIGN - 1 << _CUT_BITS | -(2**31)))
    return builder.fmul(builder.bitcast(bits, reals), reals(_REBIAS))


def _narrowed(call: Call, value: Any) -> Any:
    builder, stored, words = call.builder, *(_like(value, ir.IntType(n)) for n in (16, 32))
    if _has_conversions(call):
        return builder.bitcast(builder.fptrunc(value, _like(value, ir.HalfType())), stored)
    bits = builder.bitcast(builder.fmul(value, value.type(1 / _REBIAS)), words)
    sign = builder.and_(builder.lshr(bits, words(16)), words(_SIGN))
    return builder.trunc(builder.or_(builder.lshr(bits, words(_CUT_BITS)), sign), stored)


def _has_conversions(call: Call) -> bool:
    """Without them, as on a virtual machine's plainest x86, LLVM calls a library that is absent."""
    triple, _, features = call.context.codegen().magic_tuple()
    return "+f16c" in features or triple.startswith(("aarch64", "arm64"))


def _like(vector: Any, item: Any) -> Any:
    return ir.VectorType(item, vector.type.count)
