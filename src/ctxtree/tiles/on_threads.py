"""Tiles on this process's threads. Some prepared blocks are kept while the others stream past it."""

import operator
import threading
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ctxtree._support.arrays import Flags, Floats
from ctxtree._support.limits import free_memory
from ctxtree._support.threads import map_threads, thread_count
from ctxtree.tiles.blocks import Blocks, Measure, bytes_in

R = TypeVar("R")
Finish: TypeAlias = Callable[[slice, slice, Floats], R]

KEPT_BYTES = 2**30


class _Block:
    """Prepared by the first thread that needs it."""

    def __init__(self, measure: Measure, side: Blocks, number: int) -> None:
        self.number, self.span = number, side.span(number)
        self._measure, self._side = measure, side
        self._lock = threading.Lock()
        self._prepared: Any = None

    def prepared(self) -> Any:
        with self._lock:
            if self._prepared is None:
                self._prepared = self._measure.prepare(self._side.part(self.number, self.number + 1).items)
            return self._prepared


class _KeptBlocks:
    """The blocks that fit a budget. Sizes differ a hundredfold between measures, so they are measured."""

    def __init__(self, budget: int) -> None:
        self.blocks: dict[int, _Block] = {}
        self._budget, self._decided = budget, threading.Semaphore(0)
        self._sizes: list[int] = []

    def preparations(self, blocks: Iterator[_Block]) -> Iterator[Callable[[], None]]:
        """Jobs that prepare them. The choice is settled once the last has begun, so tiles need not wait."""
        n_offered = 0
        for block in takewhile(lambda _: sum(self._sizes) <= self._budget, blocks):
            n_offered += 1
            yield partial(self._offer, block)
        for _ in range(n_offered):
            self._decided.acquire()

    def _offer(self, block: _Block) -> None:
        if fits := sum(self._sizes) <= self._budget:
            self.blocks[block.number] = block
        self._decided.release()
        if fits:
            self._sizes.append(bytes_in(block.prepared()))


def tiles_on_threads(
    measure: Measure,
    rows: Blocks,
    columns: Blocks | None,
    finish: Finish[R],
    wanted: Flags,
    n_jobs: int | None,
    sharers: int = 1,
) -> Iterator[tuple[int, R]]:
    """The size of each wanted tile, and what `finish` makes of it. `sharers` such calls run at once."""
    symmetric, columns = columns is None, rows if columns is None else columns
    holds_rows = rows.items.size <= columns.items.size
    held, passing, wanted = (rows, columns, wanted) if holds_rows else (columns, rows, wanted.T)
    n_threads = thread_count(n_jobs)
    budget = min(KEPT_BYTES, free_memory() // 4) // sharers

    def pairs(kept: dict[int, _Block]) -> Iterator[tuple[_Block, _Block]]:
        numbers = np.flatnonzero(wanted[list(kept)].any(axis=0)).tolist()
        # Neighbouring jobs need different blocks, so that each thread prepares one and none waits.
        for at in range(0, len(numbers), n_threads):
            wave = [
                kept[number] if symmetric and number in kept else _Block(measure, passing, number)
                for number in numbers[at : at + n_threads]
            ]
            for one in kept.values():
                for other in wave:
                    if wanted[one.number, other.number]:
                        yield (one, other) if holds_rows else (other, one)

    def compute(pair: tuple[_Block, _Block]) -> tuple[int, R]:
        row, column = pair
        tile = measure.compare(row.prepared(), column.prepared())
        if row is column:
            tile = np.triu(tile) + np.triu(tile, 1).T
        return tile.size, finish(row.span, column.span, tile)

    def jobs(kept: _KeptBlocks) -> Iterator[Callable[[], tuple[int, R] | None]]:
        yield from kept.preparations(_Block(measure, held, number) for number in waiting)
        for pair in pairs(kept.blocks):
            yield partial(compute, pair)

    waiting = np.flatnonzero(wanted.any(axis=1)).tolist()
    while waiting:
        kept = _KeptBlocks(budget)
        yield from filter(None, map_threads(operator.call, jobs(kept), n_jobs))
        waiting = [number for number in waiting if number not in kept.blocks]
        kept.blocks.clear()
