"""asyncio inside someone else's frame loop."""

import asyncio
import logging
import os
import selectors
from collections.abc import Callable, Coroutine
from typing import Any, Self, TypeVar

from pathplugin.scheduling.config import ConfigFile
from pathplugin.scheduling.futures import Future
from pathplugin.scheduling.scheduler import PathScheduler, TickReport

T = TypeVar("T")

log = logging.getLogger("pathplugin")

# Waking from a `gather` or a `TaskGroup` takes up to four passes, and they nest. A count, unlike
# a deadline, keeps replays exact; it only matters to a coroutine that spins on `sleep(0)`.
_MOST_PASSES = 24
_CLOSING_ROUNDS = 50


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


class FrameLoop:
    """Ticks a scheduler and runs coroutines, once a frame, for an engine that owns its loop.

    A coroutine whose path is ready resumes in that same frame.
    """

    def __init__(self, scheduler: PathScheduler) -> None:
        if not isinstance(scheduler, PathScheduler):
            raise TypeError(f"scheduler must be a PathScheduler, not {scheduler!r}")
        self.scheduler = scheduler
        self.config_file: ConfigFile | None = None
        """The file that `watch_config` follows; its `error` is worth showing."""
        self._selector = _ImpatientSelector()
        self._loop = asyncio.SelectorEventLoop(self._selector)
        self._selector.stop = self._loop.stop
        self._tasks: set[asyncio.Task[Any]] = set()
        self._finished: list[asyncio.Task[Any]] = []
        self._frame_waiters: list[Future[None]] = []
        self._stepping = self._closed = False

    @property
    def closed(self) -> bool:
        return self._closed

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start a coroutine, from anywhere. If it raises and nothing awaits it, so does `step`."""
        if not asyncio.iscoroutine(coroutine):
            raise TypeError(f"spawn takes a coroutine, such as patrol(), not {coroutine!r}")
        if self._closed:
            coroutine.close()
            self._check_open()
        task = self._loop.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._collect)
        return task

    def next_frame(self) -> Future[None]:
        """Await this to resume in the next `step`."""
        self._frame_waiters.append(Future())
        return self._frame_waiters[-1]

    def watch_config(self, file: str | os.PathLike[str]) -> ConfigFile:
        """Apply a TOML file now, and whenever it is saved. A broken save is logged and skipped."""
        self.config_file = ConfigFile(file)
        self.scheduler.config = self.config_file.config
        return self.config_file

    def step(self) -> TickReport:
        """Run coroutines until they wait, tick the scheduler, and run those that it woke."""
        return self._step(None)

    def close(self) -> None:
        """Cancel every task and request. The scheduler itself stays open."""
        if not self._closed:
            self._closed = True
            if not self._stepping:
                self._shut_down()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _step(self, after_tick: Callable[[], None] | None) -> TickReport:
        self._check_open()
        if self._stepping:
            raise RuntimeError("step() is running already: a coroutine can await next_frame()")
        self._stepping = True
        try:
            self._reload_config()
            waiters, self._frame_waiters = self._frame_waiters, []
            for waiter in waiters:
                if not waiter.done():
                    waiter._settle(None)
            self._drain()
            report = TickReport(0, 0, 0, 0.0) if self.scheduler.closed else self.scheduler.tick()
            if after_tick:
                after_tick()
            self._drain()
        finally:
            self._stepping = False
            if self._closed:
                self._shut_down()
        self._raise_errors()
        return report

    def _drain(self) -> None:
        self._selector.passes = 0
        self._loop.run_forever()

    def _reload_config(self) -> None:
        if watched := self.config_file:
            error = watched.error
            if config := watched.poll():
                self.scheduler.config = config
            elif watched.error != error:
                log.warning("keeping the last good settings: %s", watched.error)

    def _collect(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        self._finished.append(task)

    def _raise_errors(self) -> None:
        finished, self._finished = self._finished, []
        # asyncio's own flag for an exception that no one has retrieved
        unseen = [task for task in finished if task._log_traceback and not task.cancelled()]
        errors = [error for task in unseen if (error := task.exception())]
        for error in errors[1:]:
            log.error("another spawned task raised too", exc_info=error)
        if errors:
            raise errors[0]

    def _shut_down(self) -> None:
        for _ in range(_CLOSING_ROUNDS):  # a task's clean-up may wait again
            for task in asyncio.all_tasks(self._loop):
                task.cancel()
            self.scheduler.cancel_all()
            self._drain()
            if not asyncio.all_tasks(self._loop):
                break
        self._loop.create_task(self._loop.shutdown_asyncgens()).add_done_callback(self._collect)
        self._drain()
        self._loop.close()
        self._raise_errors()

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError(f"this {type(self).__name__} is closed: make a new one")
