"""The language of update rules. A rule is traced once, and emitted for arrays, Numba and CUDA C."""

from cfrc_runtime.rules.language import (
    exp,
    largest,
    log,
    maximum,
    minimum,
    smallest,
    sqrt,
    total,
    where,
)
from cfrc_runtime.rules.rule import Infoset, Rule

__all__ = [
    "Infoset",
    "Rule",
    "exp",
    "largest",
    "log",
    "maximum",
    "minimum",
    "smallest",
    "sqrt",
    "total",
    "where",
]
