"""Signals that end a command only once it has put its work in order."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Windows has no SIGHUP.
_STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_STATUS_OF_SIGNALS = 128  # a shell reports this plus the signal's number


class Stopped(BaseException):
    """A signal has asked the process to end."""


class Stops:
    """The signals that have come. They wait, except where they are `allowed` to raise Stopped."""

    def __init__(self) -> None:
        self.received: list[int] = []
        self._is_allowed = False

    def receive(self, number: int, _frame: object) -> None:
        self.received.append(number)
        self._stop_if_asked()

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """For work that can be dropped at any point, such as waiting to read or to write."""
        try:
            self._is_allowed = True
            self._stop_if_asked()
            yield
        finally:
            self._is_allowed = False

    @contextmanager
    def held(self) -> Iterator[None]:
        """For a step, within `allowed`, that must not be left half done."""
        self._is_allowed = False
        yield
        self._is_allowed = True
        self._stop_if_asked()

    def _stop_if_asked(self) -> None:
        if self._is_allowed and self.received:
            self._is_allowed = False  # a second signal must not cut short what the first sets off
            raise Stopped


@contextmanager
def stopping_afterwards() -> Iterator[Stops]:
    """Catch the signals that end a process, and let the first take its usual course after the block.

    One that is ignored, as SIGHUP is under nohup, stays so. An error from the block comes before the signal.
    """
    stops = Stops()
    usual = {}
    if threading.current_thread() is threading.main_thread():  # no other thread may set a handler
        for number in _STOPS:
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                usual[number] = signal.signal(number, stops.receive)
    try:
        yield stops
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    if not stops.received:
        return
    first = stops.received[0]
    if first == signal.SIGINT:
        raise KeyboardInterrupt
    signal.raise_signal(first)
    raise SystemExit(_STATUS_OF_SIGNALS + first)  # a container's first process outlives its own signals
