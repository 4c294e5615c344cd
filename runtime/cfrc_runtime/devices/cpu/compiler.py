"""Numba as a compiler of object code. Import this only when there is something to compile.

Left to itself, Numba optimises every piece of a kernel and makes machine code of it, and then
does both again in each caller. Here that happens once, to the whole.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core import codegen, compiler, compiler_lock, registry

from cfrc_runtime.devices.cpu import numba_types  # noqa: F401, as it adds to Numba's tables
from cfrc_runtime.devices.cpu.entry import entry_module, numba_type
from cfrc_runtime.devices.cpu.signatures import Kind

_NUMBAS_OWN = "numba", "NRT_", "_ZN5numba"  # how the symbols start that only it can supply


class _Unoptimised(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Whole(_Unoptimised):
    """Its name is that of its entry, the one symbol that it exports."""

    def _optimize_final_module(self) -> None:
        module = self._final_module
        for value in (*module.functions, *module.global_variables):
            if not value.is_declaration and value.name != self.name:
                value.linkage = llvm.Linkage.internal
        passes, builder = self._codegen._module_pass_manager()
        passes.run(module, builder)


class _Pipeline(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        context = self.state.targetctx = self.state.targetctx.subtarget()
        self.state.library = _Unoptimised(context.codegen(), function.__qualname__)
        context.get_executable = lambda *_: object().__dir__  # a dispatcher wants some built-in
        return super().compile_extra(function)


OPTIONS = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": _Pipeline,
}


def dispatcher_of(function: Callable[..., Any], options: dict[str, bool]) -> Any:
    return numba.njit(function, **OPTIONS, **options)


def type_of(function: object) -> Any:
    """Of one that has just been made known to Numba."""
    context = registry.cpu_target.typing_context
    context.refresh()
    return context.resolve_value_type(function)


def object_code(function: Any, kind: Kind, name: str) -> bytes:
    """It defines a `linker.Entry` of that name, which calls a `Compiled` with such arguments."""
    with compiler_lock.global_compiler_lock:
        dispatcher, arguments = function.definition, tuple(map(numba_type, kind.parts))
        dispatcher.compile(arguments)
        compiled, context = dispatcher.overloads[arguments], registry.cpu_target.target_context
        library = _Whole(context.codegen(), name)
        with context.push_code_library(library):
            library.add_ir_module(entry_module(context, compiled, kind, name))
        library.add_linking_library(compiled.library)
        library.finalize()
        module = library._final_module
        for value in (*module.functions, *module.global_variables):
            outside = value.is_declaration or "dynamic.globals" in value.name
            if outside and value.name.startswith(_NUMBAS_OWN):
                raise TypeError(f"{function.__name__} cannot run without Numba's {value.name}")
        return bytes(context.codegen()._tm.emit_object(module))
