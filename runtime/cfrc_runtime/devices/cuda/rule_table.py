"""A rule's factors on the device."""

from cfrc_runtime.devices.cuda.gpu import Gpu
from cfrc_runtime.rules import WINDOW, Rule, factors


class RuleTable:
    def __init__(self, gpu: Gpu, rule: Rule) -> None:
        self._gpu, self._rule, self._window = gpu, rule, -1
        self.buffer = gpu.zeros((WINDOW + 1, 4), "float64")

    def row_after(self, done: int) -> int:
        """Bring in the window of the iteration after `done`, and return that iteration's row."""
        if self._window != done // WINDOW:
            self._window = done // WINDOW
            self._gpu.put(self.buffer, factors(self._rule, self._window))
        return done % WINDOW
