"""Tiles on a Dask cluster. A task is a rectangle of tiles, which its worker computes as a thread would."""

import math
import operator
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ctxtree import __version__
from ctxtree._support.arrays import Flags
from ctxtree._support.extras import from_extra
from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.errors import InputError, InputTypeError
from ctxtree.tiles.blocks import Blocks, Measure
from ctxtree.tiles.on_threads import Finish, tiles_on_threads

if TYPE_CHECKING:
    from distributed import Client, Future

R = TypeVar("R")
T = TypeVar("T")

_TASKS_A_THREAD = 8
# A task prepares its own blocks, so wide ones waste less; narrow ones lose less with their worker.
_WIDEST_BLOCKS = 8
_WIDEST_ITEMS = 4096
_CONNECT_SECONDS = 10


@contextmanager
def connected(address: str | None) -> Iterator["Client | None"]:
    """A client of the scheduler at this address, or None without one."""
    if address is None:
        yield None
        return
    distributed = from_extra("scale", "distributed", option("client"))
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address!r} ({error}); give the address that `dask scheduler` "
            "prints, such as tcp://127.0.0.1:8786"
        ) from None
    with client:
        yield client


def tiles_on_dask(
    measure: Measure, rows: Blocks, columns: Blocks | None, finish: Finish[R], wanted: Flags, client: "Client"
) -> Iterator[tuple[int, R]]:
    """As `tiles_on_threads`, on the workers of a `distributed.Client`."""
    width = _task_width(rows, wanted, worker_threads(client))

    def bands(side: Blocks) -> dict[int, "Future"]:
        return {start: _sent(side.part(start, start + width), client) for start in range(0, len(side), width)}

    common = _sent((measure, finish), client)
    row_bands = bands(rows)
    column_bands = row_bands if columns is None else bands(columns)
    running: set[Future] = set()
    with _released([common], row_bands.values(), column_bands.values(), running):
        for i, row in row_bands.items():
            for j, column in column_bands.items():
                part = wanted[i : i + width, j : j + width]
                if part.any():
                    other = None if row is column else column
                    running.add(client.submit(_rectangle, common, row, other, part, pure=False))
        for task in import_module("distributed").as_completed(running, loop=client.loop):
            yield from task.result()
            running.remove(task)
            task.release()


def map_on_dask(job: Callable[[T], R], shares: Iterable[T], client: "Client") -> list[R]:
    """The results in order. The job, with all that it holds, is sent once."""
    sent = [_sent(value, client) for value in (job, *shares)]
    tasks = [client.submit(operator.call, sent[0], share, pure=False) for share in sent[1:]]
    with _released(sent, tasks):
        return [task.result() for task in tasks]


def _sent(value: object, client: "Client") -> "Future":
    """Unlike scattered data, a task's input stays with the scheduler, and so outlives any worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(pickle.loads, pickle.dumps(value), pure=False)


@contextmanager
def _released(*tasks: Iterable["Future"]) -> Iterator[None]:
    """However the work ends. A failure of the cluster is put in plain words."""
    from concurrent.futures import CancelledError

    try:
        yield
    except import_module("distributed").KilledWorker as error:
        raise OSError(f"one task killed several Dask workers, which may lack memory: {error}") from None
    except CancelledError as error:
        raise OSError(f"the Dask scheduler was lost, or the work was cancelled: {error}") from None
    finally:
        for task in chain(*tasks):
            task.release()


def _rectangle(
    common: tuple[Measure, Finish[R]], rows: Blocks, columns: Blocks | None, wanted: Flags
) -> list[tuple[int, R]]:
    measure, finish = common
    sharers = import_module("distributed").get_worker().state.nthreads
    return list(tiles_on_threads(measure, rows, columns, finish, wanted, 1, sharers))


def _task_width(rows: Blocks, wanted: Flags, n_threads: int) -> int:
    """The number of blocks along each side of a task."""
    tiles_a_task = wanted.sum() / (_TASKS_A_THREAD * max(n_threads, 2))
    widest = max(_WIDEST_BLOCKS, _WIDEST_ITEMS // int(np.diff(rows.cuts).max(initial=1)))
    return int(np.clip(math.sqrt(tiles_a_task), 1, widest))


def worker_threads(client: "Client") -> int:
    """The cluster's threads. Every worker must compute as this process would."""
    if not isinstance(client, from_extra("scale", "distributed", option("client")).Client):
        raise InputTypeError(f"client must be a dask.distributed.Client, not {client!r:.60}")
    for address, found in client.get_versions(packages=["ctxtree"])["workers"].items():
        version = found["packages"].get("ctxtree")
        if version != __version__:
            has = f"ctxtree {version}" if version else "no ctxtree"
            raise InputError(f"the Dask worker {address} has {has}; install ctxtree {__version__} there")
    n_threads = int(sum(client.nthreads().values()))
    if not n_threads:
        log.warning("The Dask scheduler has no workers yet; waiting for `dask worker` to start one")
    return n_threads
