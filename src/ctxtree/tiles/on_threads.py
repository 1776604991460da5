"""Tiles on this process's threads. Some prepared blocks are kept while the others stream past them."""

import operator
import threading
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile
from typing import TypeAlias, TypeVar

import numpy as np

from ctxtree._support.arrays import Flags, Floats
from ctxtree._support.limits import free_memory
from ctxtree._support.threads import check_n_jobs, map_threads, thread_count
from ctxtree.tiles.blocks import Blocks, Measure, bytes_in

R = TypeVar("R")
Finish: TypeAlias = Callable[[slice, slice, Floats], R]

# The blocks that are kept take at most so many bytes, and at most one part in so many of the free memory.
KEPT_BYTES = 2**30
_PARTS_OF_MEMORY = 4
_SMALL_JOB = 2**12  # the size of both sides together, up to which cores and memory are not worth counting


class _Block:
    """Prepared by the first thread that needs it."""

    def __init__(self, measure: Measure, side: Blocks, number: int) -> None:
        self.number = number
        self.span = side.span(number)
        self._measure = measure
        self._side = side
        self._lock = threading.Lock()
        self._prepared: object = None

    def prepared(self) -> object:
        with self._lock:
            if self._prepared is None:
                self._prepared = self._measure.prepare(self._side.part(self.number, self.number + 1).items)
            return self._prepared


class _KeptBlocks:
    """The blocks that fit a budget. Sizes differ a hundredfold between measures, so they are measured."""

    def __init__(self, budget: int) -> None:
        self.blocks: dict[int, _Block] = {}
        self._budget = budget
        self._decided = threading.Semaphore(0)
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
        fits = sum(self._sizes) <= self._budget
        if fits:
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
    symmetric = columns is None
    if columns is None:
        columns = rows
    holds_rows = rows.items.size <= columns.items.size
    held = rows if holds_rows else columns
    passing = columns if holds_rows else rows
    if not holds_rows:
        wanted = wanted.T
    if check_n_jobs(n_jobs) < 0 and rows.items.size + columns.items.size <= _SMALL_JOB:
        n_threads = 1
        budget = KEPT_BYTES
    else:
        n_threads = thread_count(n_jobs)
        budget = min(KEPT_BYTES, free_memory() // _PARTS_OF_MEMORY) // sharers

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
        yield from filter(None, map_threads(operator.call, jobs(kept), n_threads))
        waiting = [number for number in waiting if number not in kept.blocks]
        kept.blocks.clear()
