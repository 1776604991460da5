"""Stated limits, all far above ordinary use."""

import psutil

from ctxtree.errors import LimitError

MAX_DEPTH = 64
MAX_LAG = 1000
MAX_ALPHABET = 2_000_000
MAX_RECORD_LENGTH = 1_000_000_000


def free_memory() -> int:
    """Bytes that can be allocated without swapping."""
    return int(psutil.virtual_memory().available)


def require_memory(n_bytes: float, what: str, way_out: str) -> None:
    """Refuse work that cannot fit, before it starts."""
    if n_bytes > 2**26 and n_bytes > (free := free_memory()):
        raise LimitError(f"{what} needs {n_bytes / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free; {way_out}")
