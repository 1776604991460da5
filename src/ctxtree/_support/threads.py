"""A thread pool for compiled functions, which release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from ctxtree._support import progress
from ctxtree._support.checks import check_integer
from ctxtree._support.wording import as_typed
from ctxtree.errors import InputError

T = TypeVar("T")
R = TypeVar("R")


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one thread, -1 all cores, -2 all but one."""
    if n_jobs is None:
        return 1
    if check_integer("n_jobs", n_jobs, -4096, 4096) == 0:
        raise InputError(as_typed("n_jobs must not be 0: give a number of threads, or -1 for all cores"))
    return n_jobs if n_jobs > 0 else max(1, int(cpu_count()) + 1 + n_jobs)


def map_threads(
    function: Callable[[T], R], jobs: Iterable[T], n_jobs: int | None = -1, ahead: int = 3
) -> Iterator[R]:
    """Results in order. Few jobs are queued ahead, which bounds memory and lets Ctrl-C act at once."""
    n_threads = thread_count(n_jobs)
    if n_threads == 1:
        yield from map(function, jobs)
        return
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


def blas_threads(n_jobs: int | None) -> Any:
    """A context in which matrix products use so many threads."""
    return _thread_pools().limit(limits=thread_count(n_jobs), user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the libraries takes milliseconds. SciPy has a BLAS of its own, which must be loaded first."""
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()
