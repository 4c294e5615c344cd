"""A rule as operations on whole arrays of NumPy or torch, for many infosets at once."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cfrc_runtime.devices.arrays import Buffer, Library
from cfrc_runtime.rules.language import on_arrays
from cfrc_runtime.rules.trace import Trace


@dataclass
class ArrayRun:
    """`run[step]` works a step out, once. The first axis counts actions, or infosets."""

    rule: Trace
    library: Library
    owner: Buffer  # [actions] -> infoset
    infosets: int
    given: dict[int, Callable[[], Buffer]]  # the first steps, and any other that is known
    states: Buffer = ()  # [states, actions]
    factors: Buffer = ()  # [columns]
    done: dict[int, Buffer] = field(default_factory=dict)

    def __getitem__(self, number: int) -> Buffer:
        if number not in self.done:
            self.done[number] = self.given[number]() if number in self.given else self._run(number)
        return self.done[number]

    def for_each_action(self, number: int) -> Buffer:
        numbers = self[number]
        spreads = numbers.ndim and not self.rule.steps[number].per_action
        return numbers[self.owner] if spreads else numbers

    def _run(self, number: int) -> Buffer:
        library, (operation, operands, detail, per_action) = self.library, self.rule.steps[number]
        match operation:
            case "literal":
                return library.literal(detail)
            case "factor" | "state":
                return (self.states if per_action else self.factors)[detail]
            case "total" | "largest":
                reduce = library.totals if operation == "total" else library.largest
                return reduce(self.for_each_action(operands[0]), self.owner, self.infosets)
        arrays = [self.for_each_action(k) if per_action else self[k] for k in operands]
        return on_arrays(library.module, operation, *arrays)
