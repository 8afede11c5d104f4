"""The queue of requests, and Python's side of the policy that orders it."""

import time
from asyncio import CancelledError
from collections import deque
from typing import Any

from pathplugin.accelerators.tables import Tables
from pathplugin.runtime.memory import FREEING_WORK, free_surplus
from pathplugin.runtime.tasks import LONGEST_SLICE
from pathplugin.scheduling.policies import policy as kernels
from pathplugin.scheduling.policies.policy import Policy
from pathplugin.scheduling.requests import Account, Job, PathFuture, Request
from pathplugin.scheduling.trips import Intake, add_trip
from pathplugin.search.job import PathJob
from pathplugin.search.query import default_plan
from pathplugin.worlds.overlays import OverlaidView
from pathplugin.worlds.world import World

# The Python around a search takes time too. In nodes:
SLICE_WORK, DELIVERY_WORK = 30, 55
# So that a tiny budget still goes to searching, each tick has this much of that for free.
FREE_OVERHEAD = 400
RECENT_RESULTS = 1024
NOT_PLAIN = -1  # as a request's start, if a kernel cannot search it from its ends alone
_FIRST_ROOM = 64  # requests
_add, _note = kernels.add.by_class, kernels.note.by_class  # type: ignore[attr-defined]
_add_trip = add_trip.by_class  # type: ignore[attr-defined]


class QueueFullError(RuntimeError):
    """`max_pending` requests are waiting already."""


class Queue:
    """Every request that has not settled, and what is left of the tick under way.

    An exception may tear any of its books, or the policy's, except `requests` and `_delivery`. From
    those, `mend` and `renew` write the others again.
    """

    def __init__(self, world: World) -> None:
        self.world, self.view, self.most_pending = world, world.views.plain, 0
        self._intake = Intake(default_plan(self.view))
        self.requests: dict[int, Request] = {}  # by slot, oldest first
        self.policy = self._intake.policy = Policy("fifo", 1, 1)
        self.priorities: set[float] = set()  # the first two that agents have had
        self.without_tables = 0  # how many have no use for them
        self.ticks = self.completed = self.cancelled = self.failed = 0
        self.waits: deque[int] = deque(maxlen=RECENT_RESULTS)

        self.results_left = 0
        self.deadline: float | None = None
        self.stopped = False  # by the deadline or the cap on results
        self.freeing = 0  # the work that giving back finished searches' memory has yet to take
        self.is_torn = False
        self._room = 1  # in the policy
        self._free_slots: list[int] = []
        self._free_shares: list[int] = []
        self._delivery: tuple[Request, Any, BaseException | None] | None = None

    @property
    def left(self) -> int:
        """Of the budget."""
        return self.policy.left

    @left.setter
    def left(self, left: int) -> None:
        self.policy.left = left

    def add(
        self, account: Account, job: Job | None, start: int = NOT_PLAIN, goal: int = NOT_PLAIN
    ) -> Request:
        """With no job it is a trip (see `trips.py`), which gets one only when it needs one."""
        if len(self.requests) >= self.most_pending:
            raise QueueFullError(
                f"the queue is full, with {len(self.requests)} requests: call tick(), cancel the "
                "requests that you no longer need, or raise max_pending"
            )
        try:
            if not (self._free_slots and self._free_shares):
                self._make_room()
            slot = self._free_slots.pop()
            if not account.requests:
                account.share = self._free_shares.pop()
            request: Request = PathFuture(account, slot, self.ticks, job, start, goal)
            self.requests[slot] = account.requests[slot] = request
            if job:
                self.without_tables += not job.wants_tables
                self._enter(request)
            else:
                world, tables = self.view.topology, self.view.tables
                records = tables.records if type(tables) is Tables else Tables.NOTHING_READY
                _add_trip[type(world)](
                    world, records, self._intake, slot, account.share, account.priority, start, goal
                )
        except BaseException:
            self.is_torn = self.stopped = True
            raise
        return request

    def job_of(self, request: Request) -> Any:
        if request.job is None:
            request.job = self.job_between(request.start, request.goal)
        return request.job

    def job_between(self, start: int, goal: int) -> PathJob:
        origin = self.world.numbering.origin
        job = PathJob(self.world, origin, origin, None, None, True)
        job.start, job.goal = start, goal
        return job

    def cancel(self, request: Request) -> None:
        self.cancelled += 1
        was_torn, self.is_torn = self.is_torn, True
        kernels.withdraw(self.policy, request.slot)
        self.remove(request)
        self.is_torn = was_torn

    def remove(self, request: Request) -> None:
        """Take out a request that the policy has let go, and free its slot."""
        try:
            account, slot = request.account, request.slot
            if job := request.job:
                self.without_tables -= not job.wants_tables
                self.freeing += 0 if request.is_busy else job.release() * FREEING_WORK
            del account.requests[slot]
            request.is_queued, request.job = False, None
            del self.requests[slot], request.account
            self._free_slots.append(slot)
            if not account.requests:
                self._free_shares.append(account.share)
        except BaseException:
            self.is_torn = self.stopped = True
            raise

    def release(self, request: Request) -> None:
        """Take a search's memory. It starts over if it is served again."""
        request.is_evicted = request.is_busy
        if request.job and not request.is_busy:
            self.freeing += request.job.release() * FREEING_WORK

    def evict(self) -> None:
        """`release` the search that the policy has just evicted, if there is one."""
        if slot := self.policy.evicted:
            self.policy.evicted = 0
            self.release(self.requests[slot])

    def put_back(self, request: Request) -> None:
        """Hand the policy one that it has let go, if that has not settled after all."""
        if request.is_queued:
            has_memory = bool(request.job and request.job.space)
            if not kernels.put_back(self.policy, request.slot, request.spent, has_memory):
                self.release(request)

    def set_priority(self, account: Account, priority: float) -> None:
        account.priority = priority
        if len(self.priorities) < 2:
            self.priorities.add(priority)
        if account.requests:
            self.policy.books.shares[account.share].priority = priority

    def free_memory(self, budget: int) -> None:
        before, work = self.freeing, min(self.freeing, max(budget, 0))
        self.freeing, self.left = before - work, self.left - work
        free_surplus(-self.freeing // FREEING_WORK - -before // FREEING_WORK)

    def mend(self) -> None:
        """Drop the requests that have settled, and recount the rest. `renew` must follow."""
        self.without_tables = 0
        for slot, request in list(self.requests.items()):
            request.account.requests.pop(slot, None)
            request.is_busy = request.is_evicted = False
            if request.done() or not request.is_queued:
                request.is_queued = False
                del self.requests[slot]
                self.release(request)
            else:
                job = self.job_of(request)
                job.result = None  # an edit may land before it is delivered
                request.account.requests[slot] = request
                self.without_tables += not job.wants_tables

    def renew(self, policy: Policy) -> None:
        """Hand every request, unstarted, to a new policy."""
        room = self._room if self.requests else 1
        policy.make_room(room)
        policy.left, policy.free = self.policy.left, self.policy.free
        self._free_slots, self._free_shares = [], []
        self.policy = self._intake.policy = policy
        self._room = room
        accounts = {request.account: None for request in self.requests.values()}
        for share, account in enumerate(accounts, 1):
            account.share = share
        self._free_slots = [s for s in range(self._room - 1, 0, -1) if s not in self.requests]
        self._free_shares = [*range(self._room - 1, len(accounts), -1)]
        for request in self.requests.values():
            self.release(request)
            self._enter(request)
        self.stopped = True  # if a callback did this, the old round must not carry on

    def deliver(self) -> None:
        """Settle a request that has finished, if there is one."""
        if self._delivery is not None:
            request, result, failure = self._delivery
            if request.is_queued:
                kernels.withdraw(self.policy, request.slot)
                self.remove(request)
            request.settle(result) if failure is None else request.fail(failure)
            self._delivery = None

    def mind_the_time(self) -> None:
        if self.deadline and time.perf_counter() > self.deadline:
            self.stopped = True

    def note(self, request: Request, work: int, overhead: int, is_over: bool) -> None:
        """Book a slice to the tick and to a request, which may be over or going away."""
        request.spent += work
        slot = request.slot if request.is_queued else 0
        _note[Policy](self.policy, slot, request.spent, work, overhead, is_over)
        if self.policy.evicted:
            self.evict()

    def run(self, request: Request, budget: int) -> int:
        """Give a request one slice, and deliver its result if that finishes it.

        Returns what this took from the tick's budget.
        """
        job, before, failure, work = request.job or self.job_of(request), self.policy.left, None, 1
        request.is_busy = True  # its own heuristic may cancel it
        try:
            work = job.advance(budget if budget < LONGEST_SLICE else LONGEST_SLICE) or 1
        except (Exception, CancelledError) as error:
            failure = error
        is_over = failure is not None or job.result is not None
        self.note(request, work, SLICE_WORK + DELIVERY_WORK * is_over, is_over)
        self.conclude(request, job, failure)
        if self.deadline:
            self.mind_the_time()
        return before - self.policy.left

    def conclude(self, request: Request, job: Job, failure: BaseException | None) -> None:
        """After a slice: settle one that has ended and left the policy, or free its search."""
        request.is_busy = False
        if request.is_queued and failure is not None:
            self._delivery = request, None, failure
            self.failed += 1
            self.deliver()
        elif request.is_queued and job.result is not None:
            self.finish(request, job.result)
        elif not request.is_queued or request.is_evicted:
            self.freeing += job.release() * FREEING_WORK
            request.is_evicted = False

    def finish(self, request: Request, result: Any) -> None:
        """Settle a request that is queued still, and that the policy has let go."""
        self._delivery = request, result, None
        self.completed += 1
        self.waits.append(self.ticks - request.tick)
        self.results_left -= 1
        if self.results_left <= 0:
            self.stopped = True
        self.remove(request)
        request.settle(result)
        self._delivery = None

    def _enter(self, request: Request) -> None:
        job, account, plan, key = self.job_of(request), request.account, None, None
        is_plain = type(job) is PathJob and type(job.goal) is int and not job.heuristic
        if is_plain and not isinstance(job.view, OverlaidView):
            plan, key, request.start, request.goal = job.plan, job.view.key, job.start, job.goal
        estimate = job.estimate_work()
        _add[Policy](
            self.policy, request.slot, account.share, account.priority, estimate, request.spent,
            id(plan), id(key), request.start, request.goal,
        )  # fmt: skip

    def _make_room(self) -> None:
        before, room = self._room, max(2 * self._room, _FIRST_ROOM)
        self.policy.make_room(room)
        self._room = room
        for free in self._free_slots, self._free_shares:
            free += range(room - 1, before - 1, -1)
