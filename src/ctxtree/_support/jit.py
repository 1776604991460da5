"""The one way that functions are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

from ctxtree._support.compiled_cache import CompiledCache
from ctxtree._support.lean_compiler import LeanCompiler

F = TypeVar("F", bound=Callable[..., object])

ix: Any = np.uint64  # `array[ix(i)]` skips Numba's test for a negative index
wide: Any = np.int64  # without this cast, a part compiles again for each literal and each width of integer


def _compile(function: F, cache: bool = True, **options: object) -> F:
    # Full fastmath would break comparisons with -inf.
    options |= {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
    if options.get("_nrt") is False:
        options["pipeline_class"] = LeanCompiler
    compiled = numba.njit(**options)(function)
    if cache:
        with suppress(RuntimeError):  # no writable folder for the cache
            vars(compiled)["_cache"] = CompiledCache(function)  # as its own enable_caching does
    return cast(F, compiled)


def jit(function: F) -> F:
    """Compile on first use, without the GIL, and keep the result on disk."""
    return _compile(function)


def jit_inline(function: F) -> F:
    """As `jit`, for a small function that belongs inside its caller's loop."""
    return _compile(function, forceinline=True)


def jit_bare(function: F) -> F:
    """As `jit`, without reference counts, which cost more than a short loop. It cannot make arrays."""
    return _compile(function, _nrt=False)


def jit_part(function: F) -> F:
    """A piece of a bare function. Python cannot call it, which makes it much quicker to compile."""
    return _compile(function, _nrt=False, forceinline=True, no_cpython_wrapper=True, cache=False)


def jit_apart(function: F) -> F:
    """As `jit_part`, for a piece too large to copy into its callers."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, cache=False)
