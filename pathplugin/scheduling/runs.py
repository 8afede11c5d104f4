"""A *run* of requests, which one kernel call searches, slices and finishes in turn.

A policy names the requests that it would serve next. Those that differ only in their start and goal
become the rows of a batch, and all that is left to Python is to settle their futures.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from pathplugin.engine import workspace
from pathplugin.engine.best_first import PAUSED
from pathplugin.runtime.memory import FREEING_WORK
from pathplugin.runtime.tasks import LONGEST_SLICE
from pathplugin.scheduling.requests import DELIVERY_WORK, SLICE_WORK, Queue, Request
from pathplugin.search import stages
from pathplugin.search.batch import Backlog, Batch, line_up
from pathplugin.search.horizon import MOST_EDITED
from pathplugin.search.job import PathJob
from pathplugin.search.stale_rows import StaleRows

FEWEST_ROWS, _MOST_ROWS = 3, 64  # fewer are quicker one by one
_MOST_BYTES_KEPT = 4 << 20


class Run:
    """Posed when it is made. Whoever then runs its workspace, a tick or a thread, `end`s it."""

    def __init__(self, requests: list[Request], batch: Batch | None) -> None:
        jobs: list[Any] = [request.job for request in requests]
        self.requests, self._jobs, self.query = requests, jobs, jobs[0]
        self.view, self.space = self.query.view, workspace.acquire()
        if batch is None:
            backlog = Backlog(*np.zeros((2, _MOST_ROWS), np.int32))
            line_up(backlog)
            batch = Batch(self.view.topology, backlog, _MOST_ROWS)
            batch.row_work, batch.hands_over = DELIVERY_WORK, True
        self.batch, backlog, count = batch, batch.backlog, len(jobs)
        backlog.array("starts")[:count] = [job.start for job in jobs]
        backlog.array("goals")[:count] = [job.goal for job in jobs]
        backlog.taken, backlog.count, batch.version = 0, count, self.view.version
        batch.done = batch.numbers_used = batch.indices_used = batch.earlier_work = 0
        self.query.pose(self.space, self.query.plan.book)
        self.space.problem.batch = batch
        stages.pose_batch(self.space.problem, batch)

    def end(self, outcome: int, queue: Queue) -> int:
        """Book the work to the requests. Returns how many it has come to.

        One that it has begun and not finished goes on as a search of its own.
        """
        batch, query, space, earlier = self.batch, self.query, self.space, 0
        problem, done = space.scratch.problem, batch.done
        problem.batch, problem.has_batch = None, False
        for request, work in zip(self.requests, batch.table["work"][:done].tolist(), strict=False):
            request.spent, earlier = work - earlier - DELIVERY_WORK, work
        query.report(earlier - done * DELIVERY_WORK, problem)
        own = batch.earlier_work - earlier
        if outcome != PAUSED or own == 0 or not self.requests[done].future:
            queue.freeing += space.release() * FREEING_WORK
            return done
        job, self.requests[done].spent = self._jobs[done], own
        job.release()
        job.view = self.view
        job.take_over(query)
        job.come_back(space, PAUSED, own)
        return done + 1


class Runs:
    """Callbacks that edit the world spoil the answers that follow, so they keep runs short."""

    def __init__(self, queue: Queue) -> None:
        self._queue, self._most = queue, _MOST_ROWS
        self._spare: list[Batch] = []
        self._stale = StaleRows(MOST_EDITED)

    def gather(self, first: Request, others: Iterator[Request]) -> list[Request]:
        """A request, and as many of those that follow it as can share its call."""
        requests, job = [first], first.job
        if type(job) is PathJob and type(job.goal) is int and not (first.spent or job.heuristic):
            plan, key, most = job.plan, job.view.key, min(self._most, self._queue.results_left)
            for request in islice(others, most - 1 if job.view.is_filled and most > 0 else 0):
                if request.spent or not request.is_waiting:
                    break
                job = request.job
                if type(job) is not PathJob or job.plan is not plan or job.view.key is not key:
                    break
                if type(job.goal) is not int:
                    break
                requests.append(request)
        return requests if len(requests) >= FEWEST_ROWS else [first]

    def serve(self, requests: list[Request], budget: int) -> Request:
        """Serve them in turn, until one does not finish. Returns the last that it has served."""
        queue, request, job = self._queue, requests[0], requests[0].job
        if len(requests) > 1:
            serve = queue.booker.book_run if queue.booker else self._serve_here
            return serve(requests, min(budget, LONGEST_SLICE))
        if self._most < _MOST_ROWS and type(job) is PathJob:
            version = job.world.views.version
            queue.serve(request, budget)
            self._most += job.world.views.version == version and not request.is_waiting
        else:
            queue.serve(request, budget)
        return request

    def pose(self, requests: list[Request]) -> Run:
        return Run(requests, self._spare.pop() if self._spare else None)

    def deliver(self, run: Run) -> int:
        """Settle the futures whose answers still hold. Returns the work of checking that."""
        queue, batch, view, world = self._queue, run.batch, run.view, run.query.world
        checking, stale = 0, [False] * batch.done
        if batch.version != view.version:
            checking = self._stale.mark(run.query, batch)
            stale = batch.table["is_stale"][: batch.done].tolist()
        version, key, most = world.views.version, view.key, min(2 * self._most, _MOST_ROWS)
        for place, request in enumerate(run.requests[: batch.done]):
            if queue.stopped or world.views.version != version:
                most = max(place, 1)
                break
            if request.is_waiting and not stale[place]:
                queue.finish(request, batch.result(place, world, key, version), None)
            if queue.deadline:
                queue.mind_the_time()
        self._most = most
        if batch.nodes.nbytes <= _MOST_BYTES_KEPT:
            self._spare.append(batch)
        return checking

    def _serve_here(self, requests: list[Request], budget: int) -> Request:
        queue = self._queue
        try:
            run = self.pose(requests)
            outcome = run.space.run(budget)
        except MemoryError:  # only a request that meets it again, on its own, should fail
            self._most = 1
            return self.serve(requests[:1], budget)
        overhead = run.batch.done * DELIVERY_WORK
        queue.left -= max(run.batch.earlier_work - overhead, 1)
        queue.charge(overhead + SLICE_WORK)
        reached = run.end(outcome, queue)
        self.deliver(run)
        return requests[max(reached - 1, 0)]
