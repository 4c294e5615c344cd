"""Array types, and records of arrays."""

from dataclasses import dataclass
from typing import Any, dataclass_transform

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bool = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Int16 = NDArray[np.int16]
Int32 = NDArray[np.int32]
Int64 = NDArray[np.int64]
Float64 = NDArray[np.float64]


@dataclass_transform(frozen_default=True, eq_default=False)
class Record:
    """A subclass is a frozen dataclass that equals only itself, as arrays have no plain `==`."""

    def __init_subclass__(cls, kw_only: bool = False) -> None:
        dataclass(frozen=True, eq=False, kw_only=kw_only)(cls)
