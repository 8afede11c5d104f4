"""An asyncio loop that runs only when asked, and never waits."""

import asyncio
import selectors
import sys
from collections.abc import Callable

# Waking from a `gather` or a `TaskGroup` takes up to four passes, and they nest. A count, unlike
# a deadline, keeps replays exact; it only matters to a coroutine that spins on `sleep(0)`.
_MOST_PASSES = 24


class _ImpatientSelector(selectors.DefaultSelector):
    """Never blocks: when the loop has nothing to do but wait, this stops it."""

    stop: Callable[[], None]
    passes = 0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        events = super().select(0)
        self.passes += 1
        if (timeout != 0 and not events) or self.passes >= _MOST_PASSES:
            self.stop()
        return events


class GuestLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._poller = _ImpatientSelector()
        self._poller.stop = self.stop
        super().__init__(self._poller)

    def is_running(self) -> bool:
        """asyncio's own answer stays True for good if its clean-up is interrupted."""
        return self._poller.passes > 0

    def drain(self) -> None:
        """Run until every task waits. A loop that is running in this thread stands aside."""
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
