"""How much memory and how many cores this process may use, and how to say a size."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cfrc_formats.base.deferred import deferred

psutil = deferred("psutil")
_PROCESS = Path("/proc/self")
# By file system: a group's controller, the files of its limit and use, and its counters' prefix.
_CGROUPS = {
    "cgroup": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    "cgroup2": ("", "memory.max", "memory.current", ""),
}


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def free_host_bytes() -> int:
    """What the machine has free, or less under the limit of a container or a batch job."""
    free = [int(psutil.virtual_memory().available)]
    for system, group in _control_groups():
        _, limit, used, prefix = _CGROUPS[system]
        counts = dict(map(str.split, _lines(group / "memory.stat")))
        cache = sum(int(counts.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
        with suppress(OSError, ValueError):  # no limit: the file is absent, or says "max"
            free.append(int((group / limit).read_text()) - int((group / used).read_text()) + cache)
    return max(min(free), 0)


def size_text(size: float) -> str:
    for unit in ("bytes", "KiB", "MiB", "GiB"):
        if size < 1024:
            return f"{size:.0f} bytes" if unit == "bytes" else f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:,.1f} TiB"


def _control_groups() -> Iterator[tuple[str, Path]]:
    """This process's groups and those above them, as far up as they are mounted."""
    groups = [line.split(":", 2) for line in _lines(_PROCESS / "cgroup")]
    for line in _lines(_PROCESS / "mountinfo"):
        _, _, _, root, mount, *_, system, _, _ = line.split(" ")
        for _, controllers, name in groups if system in _CGROUPS else ():
            if _CGROUPS[system][0] in controllers.split(",") and Path(name).is_relative_to(root):
                below = Path(name).relative_to(root)
                yield from ((system, mount / each) for each in (below, *below.parents))


def _lines(path: Path) -> list[str]:
    with suppress(OSError):
        return [os.fsdecode(line) for line in path.read_bytes().splitlines()]
    return []
