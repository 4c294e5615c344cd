"""What a rule is written in: arithmetic on one infoset's vectors, which records itself."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from types import ModuleType
from typing import Any, NamedTuple, NoReturn, TypeAlias, cast

import numpy as np

from cfrc_formats.base import ArgumentError, Array, Record

# NumPy's numbers, which is what t and the parameters are, reach a kernel through its table of
# factors. Python's own are written into its code.
Factor: TypeAlias = Any

REDUCTIONS = ("total", "largest")


class Step(NamedTuple):
    """One operation of a trace. It has a number for each action, or one for the infoset."""

    operation: str
    operands: tuple[int, ...] = ()  # -> earlier steps
    detail: float = 0  # a literal's value, a factor's column, or a state's number
    per_action: bool = False


def _refuse(what: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise ArgumentError(f"an infoset's numbers are symbols while a rule is traced, so {what}")

    return refuse


class Term:
    """A step, as the rule's author holds it."""

    def __init__(self, tape: "Tape", number: int) -> None:
        self.tape, self.number = tape, number

    def __array_ufunc__(self, function: np.ufunc, method: str, *operands: Any, **named: Any) -> Any:
        """NumPy's operators come here, and its functions that the language has."""
        if method != "__call__" or named or function.__name__ not in _UFUNCS:
            self.__array__()
        return _UFUNCS[function.__name__](*operands)

    def __neg__(self) -> "Term":
        return 0 - self

    def __abs__(self) -> "Term":
        return maximum(self, -self)

    def __pow__(self, power: "Term | Factor") -> "Term":
        """A power that is written as a small whole number takes any base; others one from 0 up."""
        if type(power) in (int, float) and power in range(1, 5):
            return self if power == 1 else self * self ** (power - 1)
        return where(self > 0, exp(power * log(self)), self)

    def __rpow__(self, base: Factor) -> "Term":
        return exp(self * np.log(base))

    def __gt__(self, other: "Term | Factor") -> "Above":
        return Above(self, other)

    def __lt__(self, other: "Term | Factor") -> "Above":
        return Above(other, self)

    def __ge__(self, other: "Term | Factor") -> "Above":
        return Above(other, self, negated=True)

    def __le__(self, other: "Term | Factor") -> "Above":
        return Above(self, other, negated=True)

    __bool__ = _refuse("it cannot branch on them: use where(), maximum() or minimum()")
    __eq__ = __ne__ = _refuse("it cannot test them for equality: use where() with > or <")
    __len__ = __iter__ = __getitem__ = _refuse(
        "it cannot count or pick actions: use at.actions, total() or largest()"
    )
    __float__ = __array__ = _refuse("only the functions of cfrc_runtime.rules can take them")

    @staticmethod
    def _operators(name: str) -> tuple["_Operator", "_Operator"]:
        return lambda a, b: _record(name, a, b), lambda a, b: _record(name, b, a)

    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("subtract")
    __mul__, __rmul__ = _operators("multiply")
    __truediv__, __rtruediv__ = _operators("divide")


_Operator = Callable[[Term, Term | Factor], Term]


class Above(Record):
    left: Term | Factor
    right: Term | Factor
    negated: bool = False

    __bool__ = Term.__bool__


class Tape:
    """The steps so far, each once. With `folds`, constant factors are simplified away."""

    def __init__(self, folds: bool, iterations: int) -> None:
        self.steps: list[Step] = []
        self._numbers: dict[Step, int] = {}
        self.factors: list[Factor] = []  # the table's columns from 1
        self._folds, self._iterations = folds, iterations

    def add(self, step: Step) -> int:
        if self._folds and (simpler := self._simplified(step)) is not None:
            return simpler
        if self._numbers.setdefault(step, len(self.steps)) == len(self.steps):
            self.steps.append(step)
        return self._numbers[step]

    def number(self, operand: Term | Factor) -> int:
        if isinstance(operand, Term):
            if operand.tape is not self:
                raise ArgumentError("a rule keeps numbers between calls in states, as at.NAME")
            return operand.number
        if not isinstance(operand, Real | np.ndarray | np.bool_):
            hint = ": use where()" * isinstance(operand, Above)
            raise ArgumentError(f"a {type(operand).__name__} is not a number{hint}")
        if getattr(operand, "shape", ())[-1:] not in ((), (1,), (self._iterations,)):
            raise ArgumentError("an array in a rule must be made from at.t and the parameters")
        if isinstance(operand, np.ndarray) or (isinstance(operand, np.generic) and not self._folds):
            self.factors.append(operand)
            return self.add(Step("factor", detail=len(self.factors)))
        return self.add(Step("literal", detail=float(operand)))

    def _simplified(self, step: Step) -> int | None:
        operands = [self.steps[number] for number in step.operands]
        zero, one = Step("literal"), Step("literal", detail=1)
        idle = one if step.operation == "multiply" else zero
        match step.operation, *operands:
            case "multiply", _, _ if zero in operands:
                return self.add(zero)
            case "multiply" | "add", _, _ if idle in operands:
                return step.operands[1 - operands.index(idle)]
            case "where", _, _, then, otherwise if then == otherwise:
                return step.operands[2]
            case "where", *_ if operands[:2] == operands[2:]:
                return self.add(step._replace(operation="maximum", operands=step.operands[:2]))
            case "maximum", Step("maximum", (_, floor)), _ if floor == step.operands[1]:
                return step.operands[0]
        return None


def where(condition: Above | Array | bool, then: Term | Factor, otherwise: Term | Factor) -> Term:
    """The condition compares terms, or depends on t and the parameters alone."""
    if isinstance(condition, Term):
        raise ArgumentError("the condition of where() is a comparison, such as x > 0")
    above = condition if isinstance(condition, Above) else Above(condition * 1.0, 0)
    choices = (otherwise, then) if above.negated else (then, otherwise)
    return _record("where", above.left, above.right, *choices)


def maximum(left: Term | Factor, right: Term | Factor) -> Term:
    return _record("maximum", left, right)


def minimum(left: Term | Factor, right: Term | Factor) -> Term:
    return _record("where", left, right, right, left)


def exp(term: Term | Factor) -> Term:
    return _record("exp", term)


def log(term: Term | Factor) -> Term:
    return _record("log", term)


def sqrt(term: Term | Factor) -> Term:
    return _record("sqrt", term)


def total(term: Term) -> Term:
    """The sum over the infoset's actions."""
    return _reduce("total", term)


def largest(term: Term) -> Term:
    """The maximum over the infoset's actions."""
    return _reduce("largest", term)


def smallest(term: Term) -> Term:
    return -largest(-term)


def _reduce(operation: str, term: Term) -> Term:
    if not isinstance(term, Term):
        raise ArgumentError(f"{operation}() takes an infoset's numbers, such as at.value")
    return _record(operation, term)


def _record(operation: str, *operands: Term | Factor) -> Term:
    """With no term among the operands, it is a factor that NumPy works out."""
    tape = next((operand.tape for operand in operands if isinstance(operand, Term)), None)
    if tape is None:
        return cast(Term, on_arrays(np, operation, *operands))
    numbers = tuple(map(tape.number, operands))
    per_action = operation not in REDUCTIONS and any(tape.steps[n].per_action for n in numbers)
    return Term(tape, tape.add(Step(operation, numbers, per_action=per_action)))


def on_arrays(library: ModuleType, operation: str, *arrays: Any) -> Any:
    """A step that is no reduction, in NumPy or torch."""
    if operation == "where":
        return library.where(arrays[0] > arrays[1], *arrays[2:])
    return getattr(library, operation)(*arrays)


_UFUNCS: dict[str, Callable[..., object]] = {
    **{name: partial(_record, name) for name in ("add", "subtract", "multiply", "divide")},
    **{function.__name__: function for function in (exp, log, sqrt, maximum, minimum)},
    "absolute": Term.__abs__,
    "power": lambda base, power: base**power if isinstance(base, Term) else power.__rpow__(base),
    "greater": Above,
    "less": lambda left, right: Above(right, left),
    "greater_equal": lambda left, right: Above(right, left, negated=True),
    "less_equal": partial(Above, negated=True),
}
