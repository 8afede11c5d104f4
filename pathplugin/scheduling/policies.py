"""Who is served next. A tick's work for a policy never grows with the length of the queue.

Settled requests are not sought out in the heaps: they are dropped when they come up.
"""

from collections import deque
from functools import partial
from heapq import heapify, heappop, heappush
from itertools import islice
from typing import Protocol

from pathplugin.scheduling.config import SchedulerConfig
from pathplugin.scheduling.requests import BOOKKEEPING_WORK, DELIVERY_WORK, Account, Queue, Request
from pathplugin.scheduling.runs import Runs

_MOST_UNSORTED = 64
_GUARANTEED_PART = 20  # under `balanced`, one part in this many is spread among all agents
_FORGOTTEN_AT_ONCE, _TRIALS = 500, 4
_USEFUL_SLICE = 400  # nodes; shorter turns would be mostly overhead
# A search may label its whole world, so on worlds of over half a million nodes fewer run at once.
_NODES_IN_MEMORY, _FEWEST_SEARCHES = 32 << 20, 8


class Policy(Protocol):
    def add(self, request: Request) -> None: ...
    def resume(self, request: Request) -> None:
        """Take back a request that has been away with the workers, and has not finished."""

    def run(self, floor: int) -> None:
        """Serve requests until the tick's budget is down to `floor`."""


def make_policy(config: SchedulerConfig, queue: Queue, runs: Runs, world_size: int) -> Policy:
    searches = min(config.max_searches, max(_NODES_IN_MEMORY // world_size, _FEWEST_SEARCHES))
    if config.policy == "fifo" or searches == 1:
        return Fifo(queue, runs)
    if config.policy == "round_robin":
        return RoundRobin(queue, searches, turns=16)
    return Balanced(queue, runs, searches)


class Fifo:
    def __init__(self, queue: Queue, runs: Runs) -> None:
        self._queue, self._runs = queue, runs

    def add(self, request: Request) -> None:
        """The queue keeps them in order."""

    def resume(self, request: Request) -> None:
        if request is not next(iter(self._queue.requests.values())):
            self._queue.release(request)

    def run(self, floor: int) -> None:
        queue = self._queue
        while queue.left > floor and queue.requests and not queue.stopped:
            order = iter(queue.requests.values())
            self._runs.serve(self._runs.gather(next(order), order), queue.left - floor)


class RoundRobin:
    """Deficit round robin among seated agents, each of which works on its oldest request.

    There are as many seats as searches may be in memory. Other agents wait for one, by weighted
    fair queueing: an agent of twice the priority is seated twice as often.
    """

    def __init__(self, queue: Queue, seats: int, turns: int) -> None:
        self._queue, self._capacity = queue, seats
        self._turns = turns  # in a tick, at least, however short that makes them
        self._seats: deque[Account] = deque()
        self._waiting: list[tuple[float, int, float, Account]] = []  # due, ticket, priority
        self._waiting_priority = self._clock = 0.0
        self._tickets = 0

    def add(self, request: Request) -> None:
        if request.account.rotation is not self:
            request.account.rotation = self
            self._wait(request.account)

    def resume(self, request: Request) -> None:
        account = request.account
        if account.rotation is not self:
            account.rotation = self
            self._wait(account, turns=0)
        elif account not in self._seats:
            self._queue.release(request)

    def run(self, floor: int) -> None:
        queue, seats = self._queue, self._seats
        share = queue.left - floor
        self._fill_seats()
        total = sum([account.priority for account in seats])
        # Enough for every seat to have a turn, unless that would make the turns too short.
        round_work = max(share, min(_USEFUL_SLICE, share // self._turns or 1) * len(seats))
        while queue.left > floor and queue.requests and seats and not queue.stopped:
            account = seats[0]
            leaves = not account.requests
            if leaves:
                queue.charge(BOOKKEEPING_WORK)
            else:
                if account.credit < 1:
                    account.credit += round_work * account.priority / max(total, account.priority)
                leaves = self._take_turn(account, floor) and bool(self._waiting)
            if leaves:
                seats.popleft()
                account.credit = 0.0
                if account.requests:
                    self._wait(account)
                else:
                    account.rotation = None
                total += self._fill_seats() - account.priority
            elif account.credit < 1:
                seats.rotate(-1)

    def forget_some(self) -> None:
        """With the queue empty, every agent that waits for a seat has been served elsewhere."""
        for _, _, priority, account in self._waiting[-_FORGOTTEN_AT_ONCE:]:
            account.rotation = None
            self._waiting_priority -= priority
        del self._waiting[-_FORGOTTEN_AT_ONCE:]

    def _take_turn(self, account: Account, floor: int) -> bool:
        """Returns whether the agent's request has settled, or gone away."""
        if account.credit < 1:
            return False
        request = next(iter(account.requests.values()))
        request.seated = True
        budget = min(int(account.credit), self._queue.left - floor)
        account.credit -= self._queue.serve(request, budget)
        return not request.is_waiting

    def _wait(self, account: Account, turns: int = 1) -> None:
        self._tickets += 1
        priority = account.priority
        self._waiting_priority += priority
        heappush(self._waiting, (self._clock + turns / priority, self._tickets, priority, account))

    def _fill_seats(self) -> float:
        """Returns the sum of the priorities that it seated."""
        seated = 0.0
        while self._waiting and len(self._seats) < self._capacity:
            _, _, priority, account = heappop(self._waiting)
            self._clock += 1 / max(self._waiting_priority, priority)
            self._waiting_priority = self._waiting_priority - priority if self._waiting else 0.0
            self._seats.append(account)
            seated += account.priority
        return seated


class NearestFirst:
    """Serves whichever request looks nearest to done.

    Each agent puts its nearest request forward. That counts for less the more the agent has been
    served since it last had none, so a flood of requests holds up mainly its sender. A search that
    runs far past its estimate gives way, and keeps its memory while there is room to park it.
    While that goes on, the estimates cannot be trusted to find a short request, so the newest ones
    get a brief trial.
    """

    def __init__(self, queue: Queue, runs: Runs, parking: int) -> None:
        self._queue, self._runs, self._parking = queue, runs, parking
        self._ranking: list[tuple[float, int, Account]] = []
        self._parked: list[Request] = []
        self._entries = 0
        self._newest: deque[int] = deque(maxlen=_TRIALS)  # tickets
        self._misled = False
        self._expected = 0.0  # the work of the requests that have been taken for the next call
        # Recent work and recent estimates: their ratio turns one into the other.
        self._work = self._estimates = 1.0

    def add(self, request: Request) -> None:
        request.estimate = request.job.estimate_work()
        self._newest.append(request.ticket)
        self._put_forward(request, request.estimate)

    def resume(self, request: Request) -> None:
        self._put_forward(request, self._remaining(request))
        self._misled |= request.spent > 2 * request.estimate
        if request.job.space:
            self.park(request)

    def _put_forward(self, request: Request, estimate: float) -> None:
        account = request.account
        heappush(account.by_estimate, (estimate, request.ticket))
        if account.by_estimate[0][1] == request.ticket:
            self._rank(account)
        if len(account.by_estimate) > 2 * len(account.requests) + 16:
            account.by_estimate[:] = [e for e in account.by_estimate if e[1] in account.requests]
            heapify(account.by_estimate)
        if len(self._ranking) > 2 * len(self._queue.requests) + 16:
            self._ranking[:] = [entry for entry in self._ranking if entry[2].rank is entry]
            heapify(self._ranking)

    def run(self, floor: int) -> None:
        queue = self._queue
        if self._misled:
            self._try_newest((queue.left - floor) // (2 * _TRIALS))
        while queue.left > floor and queue.requests and not queue.stopped:
            taken: list[Request] = []
            order = iter(partial(self._take_next, taken, {}, floor), None)
            self._expected = 0.0
            if (first := next(order, None)) is None:
                return
            crowded = len(self._parked) >= self._parking and first.job.space is None
            chosen = self._make_room(first) if crowded else first
            self._serve(self._runs.gather(first, order) if chosen is first else [chosen], floor)
            for request in taken:
                if request.is_waiting:
                    heappush(
                        request.account.by_estimate, (self._remaining(request), request.ticket)
                    )
            for account in {request.account: None for request in taken}:
                if account.by_estimate:
                    self._rank(account)

    def _take_next(
        self, taken: list[Request], planned: dict[Account, float], floor: int
    ) -> Request | None:
        """The one to follow those `taken`, if they take what they are expected to."""
        queue, ranking = self._queue, self._ranking
        if taken:
            last, ratio = taken[-1], self._work / self._estimates
            work, account = last.estimate * ratio + DELIVERY_WORK, last.account
            self._expected += work
            if account.by_estimate:
                planned[account] = planned.get(account, 0.0) + work / ratio
                self._rank(account, planned[account])
        while ranking and queue.left - self._expected > floor:
            entry = heappop(ranking)
            account = entry[2]
            if account.rank is entry:
                if request := account.requests.get(heappop(account.by_estimate)[1]):
                    taken.append(request)
                    return request
                if account.by_estimate:
                    self._rank(account, planned.get(account, 0.0))
            queue.charge(BOOKKEEPING_WORK)
        return None

    def _try_newest(self, budget: int) -> None:
        queue, self._misled = self._queue, False
        newest = [*self._newest]  # callbacks may add more
        self._newest.clear()
        for request in map(queue.requests.get, reversed(newest)):
            if queue.stopped or budget <= 0:
                return
            if request and request.spent == 0 and request.estimate <= budget:
                queue.serve(request, budget)
                if request.is_waiting and self._has_room():
                    self.park(request)
                elif request.is_waiting:
                    queue.release(request)

    def _serve(self, requests: list[Request], floor: int) -> None:
        queue, before, spent = self._queue, self._queue.left, requests[0].spent  # others are new
        last = self._runs.serve(requests, before - floor)
        served = requests[: requests.index(last) + 1]
        searched = sum([request.spent for request in served]) - spent
        overhead = (before - queue.left - searched) / len(served)
        for request in served:
            if spent == 0:
                self._work, self._estimates = 0.98 * self._work, 0.98 * self._estimates
                self._estimates += request.estimate + 1
            self._work += request.spent - spent
            if not request.is_waiting and request.account.requests:
                request.account.served += (request.spent + overhead) * self._estimates / self._work
        if last.is_waiting:
            self._misled |= last.spent > 2 * last.estimate
            self.park(last)

    def park(self, request: Request) -> None:
        """Count it among those that hold memory."""
        if not request.seated and request not in self._parked:
            self._parked.append(request)

    def _has_room(self) -> bool:
        self._parked = [other for other in self._parked if other.is_waiting and not other.seated]
        return len(self._parked) < self._parking

    def _make_room(self, request: Request) -> Request:
        """The request to serve: this one if a parked one can make way, or else a parked one."""
        if self._has_room():
            return request
        parked = self._parked
        parked.sort(key=self._urgency)
        if 2 * self._urgency(request) >= self._urgency(parked[-1]):
            return parked[0]
        self._queue.release(parked.pop())
        return request

    def _remaining(self, request: Request) -> float:
        """A search that has overrun its estimate probably has more to go, the longer it has run."""
        progress = request.spent * self._estimates / self._work
        return max(request.estimate - progress, progress / 4)

    def _urgency(self, request: Request) -> float:
        return (request.account.served + self._remaining(request)) / request.account.priority

    def _rank(self, account: Account, planned: float = 0.0) -> None:
        self._entries += 1
        urgency = (account.served + planned + account.by_estimate[0][0]) / account.priority
        account.rank = entry = (urgency, self._entries, account)
        heappush(self._ranking, entry)


class Balanced:
    """A guaranteed part by round robin, so that nothing starves, and the rest nearest first.

    While ticks keep emptying the queue, the order does not matter, and is not worked out.
    """

    def __init__(self, queue: Queue, runs: Runs, max_searches: int) -> None:
        parking = max(max_searches // 2, 1)
        self._queue, self._runs = queue, runs
        self._nearest = NearestFirst(queue, runs, parking)
        self._spread = RoundRobin(queue, max_searches - parking, turns=1)
        self._owed = 0.0
        self._unsorted: list[Request] = []
        self._room = 0  # for so many of those: as many as a tick is expected to finish

    def add(self, request: Request) -> None:
        self._unsorted.append(request)
        if len(self._unsorted) > self._room:
            self._sort()

    def resume(self, request: Request) -> None:
        self._nearest.resume(request)
        self._spread.add(request)

    def run(self, floor: int) -> None:
        queue = self._queue
        share, done = queue.left - floor, queue.completed + len(queue.away)
        unsorted = self._unsorted[:]  # a callback may add more
        for index, request in enumerate(unsorted):
            if request.is_waiting:
                if queue.left <= floor or queue.stopped or not self._room:
                    break
                run = self._runs.gather(request, islice(unsorted, index + 1, None))
                left = queue.left - floor  # some is kept back, in case a long one hides a short one
                last = self._runs.serve(run, left - left // (8 if len(run) > 1 else 2))
                if last.is_waiting and (last.job.space or last.is_busy):
                    self._nearest.park(last)
                if request.is_waiting:
                    break
        self._sort()
        if queue.requests:
            self._run_sorted(floor)
        if not queue.requests:
            self._spread.forget_some()
            self._owed, spent = 0.0, max(share - (queue.left - floor), 1)
            done = queue.completed + len(queue.away) - done
            self._room = min(share * done // spent, _MOST_UNSORTED, queue.results_left)

    def _sort(self) -> None:
        for request in self._unsorted:
            if request.is_waiting:
                self._nearest.add(request)
                self._spread.add(request)
        self._unsorted, self._room = [], 0

    def _run_sorted(self, floor: int) -> None:
        queue = self._queue
        part = (queue.left - floor) / _GUARANTEED_PART
        # Nearest first goes first, as it often empties the queue; but not if it overran last time.
        overdue = self._owed >= max(part, 1)
        self._owed += part
        if overdue:
            self._run_spread(max(queue.left - int(self._owed), floor))
        self._nearest.run(floor + max(int(self._owed), 0))
        if queue.requests:
            self._run_spread(floor)

    def _run_spread(self, floor: int) -> None:
        before = self._queue.left
        self._spread.run(floor)
        self._owed = max(self._owed - (before - self._queue.left), -_USEFUL_SLICE)
