"""An engine's kernels as one text, and the struct that each of them takes."""

import ctypes
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path

from cfrc_formats.base import Record
from cfrc_runtime.devices.arrays import Buffer

WARP = 32
_COMMON = Path(__file__).with_name("common.cuh")
_REALS = {"float32": "float", "float64": "double"}
_SCALARS = {"int": ctypes.c_int, "unsigned": ctypes.c_uint, "double": ctypes.c_double}


@cache
def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


class KernelFiles(Record):
    folder: Path
    files: tuple[str, ...]  # in order
    kernels: tuple[str, ...]
    arguments: Mapping[str, str]  # the C type of each field of `Arguments`

    def source(self, dtype: str, constants: Mapping[str, int], rules: Iterable[str]) -> str:
        fields = "".join(f"  {kind} {name};\n" for name, kind in self.arguments.items())
        parts = [
            f"typedef {_REALS[dtype]} real;",
            *(f"constexpr int {name} = {value};" for name, value in constants.items()),
            _text(_COMMON),
            f"struct Arguments {{\n{fields}}};",
            *rules,
            *(_text(self.folder / file) for file in self.files),
        ]
        return "\n".join(parts)

    def pack(self, values: Mapping[str, Buffer]) -> ctypes.Structure:
        """Pointers come from buffers. A field that is left out is 0, or null."""
        given = ((name, values.get(name)) for name in self.arguments)
        return self._struct(
            **{n: v.data_ptr() if hasattr(v, "data_ptr") else v for n, v in given if v is not None}
        )

    @cached_property
    def _struct(self) -> type[ctypes.Structure]:
        fields = [
            (name, ctypes.c_void_p if kind.endswith("*") else _SCALARS[kind])
            for name, kind in self.arguments.items()
        ]
        return type("Arguments", (ctypes.Structure,), {"_fields_": fields})
