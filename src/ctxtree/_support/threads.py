"""A thread pool for compiled functions, which release the GIL.

joblib and threadpoolctl are imported on first use, since a short job needs neither.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager
from contextvars import copy_context
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from ctxtree._support import progress
from ctxtree._support.checks import check_integer
from ctxtree._support.wording import as_typed
from ctxtree.errors import InputError

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 4096


def check_n_jobs(n_jobs: int | None) -> int:
    """The setting as a number, without the cost of counting the cores."""
    if n_jobs is None:
        return 1
    checked = check_integer("n_jobs", n_jobs, -_MOST_THREADS, _MOST_THREADS)
    if checked == 0:
        raise InputError(as_typed("n_jobs must not be 0: give a number of threads, or -1 for all cores"))
    return checked


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one thread, -1 all cores, -2 all but one."""
    n_jobs = check_n_jobs(n_jobs)
    if n_jobs > 0:
        return n_jobs
    from joblib import cpu_count  # it heeds the limits of containers and batch jobs

    return max(1, int(cpu_count()) + 1 + n_jobs)


def map_threads(
    function: Callable[[T], R], jobs: Iterable[T], n_jobs: int | None = -1, ahead: int = 3
) -> Iterator[R]:
    """Results in order. Few jobs are queued ahead, which bounds memory and lets Ctrl-C act at once."""
    if check_n_jobs(n_jobs) != 1 and isinstance(jobs, Sized) and len(jobs) <= 1:
        # The cores need no counting. The job may be long, so it still leaves this thread free for Ctrl-C.
        yield from _map_on_pool(function, jobs, 1, ahead)
        return
    n_threads = thread_count(n_jobs)
    if n_threads == 1:
        yield from map(function, jobs)
    else:
        yield from _map_on_pool(function, jobs, n_threads, ahead)


def _map_on_pool(function: Callable[[T], R], jobs: Iterable[T], n_threads: int, ahead: int) -> Iterator[R]:
    from concurrent.futures import Future, ThreadPoolExecutor

    with progress.watched_by(None):
        context = copy_context()  # so that an error on a thread is worded for the same reader
    pool = ThreadPoolExecutor(n_threads)
    pending: deque[Future[R]] = deque()
    try:
        for job in jobs:
            pending.append(pool.submit(context.copy().run, function, job))
            if len(pending) > ahead * n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def blas_threads(n_jobs: int | None) -> AbstractContextManager[object]:
    """A context in which matrix products use so many threads."""
    limited: AbstractContextManager[object] = _thread_pools().limit(
        limits=thread_count(n_jobs), user_api="blas"
    )
    return limited


@cache
def _thread_pools() -> "ThreadpoolController":
    """Finding the libraries takes milliseconds. SciPy has a BLAS of its own, which must be loaded first."""
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
