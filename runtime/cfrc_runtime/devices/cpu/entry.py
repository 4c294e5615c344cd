"""The LLVM code between Python and a compiled function, in place of Numba's run-time library.

It checks and unpacks the arguments, lets go of the interpreter's lock for the call, and packs the
result. It uses Python's C API, and the fields of an array that NumPy's ABI fixes.
"""

from itertools import count
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from cfrc_runtime.devices.cpu.signatures import CONTIGUOUS, WRITEABLE, Kind

_BYTE, _INT, _WORD, _POINTER = cgutils.int8_t, cgutils.int32_t, cgutils.intp_t, cgutils.voidptr_t
_WORDS, _VOID, _NULL = _WORD.as_pointer(), ir.VoidType(), _POINTER(None)
_HEAD = ir.ArrayType(_BYTE, object.__basicsize__ - tuple.__itemsize__)  # of an object, to its class
_EQUAL = 2  # Py_EQ
_CACHE_LINE = 64


def _struct(**fields: Any) -> dict[str, Any]:
    return fields


_OBJECT = _struct(head=_HEAD, type=_POINTER)
_ARRAY = _OBJECT | _struct(data=_POINTER, ndim=_INT, shape=_WORDS, strides=_WORDS)
_ARRAY |= _struct(base=_POINTER, dtype=_POINTER, flags=_INT)
_DTYPE = _OBJECT | _struct(scalar=_POINTER, kind=_BYTE, char=_BYTE, byteorder=_BYTE)
# Numba's record of an allocation. Ours lies at the start of its owner, an array of bytes.
_ALLOCATION = _struct(references=_WORD, unused=_POINTER, owner=_POINTER, data=_POINTER)


def numba_type(kind: Kind) -> Any:
    match kind:
        case "array", (char, dimensions, flags), _:
            item, layout = numba.from_dtype(np.dtype(char)), "C" if flags & CONTIGUOUS else "A"
            return types.Array(item, dimensions, layout, readonly=not flags & WRITEABLE)
        case "number", dtype, _:
            return numba.from_dtype(np.dtype(dtype))
        case "tuple", cls, parts:
            return types.BaseTuple.from_types([numba_type(part) for part in parts], cls)
    return numba.typeof(kind.detail)


def entry_module(context: Any, compiled: Any, kind: Kind, name: str) -> Any:
    module = context.create_module(name)
    _Entry(context, module, name).define(compiled, kind)
    _define_allocate(_Function(context, module, "NRT_MemInfo_alloc_aligned", _POINTER, _WORD, _INT))
    _define_free(_Function(context, module, "NRT_MemInfo_call_dtor", _VOID, _POINTER))
    return module


class _Function:
    """One that is being written."""

    def __init__(self, context: Any, module: Any, name: str, result: Any, *arguments: Any) -> None:
        function = ir.Function(module, ir.FunctionType(result, arguments), name)
        self.context, self.module, self.arguments = context, module, function.args
        self.builder = ir.IRBuilder(function.append_basic_block())

    def call(self, name: str, result: Any, *arguments: Any, fixed: int | None = None) -> Any:
        """Of a C function, which is variadic if only some arguments are `fixed`."""
        kind = ir.FunctionType(result, [each.type for each in arguments[:fixed]], bool(fixed))
        return self.builder.call(cgutils.get_or_insert_function(self.module, kind, name), arguments)

    def call_python(self, symbol: str, form: str, *arguments: Any) -> Any:
        """Of an object that the linker supplies. `form` is as for `Py_BuildValue`."""
        function = self.module.globals.get(symbol) or ir.GlobalVariable(self.module, _BYTE, symbol)
        given = function, self.text(form), *arguments
        return self.call("PyObject_CallFunction", _POINTER, *given, fixed=2)

    def text(self, text: str) -> Any:
        return self.context.insert_const_string(self.module, text)

    def field(self, pointer: Any, struct: dict[str, Any], name: str) -> Any:
        """Its address."""
        fields = self.builder.bitcast(pointer, ir.LiteralStructType(struct.values()).as_pointer())
        return cgutils.gep(self.builder, fields, 0, list(struct).index(name))

    def read(self, pointer: Any, struct: dict[str, Any], name: str) -> Any:
        return self.builder.load(self.field(pointer, struct, name))

    def return_if(self, left: Any, comparison: str, right: Any, result: Any) -> None:
        with cgutils.if_unlikely(self.builder, self.builder.icmp_signed(comparison, left, right)):
            self.builder.ret(result)


class _Entry(_Function):
    def __init__(self, context: Any, module: Any, name: str) -> None:
        super().__init__(context, module, name, _POINTER, _POINTER, _POINTER)
        self._witnesses = count()
        self._mismatch = self.builder.append_basic_block()
        with self.builder.goto_block(self._mismatch):
            self.builder.ret(self._built("O", self.arguments[1]))

    def define(self, compiled: Any, kind: Kind) -> None:
        builder, described = self.builder, compiled.fndesc
        values = cgutils.unpack_tuple(builder, self._unpacked(self.arguments[0], kind))
        self.return_if(self.call("PyErr_Occurred", _POINTER), "!=", _NULL, _NULL)
        function = self.context.declare_function(self.module, described)
        thread = self.call("PyEval_SaveThread", _POINTER)
        status, result = self.context.call_conv.call_function(
            builder, function, described.restype, described.argtypes, values
        )
        self.call("PyEval_RestoreThread", _VOID, thread)
        with cgutils.if_unlikely(builder, status.is_error):
            start, size = cgutils.unpack_tuple(builder, builder.load(status.excinfoptr))[:2]
            pickled = self.call(
                "PyBytes_FromStringAndSize", _POINTER, start, builder.sext(size, _WORD)
            )
            builder.ret(self.call_python("cfrc_raise", "(N)", pickled))
        builder.ret(self._packed(result, described.restype))

    def _unpacked(self, given: Any, kind: Kind) -> Any:
        """The native value of a Python object."""
        native = numba_type(kind)
        self._require(self.read(given, _OBJECT, "type"), "==", self._witness())
        if kind.form == "array":
            return self._array(given, native, *kind.detail)
        if kind.form == "tuple":
            self._require(self.call("PyTuple_Size", _WORD, given), "==", len(kind.parts))
            parts = [self._unpacked(self._item(given, at), k) for at, k in enumerate(kind.parts)]
            return self.context.make_tuple(self.builder, native, parts)
        if kind.form == "constant":
            same = self.call("PyObject_RichCompareBool", _INT, given, self._witness(), _INT(_EQUAL))
            self._require(same, "==", 1)
            return self.context.get_dummy_value()
        name, read = {
            "b": ("PyObject_IsTrue", types.int32),
            "f": ("PyFloat_AsDouble", types.float64),
            "i": ("PyLong_AsLongLong", types.int64),
            "u": ("PyLong_AsUnsignedLongLongMask", types.uint64),
        }[np.dtype(kind.detail).kind]
        number = self.call(name, self.context.get_value_type(read), given)
        return self.context.cast(self.builder, number, read, native)

    def _array(self, given: Any, native: Any, char: str, dimensions: int, flags: int) -> Any:
        builder, dtype = self.builder, self.read(given, _ARRAY, "dtype")
        self._require(self.read(dtype, _DTYPE, "char"), "==", ord(char))
        swapped = np.dtype(int).newbyteorder().byteorder
        self._require(self.read(dtype, _DTYPE, "byteorder"), "!=", ord(swapped))
        self._require(self.read(given, _ARRAY, "ndim"), "==", dimensions)
        found = builder.and_(self.read(given, _ARRAY, "flags"), _INT(CONTIGUOUS | WRITEABLE))
        self._require(found, "==", flags)
        shape, strides = (
            [builder.load(builder.gep(words, [_INT(axis)])) for axis in range(dimensions)]
            for words in (self.read(given, _ARRAY, name) for name in ("shape", "strides"))
        )
        array = self.context.make_array(native)(self.context, builder)
        data = builder.bitcast(self.read(given, _ARRAY, "data"), array.data.type)
        self.context.populate_array(
            array,
            data=data,
            shape=shape,
            strides=strides,
            itemsize=np.dtype(char).itemsize,
            meminfo=None,
        )
        return array._getvalue()

    def _packed(self, value: Any, native: Any) -> Any:
        """A new Python object for a native value."""
        builder, context = self.builder, self.context
        if isinstance(native, types.BaseTuple):
            parts = map(self._packed, cgutils.unpack_tuple(builder, value, len(native)), native)
            return self._built(f"({'N' * len(native)})", *parts)
        if isinstance(native, types.Array):
            return self._packed_array(context.make_array(native)(context, builder, value), native)
        if isinstance(native, types.NoneType):
            return self._built("")
        if isinstance(native, types.Boolean):
            return self.call("PyBool_FromLong", _POINTER, builder.zext(value, _WORD))
        if isinstance(native, types.Float):
            return self._built("d", context.cast(builder, value, native, types.float64))
        number = context.cast(builder, value, native, types.int64)
        return self._built("L" if types.unliteral(native).signed else "K", number)

    def _packed_array(self, array: Any, native: Any) -> Any:
        """One that the function allocated. Returning an argument is a SystemError."""
        builder, words = self.builder, f"({'n' * native.ndim})"
        self.return_if(array.meminfo, "==", _NULL, _NULL)
        owner = self.read(array.meminfo, _ALLOCATION, "owner")
        offset = builder.sub(*(builder.ptrtoint(at, _WORD) for at in (array.data, array.meminfo)))
        shape, strides = (cgutils.unpack_tuple(builder, at) for at in (array.shape, array.strides))
        given = *shape, self.text(str(native.dtype)), owner, offset, *strides
        packed = self.call_python("cfrc_ndarray", f"{words}sOn{words}", *given)
        self.call("NRT_decref", _VOID, array.meminfo)
        return packed

    def _built(self, form: str, *values: Any) -> Any:
        return self.call("Py_BuildValue", _POINTER, self.text(form), *values, fixed=1)

    def _item(self, given: Any, index: int) -> Any:
        return self.call("PyTuple_GetItem", _POINTER, given, _WORD(index))

    def _witness(self) -> Any:
        return self._item(self.arguments[1], next(self._witnesses))

    def _require(self, value: Any, comparison: str, other: Any) -> None:
        other = value.type(other) if isinstance(other, int) else other
        holds, onward = self.builder.icmp_signed(comparison, value, other), self._block()
        self.builder.cbranch(holds, onward, self._mismatch)
        self.builder.position_at_end(onward)

    def _block(self) -> Any:
        return self.builder.append_basic_block()


def _define_allocate(at: _Function) -> None:
    """By `np.empty`, so that Python can own what is returned. Data starts on a cache line."""
    builder, size = at.builder, at.arguments[0]
    lock = at.call("PyGILState_Ensure", _INT)
    padded = builder.add(size, _WORD(2 * _CACHE_LINE))
    owner = at.call_python("cfrc_empty", "ns", padded, at.text("uint8"))
    at.call("PyErr_Clear", _VOID)  # the caller raises a MemoryError of its own
    at.call("PyGILState_Release", _VOID, lock)
    at.return_if(owner, "==", _NULL, _NULL)
    record = at.read(owner, _ARRAY, "data")
    beyond = builder.urem(builder.ptrtoint(record, _WORD), _WORD(_CACHE_LINE))
    data = builder.gep(record, [builder.sub(_WORD(2 * _CACHE_LINE), beyond)])
    for name, value in {"references": _WORD(1), "owner": owner, "data": data}.items():
        builder.store(value, at.field(record, _ALLOCATION, name))
    builder.ret(record)


def _define_free(at: _Function) -> None:
    lock = at.call("PyGILState_Ensure", _INT)
    at.call("Py_DecRef", _VOID, at.read(at.arguments[0], _ALLOCATION, "owner"))
    at.call("PyGILState_Release", _VOID, lock)
    at.builder.ret_void()
