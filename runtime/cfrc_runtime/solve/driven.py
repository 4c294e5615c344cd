"""What `Solver` and `Batch` have in common."""

from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.options import check_count


class Driven:
    """Calls from several threads wait their turn."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self.rule = driver.setup.method.name
        self.engine = driver.setup.engine  # fused or dataflow
        self.device = driver.engine.device.name.partition(":")[0]  # cpu or cuda

    def __repr__(self) -> str:
        title, done = self._driver.problem.pack.summary.title, self.iterations
        how = f"{self.rule}, {self.engine} on {self.device}"
        return f"<{type(self).__name__} of {title!r}: {how}, {done:,} iterations>"

    @property
    def iterations(self) -> int:
        return self._driver.iterations

    @property
    def schedule(self) -> str:
        """How the engine runs on its device, in words for people."""
        return self._driver.engine.schedule

    @property
    def memory_bytes(self) -> int:
        """What the engine has allocated on its device; with ranks, this one's."""
        return self._driver.engine.allocated

    def step(self, iterations: int = 1) -> None:
        with self._driver.turn() as driver:
            driver.advance(check_count("iterations", iterations))

    def reset(self) -> None:
        """Forget all iterations. Changed payoffs, ranges and locks stay."""
        with self._driver.turn() as driver:
            driver.reset()
