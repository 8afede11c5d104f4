"""An asyncio loop that runs only when asked, and never waits."""

import asyncio
import selectors
import sys
from collections import deque
from collections.abc import Callable, Sized
from contextvars import Context
from typing import Any

# Waking from a `gather` or a `TaskGroup` takes up to four passes, and they nest. A count, unlike
# a deadline, keeps replays exact; it only matters to a coroutine that spins on `sleep(0)`.
_MOST_PASSES = 24


class _ImpatientSelector(selectors.DefaultSelector):
    """Never blocks: when the loop has nothing to do but wait, this stops it."""

    stop: Callable[[], None]
    passes = 0

    @property
    def has_files(self) -> bool:
        """Besides the pipe by which other threads and signals wake the loop."""
        return len(self.get_map()) > 1

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        events = super().select(0) if self.passes == 0 or self.has_files else []
        self.passes += 1
        if (timeout != 0 and not events) or self.passes >= _MOST_PASSES:
            self.stop()
        return events


class GuestLoop(asyncio.SelectorEventLoop):
    _closed: bool  # these three are asyncio's
    _ready: Sized
    _scheduled: Sized

    def __init__(self) -> None:
        self._poller = _ImpatientSelector()
        self._poller.stop = self.stop
        self._woken: deque[tuple[Context, Callable[[Any], object], Any]] = deque()
        super().__init__(self._poller)

    def wake(self, callback: Callable[[Any], object], future: Any, context: Context) -> bool:
        """As `call_soon`, but many share one handle. Returns False unless the loop is at rest."""
        if self._poller.passes or self._closed:
            return False
        if not self._woken:
            self.call_soon(self._call_woken)
        self._woken.append((context, callback, future))
        return True

    def is_running(self) -> bool:
        """asyncio's own answer stays True for good if its clean-up is interrupted."""
        return self._poller.passes > 0

    def drain(self) -> None:
        """Run until every task waits. A loop that is running in this thread stands aside."""
        has_signals = getattr(self, "_signal_handlers", None)
        if not (self._ready or self._scheduled or has_signals or self._poller.has_files):
            return
        # Despite their names, these are the functions that asyncio exports for writers of loops.
        host, hooks = asyncio._get_running_loop(), sys.get_asyncgen_hooks()
        task = asyncio.current_task(host) if host else None
        if host and task:
            asyncio._leave_task(host, task)
        try:
            asyncio._set_running_loop(None)
            self.run_forever()
        finally:
            self._poller.passes = 0
            sys.set_asyncgen_hooks(*hooks)
            asyncio._set_running_loop(host)
            if host and task:
                asyncio._enter_task(host, task)

    def _call_woken(self) -> None:
        woken = self._woken
        try:
            while woken:
                context, callback, future = woken.popleft()
                context.run(callback, future)
        finally:
            if woken:
                self.call_soon(self._call_woken)
