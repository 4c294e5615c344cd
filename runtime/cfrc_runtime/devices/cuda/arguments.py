"""Fill a kernel's argument struct by field name, reading its layout off the kernel's source."""

import ctypes
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

_SCALARS = {"int": ctypes.c_int, "unsigned": ctypes.c_uint, "double": ctypes.c_double}


def kernel_names(source: str) -> list[str]:
    return re.findall(r"__global__ void __launch_bounds__\(.*\)\s+(\w+)\(\s*const", source)


def pack_arguments(source: str, kernel: str, values: Mapping[str, Any]) -> ctypes.Structure:
    """Each kernel takes one struct, whose pointers come from tensors; None is a null pointer."""
    layout = _layout(source, kernel)
    fields = (values[field[0]] for field in layout._fields_)
    return layout(*(each.data_ptr() if hasattr(each, "data_ptr") else each for each in fields))


@cache
def _layout(source: str, kernel: str) -> type[ctypes.Structure]:
    (name,) = re.findall(rf"\b{kernel}\(\s*const (\w+) \w+\) {{", source)
    (body,) = re.findall(rf"struct {name} {{(.*?)\n}};", source, re.DOTALL)
    declarations = re.findall(r"(\S+) (\w+);", re.sub("//.*", "", body))
    fields = [
        (field, ctypes.c_void_p if kind.endswith("*") else _SCALARS[kind])
        for kind, field in declarations
    ]
    return type(name, (ctypes.Structure,), {"_fields_": fields})
