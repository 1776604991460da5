"""Numba's cache on disk, made to notice every change of our compiled code, and never to stop a job."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache


class CompiledCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a file that is cut short fails in any of pickle's ways
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(Exception):  # it is only compiled again next time
            super().save_overload(signature, data)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Numba looks at a function's own file alone, and an upgrade leaves the old cache in place."""
        return *super()._index_key(signature, codegen), _digest_of_compiled_source()


@cache
def _digest_of_compiled_source() -> str:
    sources = map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))
    # Compiled code also freezes the constants of these two modules.
    marks = b"jit import", b"numba", b"\nBREAK = ", b"\nMAX_DEPTH = "
    return hashlib.sha256(
        b"".join(source for source in sources if any(mark in source for mark in marks))
    ).hexdigest()
