"""Bring object code into this process, with LLVM's linker alone."""

import ctypes
import os
import pickle
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from cfrc_formats.base import deferred

# Takes a call's arguments and their witnesses. It returns the latter if they do not match.
Entry = Callable[[tuple[object, ...], tuple[object, ...]], Any]

llvm = deferred("llvmlite.binding")
_ENTRY = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.py_object)
_linked: dict[str, Entry] = {}
_linking = threading.Lock()


def link(name: str, machine_code: Callable[[], bytes]) -> Entry:
    """The entry of that name, which the object code defines."""
    if name not in _linked:
        code = machine_code()
        with _linking:
            if name not in _linked:
                _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
                _engine().finalize_object()
                _linked[name] = _ENTRY(_engine().get_function_address(name))
    return _linked[name]


@cache
def processor() -> tuple[str, str, str]:
    """What Numba compiles for: this machine, unless its settings name another."""
    name, features = os.environ.get("NUMBA_CPU_NAME"), os.environ.get("NUMBA_CPU_FEATURES")
    if features is None:
        features = "" if name == "generic" else llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), name or llvm.get_host_cpu_name(), features


def _raise(pickled: bytes) -> None:
    """An exception as Numba holds it."""
    kind, arguments, _ = pickle.loads(pickled)
    raise kind(*arguments or ())


@cache
def _engine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    if sys.platform == "win32":
        give_way = ctypes.windll.kernel32.SwitchToThread
    else:
        give_way = ctypes.CDLL(None).sched_yield
    llvm.add_symbol("cfrc_yield", ctypes.cast(give_way, ctypes.c_void_p).value)
    for name, function in {"empty": np.empty, "ndarray": np.ndarray, "raise": _raise}.items():
        llvm.add_symbol(f"cfrc_{name}", id(function))
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
