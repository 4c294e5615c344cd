"""exp, log and sqrt on vectors. For the first two, LLVM would call the C library lane by lane."""

import math
from typing import Any

from cfrc_runtime.devices.cpu.primitives import Call, cgutils, ir, primitive

# The first part has so few bits that its product with an exponent is exact.
_LN2 = 0.693359375, -2.1219444005469057e-4


class _Lanes:
    """Writes arithmetic on the call's kind of vector. A number stands for itself in every lane."""

    def __init__(self, call: Call) -> None:
        self.builder, self.kind, self._width = (
            call.builder,
            call.result,
            call.types[0].item.bitwidth,
        )
        self.whole = ir.VectorType(ir.IntType(self._width), self.kind.count)
        self.is_wide = self._width == 64
        self.fraction, self.bias = (52, 1023) if self.is_wide else (23, 127)  # bits, and exponent

    def real(self, value: Any) -> Any:
        return (
            self.kind([float(value)] * self.kind.count) if isinstance(value, int | float) else value
        )

    def integer(self, value: int) -> Any:
        return self.whole([value] * self.kind.count)

    def intrinsic(self, name: str, *values: Any) -> Any:
        symbol = f"llvm.{name}.v{self.kind.count}f{self._width}"
        signature = ir.FunctionType(self.kind, [self.kind] * len(values))
        function = cgutils.get_or_insert_function(self.builder.module, signature, symbol)
        return self.builder.call(function, list(map(self.real, values)))

    def series(self, x: Any, coefficients: list[float]) -> Any:
        """From the constant term up."""
        total = self.real(coefficients[-1])
        for coefficient in coefficients[-2::-1]:
            total = self.intrinsic("fmuladd", total, x, coefficient)
        return total

    def choose(self, left: Any, test: str, right: Any, then: Any, otherwise: Any) -> Any:
        holds = self.builder.fcmp_ordered(test, left, self.real(right))
        return self.builder.select(holds, self.real(then), self.real(otherwise))


@primitive(lambda value: value)
def exp(call: Call) -> Any:
    """Within two ulps. What would be a denormal is 0, and the largest binade overflows."""
    lanes, builder, (x,) = _Lanes(call), call.builder, call.values
    # Adding this leaves the nearest whole number in the last bits.
    rounder = lanes.real(1.5 * 2**lanes.fraction + lanes.bias)
    shifted = lanes.intrinsic("fmuladd", x, 1 / math.log(2), rounder)
    twos, rest = builder.fsub(shifted, rounder), x
    for part in _LN2:
        rest = lanes.intrinsic("fmuladd", twos, -part, rest)
    near = lanes.series(rest, [1 / math.factorial(k) for k in range(14 if lanes.is_wide else 8)])
    power = builder.shl(builder.bitcast(shifted, lanes.whole), lanes.integer(lanes.fraction))
    result = builder.fmul(near, builder.bitcast(power, lanes.kind))
    result = lanes.choose(x, "<", (2 - lanes.bias) * math.log(2), 0, result)
    return lanes.choose(x, ">", lanes.bias * math.log(2), math.inf, result)


@primitive(lambda value: value)
def log(call: Call) -> Any:
    """Within two ulps. A denormal counts as the least normal number."""
    lanes, builder, (x,) = _Lanes(call), call.builder, call.values
    least, places = 2.0 ** (1 - lanes.bias), lanes.integer(lanes.fraction)
    bits = builder.bitcast(lanes.choose(x, ">", least, x, least), lanes.whole)
    # x is a power of two times a number from sqrt(1/2) to sqrt(2).
    twos = builder.ashr(
        builder.sub(bits, builder.bitcast(lanes.real(0.5**0.5), lanes.whole)), places
    )
    near = builder.bitcast(builder.sub(bits, builder.shl(twos, places)), lanes.kind)
    ratio = builder.fdiv(builder.fsub(near, lanes.real(1)), builder.fadd(near, lanes.real(1)))
    terms = [2 / (2 * k + 1) for k in range(11 if lanes.is_wide else 5)]
    result = builder.fmul(ratio, lanes.series(builder.fmul(ratio, ratio), terms))
    for part in reversed(_LN2):
        result = lanes.intrinsic("fmuladd", builder.sitofp(twos, lanes.kind), part, result)
    result = lanes.choose(x, "<", math.inf, result, x)
    return lanes.choose(x, ">", 0, result, lanes.choose(x, "==", 0, -math.inf, math.nan))


@primitive(lambda value: value)
def sqrt(call: Call) -> Any:
    return _Lanes(call).intrinsic("sqrt", *call.values)
