"""A request, which is also the future that its asker holds."""

from typing import Any, Protocol, TypeVar

from pathplugin.engine.workspace import Workspace
from pathplugin.scheduling.futures import PENDING, Future
from pathplugin.search.results import PathResult

T = TypeVar("T")


class Job(Protocol):
    """A search that can be run a slice at a time, such as a `PathJob`.

    One that `can_travel` may be given a mirror as its `view`, and be advanced by a worker thread.
    It makes its result only in a tick: see `View.await_tick`.
    """

    space: Workspace | None
    result: Any

    @property
    def wants_tables(self) -> bool: ...
    def advance(self, budget: int) -> int: ...
    def estimate_work(self) -> float: ...
    def release(self) -> int: ...


class Keeper(Protocol):
    """What a request needs of its queue."""

    def cancel(self, request: "Request") -> None: ...
    def job_of(self, request: "Request") -> Job: ...


class Account:
    """An agent's requests, by their slots."""

    __slots__ = ("priority", "queue", "requests", "share")

    def __init__(self, queue: Keeper) -> None:
        self.queue, self.priority = queue, 1.0
        self.requests: dict[int, Request] = {}
        self.share = 0  # its number in the policy, while it has any


class PathFuture(Future[T]):
    """The result of a request. Cancelling it, or the task that awaits it, frees its search."""

    __slots__ = (
        "account", "goal", "is_busy", "is_evicted", "is_queued", "job", "setbacks", "slot", "spent",
        "start", "tick",
    )  # fmt: skip

    def __init__(
        self, account: Account, slot: int, tick: int, job: Job | None, start: int, goal: int
    ) -> None:
        # As `Future.__init__`: calling that would add a thirtieth to the time of a request.
        self._state, self._value, self._callbacks = PENDING, None, ()
        self._asyncio_future_blocking = False
        self.account, self.slot, self.tick = account, slot, tick
        self.job, self.start, self.goal = job, start, goal  # see `Queue.add`
        self.is_queued = True
        self.spent = self.setbacks = 0
        self.is_busy = self.is_evicted = False  # its memory is in use, and is to go after that

    def best_so_far(self) -> PathResult:
        """The way to the closest node yet, on which an agent can set off; once done, the result."""
        if not self.is_queued:
            return self.result()  # type: ignore[return-value]
        if not hasattr(job := self.account.queue.job_of(self), "best_so_far"):
            raise TypeError("only a request for one path has a best path so far")
        return job.best_so_far()  # type: ignore[no-any-return]

    def withdraw(self) -> None:
        if self.is_queued:
            self.account.queue.cancel(self)


Request = PathFuture[Any]
