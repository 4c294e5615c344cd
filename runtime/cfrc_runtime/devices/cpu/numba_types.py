"""The types that kernels add to Numba's. Import this only when there is something to compile."""

import hashlib
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable


class SourceType(types.Dummy):  # type: ignore[misc]
    """A value with no content at run time. Its type holds the text of a function."""

    def __init__(self, source: str) -> None:
        self.source = source
        super().__init__(f"Source_{hashlib.sha256(source.encode()).hexdigest()[:24]}")


register_model(SourceType)(models.OpaqueModel)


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


@register_model(types.NamedTuple)
class _NamedTupleModel(models.TupleModel):  # type: ignore[misc]
    """Numba passes each field of each array apart, which makes most of the code of a kernel's
    pieces. The project's own tuples go whole."""

    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind)
        if kind.instance_class.__module__.startswith("cfrc"):
            self.get_argument_type = self.get_value_type
            self.as_argument = self.from_argument = lambda builder, value: value
