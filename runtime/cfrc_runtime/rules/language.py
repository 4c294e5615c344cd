"""What a rule is written in: arithmetic on one infoset's vectors, which records itself."""

from collections.abc import Callable
from typing import NamedTuple, NoReturn

import numpy as np

from cfrc_formats.base import ArgumentError, Array, Record

# NumPy's numbers, which is what t and the parameters are, reach a kernel through its table of
# factors. Python's own are written into its code.
Factor = Array | np.float64 | float

REDUCTIONS = ("total", "largest")


class Step(NamedTuple):
    """One operation of a trace. It has a number for each action, or one for the infoset."""

    operation: str
    operands: tuple[int, ...] = ()  # -> earlier steps
    detail: float = 0  # a literal's value, a factor's column, or a state's number
    per_action: bool = False


class Term:
    """A step, as the rule's author holds it."""

    __array_ufunc__ = None  # so that NumPy's operators give way to these

    def __init__(self, tape: "Tape", number: int) -> None:
        self.tape, self.number = tape, number

    def __neg__(self) -> "Term":
        return 0 - self

    def __gt__(self, other: "Term | Factor") -> "Above":  # type: ignore[misc]
        return Above(self, other)

    def __lt__(self, other: "Term | Factor") -> "Above":  # type: ignore[misc]
        return Above(other, self)

    def __bool__(self) -> NoReturn:
        raise ArgumentError("a rule cannot branch on an infoset's numbers: use where()")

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

    __bool__ = Term.__bool__


class Tape:
    """The steps so far, each once. With `folds`, constant factors are simplified away."""

    def __init__(self, folds: bool) -> None:
        self.steps: list[Step] = []
        self._numbers: dict[Step, int] = {}
        self.factors: list[Factor] = []  # the table's columns from 1
        self._folds = folds

    def add(self, step: Step) -> int:
        if self._folds and (simpler := self._simplified(step)) is not None:
            return simpler
        if self._numbers.setdefault(step, len(self.steps)) == len(self.steps):
            self.steps.append(step)
        return self._numbers[step]

    def number(self, operand: Term | Factor) -> int:
        if isinstance(operand, Term):
            return operand.number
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


def where(condition: Above | Array, then: Term | Factor, otherwise: Term | Factor) -> Term:
    """The condition compares terms with `>` or `<`, or depends on t alone."""
    above = condition if isinstance(condition, Above) else Above(condition * 1.0, 0)
    return _record("where", above.left, above.right, then, otherwise)


def maximum(left: Term | Factor, right: Term | Factor) -> Term:
    return _record("maximum", left, right)


def exp(term: Term) -> Term:
    return _record("exp", term)


def log(term: Term) -> Term:
    return _record("log", term)


def total(term: Term) -> Term:
    """The sum over the infoset's actions."""
    return _record("total", term)


def largest(term: Term) -> Term:
    """The maximum over the infoset's actions."""
    return _record("largest", term)


def _record(operation: str, *operands: Term | Factor) -> Term:
    tape = next(operand.tape for operand in operands if isinstance(operand, Term))
    numbers = tuple(map(tape.number, operands))
    per_action = operation not in REDUCTIONS and any(tape.steps[n].per_action for n in numbers)
    return Term(tape, tape.add(Step(operation, numbers, per_action=per_action)))
