"""How much memory there is, and how to say so."""

import psutil


def free_host_bytes() -> int:
    return int(psutil.virtual_memory().available)


def size_text(size: float) -> str:
    for unit in ("bytes", "KiB", "MiB", "GiB"):
        if size < 1024:
            return f"{size:.0f} bytes" if unit == "bytes" else f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:,.1f} TiB"
