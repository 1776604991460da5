"""A database that is read a batch at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

from ctxtree._support.types import FilePath
from ctxtree.data.alphabet import Encoded
from ctxtree.data.dataset import Dataset, joined_batches
from ctxtree.data.sequences import Items, gather
from ctxtree.io.writing.atomic import is_stream

Batch: TypeAlias = Dataset | Items | Encoded


class Database:
    """Batches of items. The first is read at once, to settle the alphabet."""

    def __init__(self, read: Callable[[], Iterable[Batch]], paths: Iterable[FilePath]) -> None:
        self._rereadable = not any(os.fspath(path) == "-" or is_stream(Path(path)) for path in paths)
        self._read = read
        self._rest = iter(read())
        self.first = next(self._rest)

    def batches(self, *, needed_again: bool = False) -> Iterator[Batch]:
        batches = chain([self.first], self._rest)
        if not needed_again:
            return batches
        if self._rereadable:
            self._rest = islice(self._read(), 1, None)
            return batches
        held = list(batches)
        self._rest = iter(held[1:])
        return iter(held)

    def parts(self, n_symbols: int) -> Iterator[Batch]:
        """The batches, joined until they have so many symbols."""
        held: list[Dataset] = []
        size = 0
        for batch in self.batches():
            if not isinstance(batch, Dataset):  # only files come in several batches
                yield batch
                continue
            held.append(batch)
            size += sum(map(len, gather(batch).sequences))
            if size >= n_symbols:
                yield joined_batches(held)
                held = []
                size = 0
        if held:
            yield joined_batches(held)
