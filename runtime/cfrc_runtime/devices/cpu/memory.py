"""Host buffers for the kernels."""

import math

import numpy as np
from numpy.typing import DTypeLike

from cfrc_formats.arrays import Array

_CACHE_LINE = 64


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = (shape if isinstance(shape, int) else math.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    return raw[-raw.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def aligned_copy(array: Array, dtype: DTypeLike) -> Array:
    copy = aligned_zeros(array.shape, dtype)
    copy[...] = array
    return copy
