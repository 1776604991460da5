"""Stated limits, all far above ordinary use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ctxtree.errors import LimitError

MAX_DEPTH = 64  # compiled_cache.py knows this file by this line
MAX_LAG = 1000
MAX_ALPHABET = 2_000_000
MAX_RECORD_LENGTH = 1_000_000_000

_UNCHECKED_BYTES = 2**26  # work up to this size starts without asking the system

_PROCESS_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
# The files with a group's limit and its use, by controller. Version 2 of cgroups names no controller.
_GROUP_FILES = {
    "": ("memory.max", "memory.current"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes"),
}


def free_memory() -> int:
    """Bytes that can be allocated without swapping, or passing the limit of a container or a batch job."""
    import psutil

    return min([int(psutil.virtual_memory().available), *_room_in_groups()])


def _room_in_groups() -> Iterator[int]:
    """The bytes left under the limit of each control group above this process."""
    with suppress(OSError):
        for line in _PROCESS_GROUPS.read_text().splitlines():
            _, controller, path = line.split(":", 2)
            if controller not in _GROUP_FILES:
                continue
            for group in (Path(path), *Path(path).parents):
                with suppress(OSError, ValueError):  # no such group here, or no limit
                    yield _room_in(_GROUPS / controller / group.relative_to("/"), *_GROUP_FILES[controller])


def _room_in(folder: Path, limit_file: str, usage_file: str) -> int:
    """Cached files count as room, since they can be dropped."""
    limit = int((folder / limit_file).read_text())
    used = int((folder / usage_file).read_text())
    counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    # In version 1 of cgroups, only the totals include the groups below this one.
    cached = (counts.get(f"total_{name}", counts.get(name, 0)) for name in ("active_file", "inactive_file"))
    return max(limit - used + sum(map(int, cached)), 0)


def require_memory(n_bytes: float, what: str, way_out: str) -> None:
    """Refuse work that cannot fit, before it starts."""
    if n_bytes <= _UNCHECKED_BYTES:
        return
    free = free_memory()
    if n_bytes > free:
        raise LimitError(f"{what} needs {n_bytes / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free; {way_out}")
