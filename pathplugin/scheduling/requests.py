"""The queue of requests, and the ledger of one tick's budget."""

import time
from asyncio import CancelledError
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from pathplugin.chores import LONGEST_SLICE
from pathplugin.scheduling.futures import Future
from pathplugin.search.results import PathResult
from pathplugin.workspace import Workspace

T = TypeVar("T")

# The Python around a search takes time too. In nodes:
SLICE_WORK, DELIVERY_WORK, BOOKKEEPING_WORK = 30, 55, 8
# So that a tiny budget still goes to searching, each tick has this much of that for free.
FREE_OVERHEAD = 400
RECENT_RESULTS = 1024


class Job(Protocol):
    """A `PathJob` or a `FieldJob`."""

    space: Workspace | None
    wants_tables: bool

    @property
    def result(self) -> Any: ...
    def advance(self, budget: int) -> int: ...
    def estimate_work(self) -> float: ...
    def best_so_far(self) -> PathResult: ...
    def release(self) -> None: ...


class Account:
    """An agent, as the policies see it."""

    __slots__ = ("by_estimate", "credit", "priority", "rank", "requests", "rotation", "served")

    def __init__(self, priority: float) -> None:
        self.priority = priority
        self.requests: OrderedDict[int, Request] = OrderedDict()  # by ticket, oldest first
        self.rotation: object = None  # marks it as seated or waiting in a `RoundRobin`
        self.credit = 0.0
        self.by_estimate: list[tuple[float, int]] = []  # a heap of estimates and tickets
        self.rank: object = None  # its current entry in `NearestFirst`
        self.served = 0.0  # since it last had no requests, in the units of estimates


class Request:
    __slots__ = (
        "account", "estimate", "future", "job", "queue", "seated", "spent", "tick", "ticket",
    )  # fmt: skip

    def __init__(self, queue: "Queue", account: Account, job: Job) -> None:
        self.queue, self.account, self.job = queue, account, job
        self.ticket, self.tick = queue.tickets, queue.ticks
        self.estimate, self.spent, self.seated = 0.0, 0, False
        self.future: PathFuture[Any] | None = PathFuture(self)  # None once it has settled


class PathFuture(Future[T]):
    """The result of a request. Cancelling it, or the task that awaits it, frees its search."""

    __slots__ = ("_request",)

    def __init__(self, request: Request) -> None:
        Future.__init__(self)
        self._request: Request | None = request

    def best_so_far(self) -> PathResult:
        """The way to the closest node yet, on which an agent can set off; once done, the result."""
        if self._request is None:
            return self.result()  # type: ignore[return-value]
        return self._request.job.best_so_far()

    def _started(self) -> bool:
        return self._request is not None and self._request.job.space is not None

    def _withdraw(self) -> None:
        assert self._request is not None
        self._request.queue.cancelled += 1
        self._request.queue.remove(self._request)


class Queue:
    """Every request that has not settled, and what is left of the tick under way."""

    def __init__(self) -> None:
        self.requests: OrderedDict[int, Request] = OrderedDict()  # by ticket, oldest first
        self.wanting_tables = 0
        self.tickets = self.ticks = self.completed = self.cancelled = self.failed = 0
        self.waits: deque[int] = deque(maxlen=RECENT_RESULTS)

        self.left = 0  # of the budget
        self.free = 0  # overhead
        self.results_left = 0
        self.deadline: float | None = None
        self.stopped = False  # by the deadline or the cap on results
        self._serving: Request | None = None

    def add(self, account: Account, job: Job) -> Request:
        self.tickets += 1
        request = Request(self, account, job)
        self.requests[self.tickets] = account.requests[self.tickets] = request
        self.wanting_tables += job.wants_tables
        return request

    def remove(self, request: Request) -> None:
        account, future = request.account, request.future
        assert future is not None
        del self.requests[request.ticket], account.requests[request.ticket]
        if not account.requests:
            account.by_estimate.clear()
            account.rank, account.served = None, 0.0
        self.wanting_tables -= request.job.wants_tables
        request.future = future._request = None
        if request is not self._serving:  # its own heuristic has cancelled it
            request.job.release()

    def cancel(self, requests: OrderedDict[int, Request]) -> None:
        for request in list(requests.values()):
            if request.future:  # an earlier one's callback may have cancelled it
                request.future.cancel()

    def requeue(self, add: Callable[[Request], None]) -> None:
        """Hand every request, unstarted, to a new policy."""
        for request in self.requests.values():
            request.account.by_estimate.clear()
            request.account.rank, request.seated = None, False
            if request is not self._serving:
                request.job.release()
        for request in self.requests.values():
            add(request)
        self.stopped = True  # if a callback did this, the old policy must not carry on

    def charge(self, overhead: int) -> None:
        self.free -= overhead
        if self.free < 0:
            self.left += self.free
            self.free = 0

    def serve(self, request: Request, budget: int) -> int:
        """Give a request one slice, and deliver its result if that finishes it.

        Returns what this took from the tick's budget.
        """
        job, before, failure = request.job, self.left, None
        self._serving = request
        try:
            work = job.advance(budget if budget < LONGEST_SLICE else LONGEST_SLICE) or 1
        except (Exception, CancelledError) as error:
            work, failure = 1, error
        except BaseException:
            job.release()  # halfway through a node: it starts over
            raise
        finally:
            self._serving = None
        request.spent += work
        self.left -= work
        future, result = request.future, job.result
        if future is None:
            job.release()
        elif failure:
            self.failed += 1
            self.remove(request)
            future._fail(failure)
        elif result is not None:
            self.completed += 1
            self.waits.append(self.ticks - request.tick)
            self.results_left -= 1
            self.stopped |= self.results_left <= 0
            self.remove(request)
            future._settle(result)
        self.charge(SLICE_WORK if request.future else SLICE_WORK + DELIVERY_WORK)
        if self.deadline and time.perf_counter() > self.deadline:
            self.stopped = True
        return before - self.left
