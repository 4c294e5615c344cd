"""Functions of kernels that are written in LLVM's instructions.

`types`, `ir` and `cgutils` import Numba, so touch them only in code that runs while compiling.
"""

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import Any, NamedTuple

from cfrc_formats.base import deferred
from cfrc_runtime.devices.cpu.jit import Piece, compiler

types = deferred("numba.core.types")
ir = deferred("llvmlite.ir")
cgutils = deferred("numba.core.cgutils")
extending = deferred("numba.extending")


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
    return lambda emit: _Primitive(emit, result)


def hint(emit: Callable[[Call], Any]) -> Callable[..., None]:
    """A primitive of an array and an index that changes no result, and which Python skips."""
    return _Hint(emit, lambda array, index: types.void)


def generated(write: Callable[..., Any]) -> Callable[..., Any]:
    """Defines a piece of a kernel by a function that writes it, given its arguments' types."""
    return _Generated(write)


def vector_type(item: Any, lanes: int) -> Any:
    from cfrc_runtime.devices.cpu.numba_types import VectorType

    return VectorType(item, lanes)


class _Primitive(Piece):
    def __init__(self, emit: Callable[[Call], Any], result: Callable[..., Any]) -> None:
        super().__init__(emit)
        self._result = result

    @cached_property
    def definition(self) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind = context.get_value_type(signature.return_type)
            return self.python(Call(context, builder, signature.args, values, kind))

        @wraps(self.python)
        def typer(_: Any, *arguments: Any) -> Any:
            return self._result(*arguments)(*arguments), generate

        named = inspect.signature(self._result).parameters.values()  # Numba counts the arguments
        first = inspect.Parameter("context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        vars(typer)["__signature__"] = inspect.Signature([first, *named])
        return extending.intrinsic(prefer_literal=True)(typer)


class _Hint(_Primitive):
    def __call__(self, *arguments: Any) -> None:
        pass


class _Generated(Piece):
    @cached_property
    def definition(self) -> Any:
        def stub() -> None: ...

        options = compiler.OPTIONS | {"forceinline": True, "_nrt": False}
        extending.overload(stub, jit_options=options, strict=False)(self.python)
        return stub
