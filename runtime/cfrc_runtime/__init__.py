"""Load a compiled game, solve it, and look strategies up.

Torch and Numba are imported only when a solver needs them, so `Policy` runs without either.
"""

from cfrc_formats import Pack, __version__
from cfrc_runtime.solve.batch import Batch
from cfrc_runtime.solve.policy import Policy, evaluate
from cfrc_runtime.solve.solver import Result, Solver

__all__ = ["Batch", "Pack", "Policy", "Result", "Solver", "__version__", "evaluate"]
