"""Hashes in compiled code."""

from ctxtree._support.jit import ix, jit_part

_MULTIPLIER = 0x9E3779B97F4A7C15


@jit_part
def mixed(state: int, number: int) -> int:
    """One step of hashing a run of positive numbers into a key."""
    state = (state + ix(number)) * ix(_MULTIPLIER)
    return state ^ state >> ix(29)  # type: ignore[no-any-return]
