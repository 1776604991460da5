"""Numba's cache on disk, made to notice every change of our compiled code, and never to stop a job."""

import hashlib
import zlib
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from pathlib import Path

from numba.core.base import BaseContext
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import Codegen
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

# A file with one of these in its text can change compiled code. The first two find the files that define such
# code, and the others those whose constants it freezes. tests/_support/test_start_up.py checks the list.
_MARKS = (
    b"jit import",
    b"numba",
    b"\nBREAK = ",
    b"\nLAST_BASE = ",
    b"\nMAX_DEPTH = ",
    b"\nMOST_RANK",
    b"\nUNKNOWN = ",
)


class _CacheFiles(IndexDataCacheFile):  # type: ignore[misc]
    def save(self, key: Hashable, data: object) -> None:
        """Numba writes the index first and reuses names, so a failure can leave a new key on old code."""
        identity = repr((key, self._source_stamp, self._version))
        name = self._data_name(zlib.crc32(identity.encode()))
        self._save_data(name, data)
        self._save_index(self._load_index() | {key: name})


class CompiledCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CacheFiles(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Hashable, context: BaseContext) -> CompileResult | None:
        """Numba's own would first import all that it needs to compile, which takes a third of a second."""
        try:
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # a file that is cut short fails in any of pickle's ways
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Hashable, data: CompileResult) -> None:
        with suppress(Exception):  # it is only compiled again next time
            super().save_overload(signature, data)

    def _index_key(self, signature: Hashable, codegen: Codegen) -> tuple[Hashable, ...]:
        """Numba looks at a function's own file alone, and an upgrade leaves the old cache in place."""
        return *super()._index_key(signature, codegen), _digest_of_compiled_source()


def affects_compiled_code(source: bytes) -> bool:
    return any(mark in source for mark in _MARKS)


@cache
def _digest_of_compiled_source() -> str:
    sources = map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))
    compiled = [source for source in sources if affects_compiled_code(source)]
    return hashlib.sha256(b"".join(compiled)).hexdigest()
