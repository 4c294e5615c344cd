"""The data that the compiler and the runtime share, and their files."""

from cfrc_formats.base.errors import (
    ArgumentError,
    CfrcError,
    DeviceError,
    GameError,
    NotFoundError,
    PackError,
)
from cfrc_formats.base.game import CHANCE, LEAF, GameSpec
from cfrc_formats.base.limits import Limits
from cfrc_formats.base.strings import Strings
from cfrc_formats.pack import Pack

__version__ = "0.2.0"

__all__ = [
    "CHANCE",
    "LEAF",
    "ArgumentError",
    "CfrcError",
    "DeviceError",
    "GameError",
    "GameSpec",
    "Limits",
    "NotFoundError",
    "Pack",
    "PackError",
    "Strings",
]
