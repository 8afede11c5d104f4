"""A future that asyncio accepts as one of its own, but that needs no event loop.

It follows asyncio's protocol for foreign futures. A callback that is added inside a running loop
is scheduled on that loop, as asyncio's are; any other is called as soon as the future settles.
"""

import asyncio
import logging
from asyncio import _get_running_loop
from collections.abc import Callable, Generator
from contextvars import Context, copy_context
from typing import Any, Generic, Self, TypeVar

from pathplugin.scheduling.guest_loop import GuestLoop

T = TypeVar("T")

log = logging.getLogger("pathplugin")

PENDING, _CANCELLED, _FINISHED, _FAILED = "pending", "cancelled", "finished", "failed"
_Callback = tuple[Callable[[Any], object], asyncio.AbstractEventLoop | None, Any]


class Future(Generic[T]):
    """Await it, or poll it with `done()` and `result()`."""

    __slots__ = (
        "__weakref__", "_asyncio_future_blocking", "_callbacks", "_cancel_message", "_state",
        "_value",
    )  # fmt: skip

    def __init__(self) -> None:
        self._state = PENDING
        self._value: Any = None
        self._callbacks: tuple[_Callback, ...] = ()
        self._asyncio_future_blocking = False

    def done(self) -> bool:
        return self._state is not PENDING

    def cancelled(self) -> bool:
        return self._state is _CANCELLED

    def result(self) -> T:
        """Raises what the request raised, `CancelledError`, or `InvalidStateError` if not done."""
        if self._state is not _FINISHED:
            raise self.exception()  # type: ignore[misc]
        return self._value  # type: ignore[no-any-return]

    def exception(self) -> BaseException | None:
        if self._state is PENDING:
            raise asyncio.InvalidStateError("the result is not ready: await it, or wait for done()")
        if self._state is _CANCELLED:
            raise self._make_cancelled_error()
        return self._value if self._state is _FAILED else None

    def cancel(self, msg: Any = None) -> bool:
        """Stop the work behind this future. Returns False if it was done already."""
        if self._state is not PENDING:
            return False
        self._cancel_message = msg
        try:
            self.withdraw()
            self.settle(None, _CANCELLED)
        except BaseException:  # it may be withdrawn already, and then nothing else would settle it
            self.settle(None, _CANCELLED)
            raise
        return True

    def add_done_callback(
        self, callback: Callable[[Self], object], *, context: Context | None = None
    ) -> None:
        """Have `callback(future)` called once this is done. What it raises is logged.

        It runs in `context`, or else in a copy of the context variables as they are now.
        """
        if not callable(callback):
            raise TypeError(f"the callback must be callable, not {callback!r}")
        if context is None:
            context = copy_context()
        self._callbacks += ((callback, _get_running_loop(), context),)
        if self._state is not PENDING:
            self.settle(self._value, self._state)

    def remove_done_callback(self, callback: Callable[[Self], object]) -> int:
        before = len(self._callbacks)
        self._callbacks = tuple(entry for entry in self._callbacks if entry[0] != callback)
        return before - len(self._callbacks)

    get_loop = staticmethod(asyncio.get_event_loop)  # it belongs to whichever loop asks

    # From Python 3.14, `asyncio.shield` expects these two of every future.
    _source_traceback = None

    @property
    def _loop(self) -> asyncio.AbstractEventLoop:
        return self.get_loop()

    def __await__(self) -> Generator[Any, None, T]:
        if self._state is PENDING:
            self._asyncio_future_blocking = True
            yield self
        return self._value if self._state is _FINISHED else self.result()

    def __repr__(self) -> str:
        value = f" {self._value!r}" if self._state in (_FINISHED, _FAILED) else ""
        return f"<{type(self).__name__} {self._state}{value}>"

    def call_when_done(self, callback: Callable[[Self], object]) -> None:
        """Add a callback that no event loop delays."""
        self._callbacks += ((callback, None, None),)

    def withdraw(self) -> None:
        """Called when the future is cancelled."""

    def _make_cancelled_error(self) -> asyncio.CancelledError:
        message = self._cancel_message
        return asyncio.CancelledError() if message is None else asyncio.CancelledError(message)

    def fail(self, error: BaseException) -> None:
        if self._state is PENDING and not any(loop for _, loop, _ in self._callbacks):
            log.error("a request that nothing awaits has failed", exc_info=error)
        self.settle(error, _FAILED)

    def settle(self, value: Any, state: str = _FINISHED) -> None:
        """Take an outcome, unless there is one already, and call the callbacks that have not run.

        An interruption is raised once they all have. The one that it cut short is tried again.
        """
        if self._state is PENDING:
            self._value, self._state = value, state
        waiting, self._callbacks = iter(self._callbacks), ()
        try:
            for callback, loop, context in waiting:
                ticket = [callback]  # shared by the two tries
                try:
                    if not (type(loop) is GuestLoop and loop.wake(callback, self, context)):
                        self._deliver(callback, loop, context, ticket)
                except (KeyboardInterrupt, MemoryError):
                    self._deliver(callback, loop, context, ticket)
                    raise
        except BaseException:
            self._callbacks += tuple(waiting)
            self.settle(value)
            raise

    def _deliver(
        self,
        callback: Callable[[Self], object],
        loop: asyncio.AbstractEventLoop | None,
        context: Context | None,
        ticket: list[Callable[[Self], object]],
    ) -> None:
        if loop is None or loop.is_closed():
            try:
                callback(self) if context is None else context.run(callback, self)
            except (Exception, asyncio.CancelledError) as error:
                if isinstance(error, MemoryError) and ticket:
                    ticket.clear()  # a second one is the callback's own fault
                    raise
                log.exception("the callback %r raised", callback)
        elif not loop.is_running() or _get_running_loop() is loop:
            loop.call_soon(callback, self, context=context)
        else:
            # This can be interrupted after it has queued the call, and no task may wake twice.
            loop.call_soon_threadsafe(lambda: ticket and ticket.pop()(self), context=context)
