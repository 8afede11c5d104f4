"""The queue of requests, and the ledger of one tick's budget."""

import time
from asyncio import CancelledError
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from pathplugin.engine.workspace import Workspace
from pathplugin.runtime.memory import FREEING_WORK, free_surplus
from pathplugin.runtime.tasks import LONGEST_SLICE
from pathplugin.scheduling.futures import Future
from pathplugin.search.results import PathResult

T = TypeVar("T")

# The Python around a search takes time too. In nodes:
SLICE_WORK, DELIVERY_WORK, BOOKKEEPING_WORK = 30, 55, 8
# So that a tiny budget still goes to searching, each tick has this much of that for free.
FREE_OVERHEAD = 400
RECENT_RESULTS = 1024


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


class Booker(Protocol):
    """Takes a policy's choices in place of the queue, to be served between ticks."""

    def book(self, request: "Request", budget: int) -> int: ...
    def book_run(self, requests: list["Request"], budget: int) -> "Request": ...


class Account:
    """An agent, as the policies see it."""

    __slots__ = (
        "away", "by_estimate", "credit", "priority", "rank", "requests", "rotation", "served",
    )  # fmt: skip

    def __init__(self, priority: float) -> None:
        self.priority = priority
        self.requests: OrderedDict[int, Request] = OrderedDict()  # by ticket, oldest first
        self.away: dict[int, Request] = {}
        self.rotation: object = None  # marks it as seated or waiting in a `RoundRobin`
        self.credit = 0.0
        self.by_estimate: list[tuple[float, int]] = []  # a heap of estimates and tickets
        self.rank: object = None  # its current entry in `NearestFirst`
        self.served = 0.0  # since it last had no requests, in the units of estimates


class Request:
    __slots__ = (
        "account", "estimate", "future", "is_busy", "is_evicted", "is_waiting", "job", "queue",
        "seated", "setbacks", "spent", "tick", "ticket", "wants_tables",
    )  # fmt: skip

    def __init__(self, queue: "Queue", account: Account, job: Job) -> None:
        self.queue, self.account, self.job = queue, account, job
        self.ticket, self.tick = queue.tickets, queue.ticks
        self.estimate, self.spent, self.seated, self.wants_tables = 0.0, 0, False, job.wants_tables
        self.is_waiting, self.setbacks = True, 0  # for a policy: neither settled nor away
        self.is_busy = self.is_evicted = False  # its memory is in use, and is to go after that
        future: PathFuture[Any] = PathFuture()
        self.future: PathFuture[Any] | None = future  # None once it has settled
        future._request = self


class PathFuture(Future[T]):
    """The result of a request. Cancelling it, or the task that awaits it, frees its search."""

    __slots__ = ("_request",)

    _request: Request | None

    def best_so_far(self) -> PathResult:
        """The way to the closest node yet, on which an agent can set off; once done, the result."""
        if self._request is None:
            return self.result()  # type: ignore[return-value]
        if not hasattr(job := self._request.job, "best_so_far"):
            raise TypeError("only a request for one path has a best path so far")
        return job.best_so_far()  # type: ignore[no-any-return]

    def withdraw(self) -> None:
        if self._request is not None:
            self._request.queue.cancelled += 1
            self._request.queue.remove(self._request)


class Queue:
    """Every request that has not settled, and what is left of the tick under way.

    An exception may tear any of its books, or a policy's, except `requests`, `away` and
    `_delivery`. From those, `mend` writes the others again.
    """

    def __init__(self) -> None:
        self.requests: OrderedDict[int, Request] = OrderedDict()  # by ticket, oldest first
        self.away: dict[int, Request] = {}  # with workers, and hidden from the policy
        self.wanting_tables = 0
        self.tickets = self.ticks = self.completed = self.cancelled = self.failed = 0
        self.waits: deque[int] = deque(maxlen=RECENT_RESULTS)

        self.left = 0  # of the budget
        self.free = 0  # overhead
        self.results_left = 0
        self.deadline: float | None = None
        self.stopped = False  # by the deadline or the cap on results
        self.freeing = 0  # the work that giving back finished searches' memory has yet to take
        self.is_torn = False
        self.booker: Booker | None = None
        self._delivery: tuple[Request, Any, Any, BaseException | None] | None = None

    @property
    def pending(self) -> int:
        return len(self.requests) + len(self.away)

    def add(self, account: Account, job: Job) -> Request:
        self.tickets = ticket = self.tickets + 1
        self.requests[ticket] = account.requests[ticket] = request = Request(self, account, job)
        self.wanting_tables += request.wants_tables
        return request

    def remove(self, request: Request) -> None:
        try:
            account, ticket, future = request.account, request.ticket, request.future
            assert future is not None
            if request.is_waiting:
                listed: dict[int, Request] = self.requests
                del account.requests[ticket]
            else:
                listed = self.away
                del account.away[ticket]
            if account.rank and not account.requests:
                account.by_estimate.clear()
                account.rank, account.served = None, 0.0
            self.wanting_tables -= request.wants_tables
            if not request.is_busy:
                self.freeing += request.job.release() * FREEING_WORK
            future._request = request.future = None
            request.is_waiting = False
            del listed[ticket], request.job  # a policy may hold on to the request
        except BaseException:
            self.is_torn = self.stopped = True
            raise

    def release(self, request: Request) -> None:
        """Take a search's memory. It starts over if it is served again."""
        request.is_evicted = request.is_busy
        if not request.is_busy:
            self.freeing += request.job.release() * FREEING_WORK

    def send_away(self, request: Request) -> None:
        """Hide a request from the policy until `bring_back`."""
        ticket, account = request.ticket, request.account
        self.away[ticket] = account.away[ticket] = request
        request.is_waiting = request.seated = False
        del self.requests[ticket], account.requests[ticket]

    def bring_back(self) -> list[Request]:
        """Return those that are away. The oldest request stays the first."""
        away = [self.away[ticket] for ticket in sorted(self.away, reverse=True)]
        for request in away:
            ticket, request.is_waiting = request.ticket, True
            for listed in (self.requests, request.account.requests):
                listed[ticket] = request
                listed.move_to_end(ticket, last=ticket > next(iter(listed)))
            request.account.away.clear()
        self.away.clear()
        return away

    def free_memory(self, budget: int) -> None:
        before, work = self.freeing, min(self.freeing, max(budget, 0))
        self.freeing, self.left = before - work, self.left - work
        free_surplus(-self.freeing // FREEING_WORK - -before // FREEING_WORK)

    def mend(self) -> None:
        """The policy must then be made anew."""
        self.bring_back()
        self.wanting_tables = 0
        for ticket, request in list(self.requests.items()):
            request.account.requests.pop(ticket, None)
            request.is_busy = request.is_evicted = False
            request.is_waiting = not (request.future is None or request.future.done())
            if not request.is_waiting:
                del self.requests[ticket]
                request.future = None
                self.release(request)
            else:
                request.job.result = None  # an edit may land before it is delivered
                request.account.requests[ticket] = request
                self.wanting_tables += request.wants_tables

    def deliver(self) -> None:
        """Settle the future of a request that has finished, if there is one."""
        if self._delivery is not None:
            request, future, result, failure = self._delivery
            if request.future is not None:
                self.remove(request)
            future._request = None
            future.settle(result) if failure is None else future.fail(failure)
            self._delivery = None

    def cancel(self, owner: "Queue | Account") -> None:
        for request in [*owner.away.values(), *owner.requests.values()]:
            if request.future:  # an earlier one's callback may have cancelled it
                request.future.cancel()

    def requeue(self, add: Callable[[Request], None]) -> None:
        """Hand every request, unstarted, to a new policy."""
        for request in self.requests.values():
            request.account.by_estimate.clear()
            request.account.rank, request.account.served, request.seated = None, 0.0, False
            self.release(request)
        for request in self.requests.values():
            add(request)
        self.stopped = True  # if a callback did this, the old policy must not carry on

    def charge(self, overhead: int) -> None:
        self.free -= overhead
        if self.free < 0:
            self.left += self.free
            self.free = 0

    def mind_the_time(self) -> None:
        if self.deadline and time.perf_counter() > self.deadline:
            self.stopped = True

    def run(self, request: Request, budget: int) -> int:
        """Give a request one slice, and deliver its result if that finishes it.

        Returns what this took from the tick's budget.
        """
        job, before, failure, work = request.job, self.left, None, 1
        request.is_busy = True  # its own heuristic may cancel it
        try:
            work = job.advance(budget if budget < LONGEST_SLICE else LONGEST_SLICE) or 1
        except (Exception, CancelledError) as error:
            failure = error
        request.spent += work
        self.left -= work
        self.conclude(request, job, failure)
        self.charge(SLICE_WORK if request.future else SLICE_WORK + DELIVERY_WORK)
        if self.deadline:
            self.mind_the_time()
        return before - self.left

    def serve(self, request: Request, budget: int) -> int:
        """The same for a policy, whose slices are only booked if there are workers."""
        return self.booker.book(request, budget) if self.booker else self.run(request, budget)

    def conclude(self, request: Request, job: Job, failure: BaseException | None) -> None:
        """After a slice."""
        request.is_busy = False
        if request.future and (failure is not None or job.result is not None):
            self.finish(request, job.result, failure)
        elif request.future is None or request.is_evicted:
            self.freeing += job.release() * FREEING_WORK
            request.is_evicted = False

    def finish(self, request: Request, result: Any, failure: BaseException | None) -> None:
        """Settle the future of a request that has one still."""
        self._delivery = request, request.future, result, failure
        if failure is None:
            self.completed += 1
            self.waits.append(self.ticks - request.tick)
            self.results_left -= 1
            if self.results_left <= 0:
                self.stopped = True
        else:
            self.failed += 1
        self.deliver()
