"""How long jobs tell whoever is watching. The library itself prints nothing."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[float], None]
Watcher: TypeAlias = Callable[[str, float | None], AbstractContextManager[Advance]]

# Choices made on the user's behalf are logged here at INFO; the command line shows them as notes.
log = logging.getLogger("ctxtree")

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_least_level: ContextVar[int] = ContextVar("least_level", default=logging.NOTSET)
log.addFilter(lambda record: record.levelno >= _least_level.get())


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Announce a job. The value of the context takes each amount of work done."""
    watcher = _watcher.get()
    return watcher(description, total) if watcher else nullcontext(lambda _amount: None)


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    """Send the tasks of this thread to `watcher`."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def quietly(least_level: int = logging.WARNING) -> Iterator[None]:
    """No notes or progress from this thread's work, which would be taken for those of the real job."""
    token = _least_level.set(max(least_level, _least_level.get()))
    try:
        with watched_by(None):
            yield
    finally:
        _least_level.reset(token)
