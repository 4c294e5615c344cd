"""The words that all three layers share, in one place to import them from. This is not public."""

from cfrc_formats.base.arrays import Array, Bool, Bytes, Float64, Int16, Int32, Int64, Record
from cfrc_formats.base.deferred import deferred, deferred_names
from cfrc_formats.base.errors import (
    ArgumentError,
    CfrcError,
    DeviceError,
    GameError,
    NotFoundError,
    PackError,
)
from cfrc_formats.base.files import PathLike, read_text, real_file, replacing, replacing_text
from cfrc_formats.base.game import CHANCE, LEAF, GameSpec
from cfrc_formats.base.limits import MOST_NODES, MOST_PLAYERS, Limits
from cfrc_formats.base.memory import free_host_bytes, size_text, usable_cores
from cfrc_formats.base.reporting import Progress, naming, no_progress, warn
from cfrc_formats.base.runs import (
    numbered_within,
    offsets,
    owners,
    run_starts,
    spans,
    stable_order,
    with_room,
)
from cfrc_formats.base.strings import Strings
