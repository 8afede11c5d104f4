"""Running one job on several threads, so that Ctrl-C leaves none behind."""

import _thread  # an interrupted `Thread.start` can leave its own locks in any state
from collections.abc import Callable

from pathplugin.runtime.tasks import LONGEST_SLICE, Meter, Steps, Task


def run_on_threads(count: int, steps: Callable[[Meter], Steps[None]]) -> None:
    """Run a generator function on this thread and `count - 1` others, and wait for them.

    A thread that is so late that this one has finished does not begin.
    """
    is_wanted, may_begin = True, True

    def work(busy: _thread.LockType) -> None:
        with busy:
            task = Task(steps) if may_begin else None
            while task and is_wanted and not task.done:
                task.advance(LONGEST_SLICE)

    def wait() -> None:
        for busy in others:
            with busy:
                pass

    others = [_thread.allocate_lock() for _ in range(count - 1)]
    try:
        for busy in others:
            _thread.start_new_thread(work, (busy,))
        work(_thread.allocate_lock())
        may_begin = False
        wait()
    finally:
        is_wanted = may_begin = False
        wait()
