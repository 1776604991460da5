"""The rows of a Parquet file."""

import io
from collections.abc import Iterator, Sequence

from ctxtree._support.extras import from_extra
from ctxtree.io.readers.foreign import refusing
from ctxtree.io.source import Source

_ROWS_AT_ONCE = 256  # turned into Python's objects before the budget sees them


def parquet_rows(source: Source) -> Iterator[Sequence[object]]:
    """The names of the columns come first."""
    parquet = from_extra("formats", "pyarrow.parquet", f"reading {source}")
    content = source.content()
    with refusing(source, "Parquet"):
        file = parquet.ParquetFile(io.BytesIO(content))
        sizes = (file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
        source.budget.spend(max(sizes, default=0), str(source), len(content))
        yield file.schema_arrow.names
        for batch in file.iter_batches(_ROWS_AT_ONCE):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
