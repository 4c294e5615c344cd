"""Rules: written once in Python, traced, and emitted for arrays, Numba and CUDA C."""

from cfrc_runtime.rules.builtin import RULES

__all__ = ["RULES"]
