import pytest

from support.engines import engine_setup, make_batch, make_solver

__all__ = ["engine_setup", "make_batch", "make_solver"]

pytest.register_assert_rewrite("support.parity")
