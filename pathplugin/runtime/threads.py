"""Threads that Ctrl-C, a fork and the interpreter's exit neither hang nor leave behind.

A thread stays for a moment after its work, as a new one often starts on a core that is taken.
"""

import _thread  # an interrupted `Thread.start` can leave its own locks in any state
import atexit
import contextlib
import os
from collections.abc import Callable, Sequence
from functools import partial
from queue import Empty, SimpleQueue

from pathplugin.runtime.tasks import Steps

_LINGER, _PATIENCE = 0.25, 0.05  # seconds
_orders: "SimpleQueue[Callable[[], bool]]" = SimpleQueue()  # each says if its thread may stay
_idle: set[int] = set()
_running: dict[object, "Shift"] = {}


class Shift:
    """Calls that run at once, each on its own thread."""

    def __init__(self, calls: Sequence[Callable[[], object]]) -> None:
        self._calls = dict(enumerate(calls))
        self._busy = [_thread.allocate_lock() for _ in calls]

    @property
    def is_over(self) -> bool:
        return True not in [busy.locked() for busy in self._busy]

    def start(self, *, waits: bool = True) -> None:
        """It `waits` until every call has begun: a thread could otherwise wait long for the GIL."""
        begun: SimpleQueue[None] = SimpleQueue()
        count = len(self._busy)
        for _ in range(count - len(_idle)):
            _thread.start_new_thread(_serve, ())
        for index in range(count):
            _orders.put(partial(self._work, index, begun))
        while count and waits:
            try:
                begun.get(timeout=_PATIENCE)
                count -= 1
            except Empty:  # an idle thread has left meanwhile, or has been taken
                _thread.start_new_thread(_serve, ())

    def wait(self) -> None:
        """A call that has not begun by now never does."""
        self._calls.clear()
        for busy in self._busy:
            with busy:
                pass

    def _work(self, index: int, begun: "SimpleQueue[None]") -> bool:
        with (busy := self._busy[index]):
            call, _running[busy] = self._calls.pop(index, None), self
            begun.put(None)
            try:
                if call:
                    call()
            finally:
                del _running[busy]
            _idle.add(_thread.get_ident())
        return True


def run_on_threads(count: int, steps: Callable[[], Steps[None]]) -> None:
    """Run a generator function on this thread and `count - 1` others, and wait for them."""
    is_wanted = True

    def work() -> None:
        for _ in steps():
            if not is_wanted:
                return

    if count < 2:
        return work()
    shift = Shift([work] * (count - 1))
    try:
        shift.start(waits=False)  # this thread is about to drop the GIL
        work()
        shift.wait()
    finally:
        is_wanted = False
        shift.wait()
    return None


def dismiss_idle() -> None:
    gone: SimpleQueue[None] = SimpleQueue()
    count = len(_idle)
    for _ in range(count):
        _orders.put(partial(gone.put, None))  # type: ignore[arg-type]
    with contextlib.suppress(Empty):  # one has left by itself
        for _ in range(count):
            gone.get(timeout=_LINGER)


def _serve() -> None:
    with contextlib.suppress(Empty):
        while _take_order()():
            pass


def _take_order() -> Callable[[], bool]:
    try:
        _idle.add(_thread.get_ident())
        return _orders.get(timeout=_LINGER)
    finally:
        _idle.discard(_thread.get_ident())


def _stop_all() -> None:
    for shift in list(_running.values()):
        shift.wait()
    dismiss_idle()


atexit.register(_stop_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_stop_all, after_in_child=_idle.clear)
