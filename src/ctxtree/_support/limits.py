"""Stated limits, all far above ordinary use."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from ctxtree.errors import LimitError

MAX_DEPTH = 64
MAX_LAG = 1000
MAX_ALPHABET = 2_000_000
MAX_RECORD_LENGTH = 1_000_000_000

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_GROUP_FILES = {
    "": ("memory.max", "memory.current"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes"),
}


def free_memory() -> int:
    """Bytes that can be allocated without swapping, or passing the limit of a container or a batch job."""
    return min([int(psutil.virtual_memory().available), *_room_in_groups()])


def _room_in_groups() -> Iterator[int]:
    """Under the limit of each control group above this process. Cached files can be dropped."""
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, kinds, path = line.split(":", 2)
            if kinds not in _GROUP_FILES:
                continue
            for folder in (
                _GROUPS / kinds / own.relative_to("/") for own in (Path(path), *Path(path).parents)
            ):
                with suppress(OSError, ValueError):  # no such group here, or no limit
                    limit, used = (int((folder / name).read_text()) for name in _GROUP_FILES[kinds])
                    cached = re.findall(r"inactive_file (\d+)", (folder / "memory.stat").read_text())
                    yield max(limit - used + max(map(int, cached), default=0), 0)


def require_memory(n_bytes: float, what: str, way_out: str) -> None:
    """Refuse work that cannot fit, before it starts."""
    if n_bytes > 2**26 and n_bytes > (free := free_memory()):
        raise LimitError(f"{what} needs {n_bytes / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free; {way_out}")
