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

    has_files = False  # besides the pipe by which other threads and signals wake the loop

    def register(self, fileobj: Any, events: int, data: Any = None) -> selectors.SelectorKey:
        self.has_files = len(self.get_map()) > 0
        return super().register(fileobj, events, data)

    def unregister(self, fileobj: Any) -> selectors.SelectorKey:
        key = super().unregister(fileobj)
        self.has_files = len(self.get_map()) > 1
        return key

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        events = super().select(0) if self.passes == 0 or self.has_files else []
        self.passes += 1
        if (timeout != 0 and not events) or self.passes >= _MOST_PASSES:
            self.stop()
        return events


class GuestLoop(asyncio.SelectorEventLoop):
    _closed: bool  # these are asyncio's
    _asyncgen_firstiter_hook: Callable[[Any], None]
    _asyncgen_finalizer_hook: Callable[[Any], None]
    _ready: Sized
    _scheduled: Sized

    def __init__(self) -> None:
        self._poller = _ImpatientSelector()
        self._poller.stop = self.stop
        self._woken: deque[tuple[Context, Callable[[Any], object], Any]] = deque()
        super().__init__(self._poller)

    def wake(self, callback: Callable[[Any], object], future: Any, context: Context) -> bool:
        """As `call_soon`, but with no handle. Returns False unless it can be the next to run."""
        if self._poller.passes or self._ready or self._closed:
            return False
        self._woken.append((context, callback, future))
        return True

    def is_running(self) -> bool:
        """asyncio's own answer stays True for good if its clean-up is interrupted."""
        return self._poller.passes > 0

    def drain(self) -> None:
        """Run until every task waits. A loop that is running in this thread stands aside."""
        if not (self._woken or self._needs_pass()):
            return
        # Despite their names, these are the functions that asyncio exports for writers of loops.
        host, hooks = asyncio._get_running_loop(), sys.get_asyncgen_hooks()
        task = asyncio.current_task(host) if host else None
        if host and task:
            asyncio._leave_task(host, task)
        try:
            if self._woken:
                self._call_woken()
            if self._needs_pass():
                asyncio._set_running_loop(None)
                self._poller.passes = 0
                self.run_forever()
        finally:
            self._poller.passes = 0
            sys.set_asyncgen_hooks(*hooks)
            asyncio._set_running_loop(host)
            if host and task:
                asyncio._enter_task(host, task)

    def _needs_pass(self) -> bool:
        has_signals = getattr(self, "_signal_handlers", None)
        return bool(self._ready or self._scheduled or has_signals or self._poller.has_files)

    def _call_woken(self) -> None:
        """Most frames need only this, which takes a fifth of the time of starting the loop."""
        woken, self._poller.passes = self._woken, 1
        sys.set_asyncgen_hooks(self._asyncgen_firstiter_hook, self._asyncgen_finalizer_hook)
        asyncio._set_running_loop(self)
        while woken:
            context, callback, future = woken.popleft()
            try:
                context.run(callback, future)
            except (Exception, asyncio.CancelledError) as error:
                message = f"the callback {callback!r} raised"
                self.call_exception_handler({"message": message, "exception": error})
