"""Serving a run of requests in one kernel call, which searches, slices and finishes them in turn.

A policy names the requests that it would serve next. Those that differ only in their start and goal
become the rows of a batch, and all that is left to Python is to settle their futures.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from pathplugin.engine import workspace
from pathplugin.engine.best_first import NEEDS_PAGES, PAUSED
from pathplugin.runtime.memory import FREEING_WORK
from pathplugin.runtime.tasks import LONGEST_SLICE
from pathplugin.scheduling.requests import DELIVERY_WORK, SLICE_WORK, Queue, Request
from pathplugin.search import stages
from pathplugin.search.batch import Backlog, Batch, line_up
from pathplugin.search.job import PathJob

_FEWEST_ROWS, _MOST_ROWS = 3, 64  # fewer are quicker one by one
_MOST_BYTES_KEPT = 4 << 20


class TickBatch:
    def __init__(self, queue: Queue, is_used: bool) -> None:
        self._queue = queue
        self._most = self._limit = _MOST_ROWS if is_used else 1
        self._batch: Batch | None = None

    def gather(self, first: Request, others: Iterator[Request]) -> list[Request]:
        """A request, and as many of those that follow it as can share its call."""
        requests, job = [first], first.job
        if type(job) is PathJob and type(job.goal) is int and not (first.spent or job.heuristic):
            plan, view, most = job.plan, job.view, min(self._most, self._queue.results_left)
            for request in islice(others, max(most - 1, 0) if view.is_filled else 0):
                if request.spent or not request.is_waiting:
                    break
                job = request.job
                if type(job) is not PathJob or job.plan is not plan or job.view is not view:
                    break
                if type(job.goal) is not int:
                    break
                requests.append(request)
        return requests if len(requests) >= _FEWEST_ROWS else [first]

    def serve(self, requests: list[Request], budget: int) -> Request:
        """Serve them in turn, until one does not finish. Returns the last that it has served.

        A callback that edits the world spoils the answers that follow, so runs are kept short for
        as long as callbacks do that.
        """
        queue, last = self._queue, requests[0]
        if len(requests) > 1:
            return self._serve_run(requests, min(budget, LONGEST_SLICE))
        if self._most < self._limit and type(last.job) is PathJob:
            view, version = last.job.view, last.job.view.version
            queue.serve(last, budget)
            self._most += view.version == version and not last.is_waiting
        else:
            queue.serve(last, budget)
        return last

    def _serve_run(self, requests: list[Request], budget: int) -> Request:
        queue, jobs = self._queue, [request.job for request in requests]
        try:
            batch, last = self._search(requests, jobs, budget)
        except MemoryError:  # only the request that meets it again, on its own, should fail
            self._batch, self._most = None, 1
            return self.serve(requests[:1], budget)
        job: Any = jobs[0]
        world, view, earlier = job.world, job.view, 0
        version, key, stamp = view.version, view.key, world.views.version
        for place, work in enumerate(batch.table["work"][: batch.done].tolist()):
            if queue.stopped or view.version != version:
                self._most = place
                return last
            request = requests[place]
            request.spent, earlier = work - earlier - DELIVERY_WORK, work
            if request.is_waiting:  # or an earlier one's callback has cancelled it
                queue.finish(request, batch.result(place, world, key, stamp), None)
            if queue.deadline:
                queue.mind_the_time()
        self._most = min(2 * self._most, self._limit) if view.version == version else 1
        return last

    def _search(
        self, requests: list[Request], jobs: list[Any], budget: int
    ) -> tuple[Batch, Request]:
        """Returns the answers, and the last request that it has come to."""
        queue, first, space = self._queue, jobs[0], workspace.acquire()
        batch = self._fill(jobs)
        first.pose(space, first.plan.book)
        problem, search, work = space.problem, space.search, 0
        problem.batch = batch
        stages.pose_batch(problem, batch)
        while True:
            batch.earlier_work = work
            outcome = space.advance(space.world, problem, search, budget - work)
            work += search.work
            if outcome < NEEDS_PAGES:
                break
            space.meet(outcome)
        problem.batch, problem.has_batch, done = None, False, batch.done
        overhead = done * DELIVERY_WORK
        queue.left -= max(work - overhead, 1)
        queue.charge(overhead + SLICE_WORK)
        own = outcome == PAUSED and work - (batch.backlog.rows[done - 1].work if done else 0)
        if own:
            first.report(work - overhead - own)
            jobs[done].release()
            jobs[done].take_over(first)
            jobs[done].come_back(space, PAUSED, own)
            requests[done].spent = own
            return batch, requests[done]
        first.report(work - overhead, problem)
        queue.freeing += space.release() * FREEING_WORK
        return batch, requests[max(done - 1, 0)]

    def _fill(self, jobs: list[Any]) -> Batch:
        batch, count = self._batch, len(jobs)
        if batch is None or batch.nodes.nbytes > _MOST_BYTES_KEPT:
            self._ends = np.zeros((2, _MOST_ROWS), np.int32)
            self._backlog = Backlog(*self._ends)
            line_up(self._backlog)
            batch = self._batch = Batch(jobs[0].view.topology, self._backlog, _MOST_ROWS)
            batch.row_work, batch.hands_over = DELIVERY_WORK, True
        self._ends[:, :count] = [job.start for job in jobs], [job.goal for job in jobs]
        self._backlog.taken, self._backlog.count = 0, count
        batch.done = batch.numbers_used = batch.indices_used = 0
        return batch
