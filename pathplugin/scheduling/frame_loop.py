"""asyncio inside someone else's frame loop."""

import asyncio
import logging
import os
from collections import deque
from collections.abc import Callable, Coroutine, Generator
from typing import Any, Self, TypeVar

from pathplugin.scheduling.config import ConfigFile
from pathplugin.scheduling.ctrl_c import finish_despite_ctrl_c
from pathplugin.scheduling.futures import Future
from pathplugin.scheduling.guest_loop import GuestLoop
from pathplugin.scheduling.scheduler import PathScheduler, TickReport

T = TypeVar("T")

log = logging.getLogger("pathplugin")

_CLOSING_ROUNDS = 50


class _SpawnedTask(asyncio.Task[T]):
    """A task that knows whether anyone has looked at its outcome."""

    _seen = False

    def result(self) -> T:
        self._seen = self.done()
        return super().result()

    def exception(self) -> BaseException | None:
        self._seen = self.done()
        return super().exception()

    def __await__(self) -> Generator[Any, None, T]:
        if not self.done():
            yield from super().__await__()
        return self.result()

    def unseen_error(self) -> BaseException | None:
        error = None if self._seen or self.cancelled() else super().exception()
        # asyncio has let these two out of the loop already.
        return None if isinstance(error, KeyboardInterrupt | SystemExit) else error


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
        self._loop = GuestLoop()
        self._tasks: set[_SpawnedTask[Any]] = set()
        self._finished: list[_SpawnedTask[Any]] = []
        self._frame_waiters: deque[Future[None]] = deque()
        self._busy = self._closed = False

    @property
    def closed(self) -> bool:
        return self._closed

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start a coroutine, from anywhere. If it raises and nothing awaits it, so does `step`."""
        if not asyncio.iscoroutine(coroutine):
            raise TypeError(f"spawn takes a coroutine, such as patrol(), not {coroutine!r}")
        if self._closed:
            coroutine.close()
            self.check_open()
        return self._start(coroutine)

    def next_frame(self) -> Future[None]:
        """Await this to resume in the next `step`."""
        self._frame_waiters.append(Future())
        return self._frame_waiters[-1]

    def watch_config(self, file: str | os.PathLike[str]) -> ConfigFile:
        """Apply a TOML file now, and whenever it is saved. A broken save is logged and skipped."""
        self.config_file = ConfigFile(file)
        self.scheduler.config = self.config_file.config
        return self.config_file

    def step(self, after_tick: Callable[[], object] | None = None) -> TickReport:
        """Run coroutines until they wait, tick the scheduler, and run those that it woke.

        `after_tick` is called before those last coroutines, so they see what it does.
        """
        self.check_open()
        if self._busy:
            raise RuntimeError("step() is running already: a coroutine can await next_frame()")
        return finish_despite_ctrl_c(lambda: self._step(after_tick))

    def close(self) -> None:
        """Cancel every task and request. The scheduler itself stays open."""
        self._closed = True
        if not self._busy and not self._loop.is_closed():
            finish_despite_ctrl_c(self._shut_down)

    def on_closed(self) -> None:
        """For a subclass to free what its coroutines use: called once they have all ended."""

    def check_open(self) -> None:
        """Raise `RuntimeError` if this is closed."""
        if self._closed:
            raise RuntimeError(f"this {type(self).__name__} is closed: make a new one")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _step(self, after_tick: Callable[[], object] | None) -> TickReport:
        try:
            self._busy = True
            self._reload_config()
            for _ in range(len(self._frame_waiters)):
                self._frame_waiters[0].settle(None)
                self._frame_waiters.popleft()  # only now, in case that was interrupted
            self._loop.drain()
            report = TickReport(0, 0, 0, 0.0) if self.scheduler.closed else self.scheduler.tick()
            if after_tick:
                after_tick()
            self._loop.drain()
        finally:
            self._busy = False
            if self._closed:
                self._shut_down()
        self._raise_errors()
        return report

    def _reload_config(self) -> None:
        if watched := self.config_file:
            error = watched.error
            if config := watched.poll():
                self.scheduler.config = config
            elif watched.error != error:
                log.warning("keeping the last good settings: %s", watched.error)

    def _start(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = _SpawnedTask(coroutine, loop=self._loop)
        self._tasks.add(task)
        task.add_done_callback(self._collect)
        return task

    def _collect(self, task: _SpawnedTask[Any]) -> None:
        self._tasks.discard(task)
        self._finished.append(task)

    def _raise_errors(self) -> None:
        errors = [error for task in self._finished if (error := task.unseen_error())]
        for error in errors[1:]:
            log.error("another spawned task raised too", exc_info=error)
        self._finished.clear()
        if errors:
            raise errors[0]

    def _shut_down(self) -> None:
        try:
            self._busy = True
            for _ in range(_CLOSING_ROUNDS):  # a task's clean-up may wait again
                for task in asyncio.all_tasks(self._loop):
                    task.cancel()
                self.scheduler.cancel_all()
                self._loop.drain()
                if not asyncio.all_tasks(self._loop):
                    break
            self._start(self._loop.shutdown_asyncgens())
            self._loop.drain()
            self._loop.close()
        finally:
            self._busy = False
            self.on_closed()
        self._raise_errors()
