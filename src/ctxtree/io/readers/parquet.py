"""The rows of a Parquet file."""

import io
from collections.abc import Collection, Iterator, Sequence
from itertools import repeat
from typing import TYPE_CHECKING

from ctxtree._support.extras import from_extra
from ctxtree.errors import LimitError
from ctxtree.io.readers.foreign import refusing
from ctxtree.io.source import Source
from ctxtree.io.tables.cells import Columns, cell_text

if TYPE_CHECKING:
    from pyarrow import Array  # type: ignore[import-untyped]
    from pyarrow.parquet import ColumnChunkMetaData  # type: ignore[import-untyped]

_ROWS_AT_ONCE = 256  # decoded before the budget sees them
# Parquet stores a value once, however many rows have it. Beyond this size, no real table shrinks so much.
_LARGE_TABLE = 2**26
_MOST_EXPANSION = 1000
_BYTES_PER_VALUE = 32  # counted for each, so that countless empty ones are refused too


def parquet_rows(source: Source) -> Columns:
    file = _File(source)
    return Columns(file.names, file.rows)


class _File:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._parquet = from_extra("formats", "pyarrow.parquet", f"reading {source}")
        self._content = source.content()
        self._most_bytes = max(_LARGE_TABLE, _MOST_EXPANSION * len(self._content))
        with refusing(source, "Parquet"):
            file = self._parquet.ParquetFile(io.BytesIO(self._content))
            self._metadata = file.metadata
            self.names: list[str] = file.schema_arrow.names

    def rows(self, needed: Collection[int]) -> Iterator[Sequence[str]]:
        """Only the `needed` columns are unpacked, and the others are blank."""
        names = list(dict.fromkeys(self.names[at] for at in sorted(needed)))
        with refusing(self._source, "Parquet"):
            leaves = self._leaves(names)
            groups = [self._metadata.row_group(at) for at in range(self._metadata.num_row_groups)]
            chunks = [[group.column(leaf) for leaf in leaves] for group in groups]
            self._check(sum(self._least_size(leaves, of_group) for of_group in chunks))
            file = self._parquet.ParquetFile(
                io.BytesIO(self._content), read_dictionary=self._lists_of_text(leaves, chunks)
            )
            n_bytes = 0
            for group, of_group in enumerate(chunks):
                # Any one value may be as large as all that its group stores.
                stored = sum(chunk.total_uncompressed_size for chunk in of_group)
                n_rows = max(1, min(_ROWS_AT_ONCE, self._most_bytes // max(stored, 1)))
                for batch in file.iter_batches(n_rows, [group], names, use_threads=False):
                    size = sum(map(_decoded_size, batch.columns))
                    n_bytes += size
                    self._check(n_bytes)
                    self._source.budget.spend(size, str(self._source), None)
                    yield from zip(
                        *self._cells(batch.schema.names, batch.columns, batch.num_rows), strict=True
                    )

    def _cells(self, names: list[str], arrays: list["Array"], n_rows: int) -> Iterator[Iterator[str]]:
        by_name: dict[str, list[Array]] = {}  # two columns may have one name
        for name, array in zip(names, arrays, strict=True):
            by_name.setdefault(name, []).append(array)
        for name in self.names:
            if name in by_name:
                yield map(cell_text, by_name[name].pop(0).to_pylist())
            else:
                yield repeat("", n_rows)

    def _leaves(self, names: list[str]) -> list[int]:
        """The stored columns, of which a nested one has several."""
        wanted = set(names)
        leaves = []
        for leaf in range(self._metadata.num_columns):
            parts = self._metadata.schema.column(leaf).path.split(".")
            if any(".".join(parts[:end]) in wanted for end in range(1, len(parts) + 1)):
                leaves.append(leaf)
        return leaves

    def _least_size(self, leaves: list[int], chunks: list["ColumnChunkMetaData"]) -> int:
        size = 0
        for leaf, chunk in zip(leaves, chunks, strict=True):
            fixed_length = max(self._metadata.schema.column(leaf).length, _BYTES_PER_VALUE)
            size += max(chunk.total_uncompressed_size, chunk.num_values * fixed_length)
        return size

    def _lists_of_text(self, leaves: list[int], chunks: list[list["ColumnChunkMetaData"]]) -> list[str]:
        """One list can repeat a value without end, so these stay encoded until they have been measured."""
        paths = []
        for at, leaf in enumerate(leaves):
            column = self._metadata.schema.column(leaf)
            is_encoded = all(of_group[at].has_dictionary_page for of_group in chunks)
            if column.max_repetition_level and column.physical_type == "BYTE_ARRAY" and is_encoded:
                paths.append(column.path)
        return paths

    def _check(self, n_bytes: int) -> None:
        if n_bytes > self._most_bytes:
            raise LimitError(
                f"{self._source} unpacks to more than {_MOST_EXPANSION} times its size, which is past the "
                "limit; if that is meant, save it as CSV"
            )


def _decoded_size(array: "Array") -> int:
    """In bytes, with a value of a dictionary counted each time that it is used."""
    import pyarrow

    if isinstance(array, pyarrow.DictionaryArray):
        from pyarrow import compute

        lengths = compute.binary_length(array.dictionary.cast(pyarrow.large_binary()))
        return int(lengths.take(array.indices).sum().as_py() or 0)
    if isinstance(array, pyarrow.StructArray):
        return sum(map(_decoded_size, array.flatten()))
    if pyarrow.types.is_nested(array.type):
        return _decoded_size(array.values)
    return int(array.nbytes)
