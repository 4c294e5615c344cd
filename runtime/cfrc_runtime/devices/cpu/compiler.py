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


class _Unlinked(codegen.JITCodeLibrary):  # type: ignore[misc]
    """One function's code as it was first written out, and the libraries that it calls."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _Pipeline(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        context = self.state.targetctx = self.state.targetctx.subtarget()
        self.state.library = _Unlinked(context.codegen(), function.__qualname__)
        context.get_executable = lambda *_: object().__dir__  # a dispatcher wants some built-in
        return super().compile_extra(function)


OPTIONS = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": _Pipeline,
}


def dispatcher_of(function: Callable[..., Any], options: dict[str, bool]) -> Any:
    """It leaves constant arguments to LLVM, and is written out for each only if it must be."""
    dispatcher = numba.njit(function, **OPTIONS, **options)
    template_for = dispatcher.get_call_template

    def general_template(arguments: Any, named: Any) -> Any:
        try:
            return template_for(tuple(map(numba.types.unliteral, arguments)), named)
        except numba.TypingError:
            return template_for(arguments, named)

    dispatcher.get_call_template = general_template
    return dispatcher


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
        entry = _Unlinked(context.codegen(), name)
        with context.push_code_library(entry):
            entry.add_ir_module(entry_module(context, compiled, kind, name))
        entry.add_linking_library(compiled.library)
        module = _linked(entry)
        for value in (*module.functions, *module.global_variables):
            if not value.is_declaration and value.name != name:
                value.linkage = llvm.Linkage.internal
        passes, builder = context.codegen()._module_pass_manager()
        passes.run(module, builder)
        for value in (*module.functions, *module.global_variables):
            is_outside = value.is_declaration or "dynamic.globals" in value.name
            if is_outside and value.name.startswith(_NUMBAS_OWN):
                raise TypeError(f"{function.__name__} cannot run without Numba's {value.name}")
        return bytes(context.codegen()._tm.emit_object(module))


def _linked(entry: _Unlinked) -> Any:
    """Its module, with all that it calls. Numba's own libraries hold what they call already."""
    ours, theirs = [entry], list[Any]()
    for library in ours:
        for called in library._linking_libraries:
            if called not in (group := ours if isinstance(called, _Unlinked) else theirs):
                group.append(called)
    for library in ours[1:]:
        entry._final_module.link_in(library._final_module, preserve=True)
    for library in theirs:
        entry._final_module.link_in(library._get_module_for_linking(), preserve=True)
    return entry._final_module
