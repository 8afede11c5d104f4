"""Threads that Ctrl-C, a fork and the interpreter's exit neither hang nor leave behind."""

import _thread  # an interrupted `Thread.start` can leave its own locks in any state
import atexit
import os
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from queue import SimpleQueue

from pathplugin.runtime.tasks import LONGEST_SLICE, Meter, Steps, Task

Call = Callable[[], object]


class Shift:
    """Calls that run at once, each on its own thread."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self.count, self._calls = len(calls), dict(enumerate(calls))
        self._busy = [_thread.allocate_lock() for _ in calls]

    @property
    def is_over(self) -> bool:
        return True not in [busy.locked() for busy in self._busy]

    def wait(self) -> None:
        """A call that has not begun by now never does."""
        self._calls.clear()
        for busy in self._busy:
            with busy:
                pass

    def work(self, index: int, report: Call) -> None:
        with (busy := self._busy[index]):
            call, _running[busy] = self._calls.pop(index, None), self
            report()
            try:
                if call:
                    call()
            finally:
                del _running[busy]


class Threads:
    """They are kept between shifts, as a new one often starts on a core that is taken."""

    def __init__(self) -> None:
        self._inboxes: list[SimpleQueue[Call | None]] = []
        weakref.finalize(self, _dismiss, self._inboxes)
        _pools.add(self)

    def start(self, shift: Shift) -> None:
        """Returns once every call has begun: a thread could otherwise wait long for the GIL."""
        begun: SimpleQueue[None] = SimpleQueue()
        while len(self._inboxes) < shift.count:
            self._add_thread()
        for index in range(shift.count):
            self._inboxes[index].put(partial(shift.work, index, partial(begun.put, None)))
        for _ in range(shift.count):
            begun.get()

    def stop(self) -> None:
        """End the threads, after what they have begun. `start` makes new ones."""
        last: SimpleQueue[None] = SimpleQueue()
        count = len(self._inboxes)
        while self._inboxes:
            self._inboxes[-1].put(partial(last.put, None))
            self._inboxes.pop().put(None)
        for _ in range(count):
            last.get()

    def _add_thread(self) -> None:
        inbox: SimpleQueue[Call | None] = SimpleQueue()
        try:
            _thread.start_new_thread(_serve, (inbox,))
            self._inboxes.append(inbox)
        except BaseException:
            self._inboxes[:] = [other for other in self._inboxes if other is not inbox]
            inbox.put(None)
            raise


def run_on_threads(count: int, steps: Callable[[Meter], Steps[None]]) -> None:
    """Run a generator function on this thread and `count - 1` others, and wait for them."""
    is_wanted = True

    def work() -> None:
        task = Task(steps)
        while is_wanted and not task.done:
            task.advance(LONGEST_SLICE)

    threads, shift = Threads(), Shift([work] * (count - 1))
    try:
        threads.start(shift)
        work()
        shift.wait()
    finally:
        is_wanted = False
        shift.wait()
        threads.stop()


def _serve(inbox: "SimpleQueue[Call | None]") -> None:
    while call := inbox.get():
        call()
        del call  # it keeps its owner alive, whose death ends this thread


def _dismiss(inboxes: "list[SimpleQueue[Call | None]]") -> None:
    for inbox in inboxes:
        inbox.put(None)


def _stop_all() -> None:
    for shift in list(_running.values()):
        shift.wait()
    for threads in list(_pools):
        threads.stop()


_running: dict[object, Shift] = {}  # even if their scheduler has been dropped
_pools: "weakref.WeakSet[Threads]" = weakref.WeakSet()
atexit.register(_stop_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_stop_all)
