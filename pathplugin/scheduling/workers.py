"""Spending the budget on other threads, between ticks.

The policy runs as ever, but a slice that it gives is only *booked*, at a guess of its work. At the
end of the tick the bookings are dealt out to the threads. The next tick waits for them, checks
their results against the edits that have landed meanwhile, and hands the rest back to the policy.

Searches that need Python at every node, those whose results edits keep spoiling, and those that are
quicker to do than to hand out, stay on the game's thread. That has a small budget of its own.
"""

import itertools
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from pathplugin.engine.best_first import PAUSED
from pathplugin.runtime.tasks import LONGEST_SLICE
from pathplugin.runtime.threads import Shift, dismiss_idle
from pathplugin.scheduling.errands import Errand, Route
from pathplugin.scheduling.policies.policy import withdraw
from pathplugin.scheduling.queue import DELIVERY_WORK, SLICE_WORK, Queue
from pathplugin.scheduling.requests import Request
from pathplugin.scheduling.runs import Run, Runs
from pathplugin.search.lanes import Guest, Lane
from pathplugin.search.relay import NOT_BEGUN
from pathplugin.worlds.mirror import Mirror, mirror_of
from pathplugin.worlds.overlays import OverlaidView
from pathplugin.worlds.view import View, upkeep_all
from pathplugin.worlds.views import Views

_OWN_BUDGET, _OWN_PART = 20_000, 8  # the game's thread spends this, or one part in so many
_SETBACKS = 5  # results spoilt by edits, after which a search stays on the game's thread
_OVERBOOKING = 1.7  # as guesses are rough, and what is not begun is simply handed back
_ERRAND_WORK, _ROW_WORK = 250, 120  # the game's thread's part of one, or of a run's row, in nodes
SHORT = _ERRAND_WORK  # a search that is quicker to do than to hand out
_AMPLE, _SLICES = 4, 16  # parts of a thread's budget: for a search that may then finish, or not
_FEWEST_ROWS = 3  # of a run: fewer are quicker one by one
_NAP = 0.0002  # seconds


class Workers:
    def __init__(self, views: Views, queue: Queue, runs: Runs, count: int) -> None:
        self._views, self._queue, self._runs, self.count = views, queue, runs, count
        self._shift = Shift([])
        self._lanes = [(views.plain.LANE or Lane)() for _ in range(count)]
        self._routes: list[Route] = []
        self._errands: dict[Request, Errand] = {}
        self._returned: deque[Errand] = deque()
        self._searched = self._estimated = 1.0  # recently: their ratio turns one into the other
        self._share = self._own_left = self._reserve = 0
        self._upkeep_wanted, self._version = 0, views.version
        self._results_left = self._booked = self._booked_upkeep = self._upkeep = 0
        self._done = self._doing = 0, 0  # work and upkeep: from the last tick, and from this one
        self._upkeep_failure: Exception | None = None
        plain = views.mirror_all(self)[0]
        while not plain.is_filled:
            plain.fill(LONGEST_SLICE)

    def rest_by(self, deadline: float) -> bool:
        """Whether the threads finish before a time."""
        while not self._shift.is_over and time.perf_counter() + 2 * _NAP < deadline:
            time.sleep(_NAP)
        return self._shift.is_over

    def collect(self) -> None:
        """Deliver what the threads have finished, and hand the rest back to the policy."""
        queue, self._booked, self._booked_upkeep = self._queue, 0, 0
        self._views.mirror_all(self)
        self._share, self._results_left = max(queue.left // self.count, 1), queue.results_left
        self._own_left = min(queue.left, max(_OWN_BUDGET, queue.left // _OWN_PART))
        self._reserve = self._own_left // 4  # for handing errands out
        failure, self._upkeep_failure = self._upkeep_failure, None
        if failure:
            raise failure
        for route in self._routes:
            route.finish()
        returned = deque(sorted(self._errands.values(), key=_urgency))
        self._returned, self._errands, self._routes = returned, {}, []
        work, upkeep = self._doing
        work += sum([errand.work for errand in returned])
        self._done, self._doing = (work + self._upkeep, upkeep + self._upkeep), (0, 0)
        queue.results_left += 1  # booking must go on
        while returned:  # a callback may recall them
            errand, request = returned[0], returned[0].request
            if errand.run:
                self._take_back_run(returned.popleft(), errand.run)
                continue
            self._take_back(errand)
            returned.popleft()
            if request.is_queued and errand.job.result is not None:
                withdraw(queue.policy, request.slot)
            queue.conclude(request, errand.job, errand.failure)
            if request.is_queued and errand.wants_tick:
                self._serve_here(request, self._share)
            queue.put_back(request)
        queue.results_left -= 1

    def account(self, work: int, upkeep: int) -> tuple[int, int]:
        """Take a tick's figures, which count bookings. Returns the true ones of the tick before."""
        self._doing = (
            self._doing[0] + max(work - self._booked - self._booked_upkeep, 0),
            self._doing[1] + max(upkeep - self._booked_upkeep, 0),
        )
        done, self._done, self._booked, self._booked_upkeep = self._done, (0, 0), 0, 0
        return done

    def recall(self) -> None:
        """Forget all that is booked or under way. Those searches start over."""
        self._shift.wait()
        for errand in (*self._errands.values(), *self._returned):
            errand.request.is_busy = errand.request.is_evicted = False
            errand.job.result = None
            errand.job.release()
        self._errands, self._routes, self._booked_upkeep = {}, [], 0
        self._returned.clear()

    def close(self) -> None:
        self.recall()
        dismiss_idle()
        for request in self._queue.requests.values():
            job: Any = request.job
            if isinstance(view := _base_view(job), Mirror):
                job.release()
                _rebase(job, view.original)
        self._views.drop_mirrors(self)

    def keep_up(self, views: Sequence[View], share: int, *, is_spare: bool) -> int:
        """As `upkeep_all`. Only what this tick's searches would miss is done now."""
        work = upkeep_all(views, min(share, self._own_left // 4), is_spare=is_spare, is_quick=True)
        self._own_left -= work
        if [view for view in views if view.is_filled and view.is_due]:
            likely = share if is_spare else self._upkeep_wanted + share // _SLICES
            booked = max(min(likely, share - work, self._share - self._booked_upkeep), 0)
            self._booked_upkeep, work = self._booked_upkeep + booked, work + booked
        return work

    def book(self, request: Request, budget: int) -> None:
        """As `Queue.run`. A request that is likely to finish leaves the policy's books."""
        queue, overhead = self._queue, 0
        errand = self._errands.get(request)
        if errand is None:
            job = queue.job_of(request)
            errand = Errand(request, job, request.setbacks < _SETBACKS and _move_to_mirror(job))
            errand.estimate = job.estimate_work() + 1 if errand.travels else 0
            if self._own_left > self._reserve:
                if not errand.travels:
                    return self._serve_here(request, budget)
                if request.spent == 0 and self._guess(errand) < SHORT:
                    self._serve_here(request, min(budget, 3 * SHORT))
                    return self._learn(errand, request.spent, 1)
            self._errands[request], request.is_busy = errand, True
            overhead = SLICE_WORK + DELIVERY_WORK
            self._count_out(1, _ERRAND_WORK)
        errand.is_turn |= queue.policy.is_turn
        room, guess = self._share - errand.budget, self._guess(errand) if errand.travels else 0
        ample = min(max(budget, self._share // _AMPLE), room)  # to save it a second slice
        if is_likely := guess < ample:
            budget, guess = ample, int(guess / _OVERBOOKING)
        else:
            budget = guess = max(min(max(budget, self._share // _SLICES), room, queue.left), 1)
        errand.budget, errand.guess = errand.budget + budget, errand.guess + guess
        self._booked += guess
        queue.note(request, guess, overhead, is_likely or errand.budget >= self._share)
        return queue.mind_the_time()

    def book_run(self, request: Request, budget: int) -> None:
        """As `Runs.serve`: as many as are likely to finish become one errand."""
        queue, ample, is_turn = self._queue, self._share // _AMPLE, self._queue.policy.is_turn
        ratio = self._searched / self._estimated if queue.job_of(request).wants_tables else 1.0
        most = min(self._results_left, self._own_left // _ROW_WORK + 1)
        run = queue.policy.count >= _FEWEST_ROWS and self._runs.book(
            request, most, ratio / _OVERBOOKING, ample / _OVERBOOKING, self._share // 2
        )
        if not run:
            return self.book(request, budget)
        errand = self._errands[request] = Errand(request, request.job, True, run=run)
        errand.guess, errand.is_turn = run.rows.work, is_turn
        errand.budget = min(max(3 * errand.guess, ample), self._share)
        self._booked += errand.guess
        self._count_out(len(run.requests), _ROW_WORK)
        return queue.mind_the_time()

    def launch(self) -> None:
        """Start the threads on this tick's bookings."""
        errands = [errand for errand in self._errands.values() if errand.travels]
        upkeep, self._upkeep, self._upkeep_wanted = self._booked_upkeep, 0, 0
        if not errands and not upkeep:
            return
        mirrors = [mirror for mirror in self._views.mirror_all(self) if mirror.is_filled]
        lanes = self._lanes[: len(errands) or 1]
        each = max(min((self._queue.left + self._booked) // len(lanes), self._share), 1)
        is_edited, self._version = self._version != self._views.version, self._views.version
        repairable = is_edited * self._queue.policy.turns.seats // (2 * len(lanes))
        self._routes = routes = [Route(lane, each, repairable) for lane in lanes]
        for errand in errands:
            if self._is_ready(errand):
                min(routes, key=lambda route: route.load).add(errand)
        due = [mirror for mirror in mirrors if upkeep and mirror.is_due]
        keep_up = partial(self._keep_up_last, due, upkeep, not self._queue.requests)
        left = itertools.count(len(routes) - 1, -1)
        self._shift = Shift([partial(self._work, route, left, keep_up) for route in routes])
        for mirror in mirrors:
            mirror.lend(self._shift, with_tables=mirror in due)
        self._shift.start()

    def _count_out(self, results: int, work_each: int) -> None:
        self._own_left -= results * work_each
        self._results_left -= results
        self._queue.stopped |= self._own_left <= 0 or self._results_left <= 0

    def _is_ready(self, errand: Errand) -> bool:
        """Callbacks may have run since it was booked."""
        if errand.run:
            return _move_to_mirror(errand.job) and errand.run.pose_rows()
        return bool(errand.request.is_queued and errand.job.view.is_filled)

    def _work(self, route: Route, others: Iterator[int], keep_up: Callable[[], None]) -> None:
        """Searches read the tables, so the last thread to finish its own works on those."""
        route.run()
        if next(others) == 0:
            keep_up()

    def _keep_up_last(self, mirrors: list[Mirror], booked: int, is_spare: bool) -> None:
        budget = booked + max(min([route.left for route in self._routes]), 0)
        try:
            self._upkeep = upkeep_all(mirrors, min(budget, self._share), is_spare=is_spare)
        except Exception as error:
            self._upkeep_failure = error
        self._upkeep_wanted = 2 * booked if self._upkeep >= min(budget, self._share) else 0

    def _serve_here(self, request: Request, budget: int) -> None:
        queue = self._queue
        if queue.results_left <= 0:  # so fewer are booked, and the next tick has room for this
            queue.stopped = True
        else:
            self._own_left -= queue.run(
                request, max(min(budget, self._own_left - self._reserve), 1)
            )

    def _guess(self, errand: Errand) -> int:
        """At the work that a search has left."""
        request = errand.request
        whole = errand.estimate * (
            self._searched / self._estimated if errand.job.wants_tables else 1
        )
        if errand.job.space is None:  # then what it has spent was not enough
            return int(max(whole, 2 * request.spent))
        return int(max(whole - request.spent, request.spent / 2))

    def _take_back(self, errand: Errand) -> None:
        request, job, space = errand.request, errand.job, errand.space
        request.spent -= errand.guess
        can_check = space and job.view.is_filled and self._own_left > self._reserve
        if errand.failure:
            job.space = None
        elif space and errand.outcome != NOT_BEGUN and (can_check or job.space):
            self._learn(errand, errand.work, request.spent == 0)
            checking = job.come_back(space, errand.outcome, errand.work) - errand.work
            self._own_left -= checking
            self._queue.left -= checking
            is_spoilt = errand.outcome != PAUSED and job.result is None
            request.setbacks += is_spoilt
            if isinstance(space, Guest) and job.result is None:
                job.release()
            errand.wants_tick = is_spoilt and job.space is not None  # to repair it
        elif isinstance(space, Guest):
            space.release()
        request.spent += errand.work

    def _take_back_run(self, errand: Errand, run: Run) -> None:
        queue = self._queue
        for request in run.requests:
            request.spent = int(errand.failure is not None)  # then each is served on its own
        if errand.space and not errand.failure:
            reached = run.end(errand.outcome, queue)
            errand.estimate = run.estimate_of(reached)
            self._learn(errand, errand.work - run.batch.done * DELIVERY_WORK, reached)
        checking = self._runs.deliver(run, is_whole=not errand.failure)
        self._own_left, queue.left = self._own_left - checking, queue.left - checking

    def _learn(self, errand: Errand, work: int, begun: int) -> None:
        if errand.job.wants_tables:
            kept = 0.98**begun
            self._searched = kept * self._searched + work
            self._estimated = kept * self._estimated + errand.estimate * (begun > 0)


def _urgency(errand: Errand) -> int:
    """For what the game's thread has left to do: it may run out of budget."""
    return 2 * errand.wants_tick - errand.is_turn


def _move_to_mirror(job: Any) -> bool:
    """Returns whether a job's next slice can run on another thread."""
    if not getattr(job, "can_travel", False):
        return False
    view = _base_view(job)
    if job.space is None and (mirror := mirror_of(view)):
        _rebase(job, view := mirror)
    return isinstance(view, Mirror) and view.is_filled


def _base_view(job: Any) -> Any:
    """That under its overlay, unless the overlay reads the game's own cells."""
    view = getattr(job, "view", None)
    is_apart = type(view) is OverlaidView and not len(view.key.overlay.cell_costs)
    return view.under if is_apart else view  # type: ignore[union-attr]


def _rebase(job: Any, view: View) -> None:
    job.view = OverlaidView(view, job.view.key) if type(job.view) is OverlaidView else view
