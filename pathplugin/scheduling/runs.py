"""A *run* of requests, which one kernel call chooses, searches and finishes in turn.

Requests that differ only in their start and goal become the rows of a batch (see `rows.py`), and
all that is left to Python is to settle their futures.
"""

import numpy as np

from pathplugin.engine import workspace
from pathplugin.engine.best_first import NEEDS_PAGES, PAUSED
from pathplugin.jit import address_of
from pathplugin.runtime.memory import FREEING_WORK
from pathplugin.scheduling.queue import DELIVERY_WORK, NOT_PLAIN, Queue
from pathplugin.scheduling.requests import Request
from pathplugin.scheduling.rows import MOST_ROWS, Rows, book_rows, search_rows
from pathplugin.search import stages
from pathplugin.search.batch import Backlog, Batch
from pathplugin.search.horizon import MOST_EDITED
from pathplugin.search.job import PathJob
from pathplugin.search.stale_rows import StaleRows
from pathplugin.topology.base import Topology

_MOST_BYTES_KEPT = 4 << 20
_SPOILT_IN_COMPANY = 2  # times, after which a request is served on its own
WORTH_REPAIRING = 3000  # nodes: if edits spoil a shorter search, it is simply made again


class Run:
    query: PathJob  # the first request's, which stands for all

    def __init__(self, world: Topology) -> None:
        self.backlog = Backlog(*np.zeros((2, MOST_ROWS), np.int32))
        self.batch = Batch(world, self.backlog, MOST_ROWS)
        self.rows = Rows(self.batch)
        self.requests: list[Request] = []
        self._slots, self._work = self.rows.array("slots").data, self.batch.table["work"]

    def list_requests(self, queue: Queue) -> None:
        """Before any callback can free their slots."""
        self.requests = [*map(queue.requests.__getitem__, self._slots[: self.backlog.count])]

    def pose(self, row_work: int) -> None:
        query, batch, self.space = self.query, self.batch, workspace.acquire()
        batch.version, batch.row_work = query.view.version, row_work
        query.pose(self.space, query.plan.book)
        self.space.scratch.problem.batch = batch

    def pose_rows(self) -> bool:
        """Those that are booked, for a thread to run."""
        self.pose(DELIVERY_WORK)
        self.batch.may_hand_over = True
        return stages.pose_batch(self.space.problem, self.batch)

    def estimate_of(self, count: int) -> float:
        return sum(self.rows.array("estimates")[:count].tolist())

    def work_of(self, place: int) -> int:
        return int(self._work[place] - (self._work[place - 1] if place else 0))

    def end(self, outcome: int, queue: Queue) -> int:
        """Returns how many requests it has come to.

        One that it has begun and not finished goes on as a search of its own.
        """
        batch, query, space = self.batch, self.query, self.space
        problem, done = space.scratch.problem, batch.done
        problem.batch, problem.has_batch = None, False
        earlier = self._work.item(done - 1) if done else 0
        query.report(earlier - done * batch.row_work, problem)
        own = batch.earlier_work - earlier
        if outcome != PAUSED or own == 0 or not self.requests[done].is_queued:
            queue.freeing += space.release() * FREEING_WORK
            return done
        job = queue.job_of(self.requests[done])
        self.requests[done].spent = own
        job.release()
        job.view = query.view
        job.take_over(query)
        job.come_back(space, PAUSED, own)
        return done + 1


class Runs:
    """Callbacks wait for the end of a run, so two kinds of them keep runs short.

    Those that edit the world spoil the answers that follow. Those that ask again may have a higher
    priority than the rows that would follow.
    """

    def __init__(self, queue: Queue) -> None:
        self._queue, self._most = queue, MOST_ROWS
        self._spare: list[Run] = []
        self._stale = StaleRows(MOST_EDITED)

    def can_begin_with(self, request: Request) -> bool:
        """A lone request is quicker on its own."""
        is_new, queue = request.start != NOT_PLAIN and not request.spent, self._queue
        return is_new and queue.policy.count > 1 and queue.job_of(request).view.is_filled

    def serve(self, request: Request, budget: int) -> None:
        """Serve the policy's choice, and those after it that are like it."""
        queue, run, most = self._queue, self._take(request), self._queue.results_left
        try:
            run.pose(0)
            space = run.space
            search = address_of(stages.advance, type(space.world)), space.world, space.problem
            arguments = queue.policy, run.rows, min(most, self._most), *search, space.search
            while (outcome := search_rows(*arguments)) >= NEEDS_PAGES:
                space.meet(outcome)
        except MemoryError:  # only a request that meets it again, on its own, should fail
            run.list_requests(queue)
            for each in run.requests:
                queue.put_back(each)
            queue.run(request, budget)
            return
        run.list_requests(queue)
        run.end(outcome, queue)
        queue.evict()
        added = queue.policy.added
        self.deliver(run)
        if len(queue.priorities) > 1 and queue.policy.added != added:
            self._most = 1

    def book(
        self, request: Request, most: int, ratio: float, ample: float, room: int
    ) -> Run | None:
        """The same for a thread, as `book_rows`. None if the first is too long."""
        queue, run = self._queue, self._take(request)
        if not book_rows(queue.policy, run.rows, min(most, self._most), ratio, ample, room):
            self._keep(run)
            return None
        run.list_requests(queue)
        queue.evict()
        return run

    def deliver(self, run: Run, *, is_whole: bool = True) -> int:
        """Settle the futures whose answers still hold, and hand the others back to the policy.

        Returns the work of checking that.
        """
        queue, batch, view, world = self._queue, run.batch, run.query.view, run.query.world
        checking, views, answered = 0, world.views, run.requests[: batch.done * is_whole]
        stale: list[bool] = []
        if answered and batch.version != view.version:
            checking = self._stale.mark(run.query, batch)
            stale = batch.table["is_stale"][: batch.done].tolist()
        version, key, most = views.version, view.key, min(2 * self._most, MOST_ROWS)
        for place, request in enumerate(answered):
            if queue.stopped or views.version != version:
                most = max(place, 1)
                break
            if stale and stale[place]:
                request.setbacks += 1
                is_long = run.work_of(place) > WORTH_REPAIRING
                request.spent = int(is_long or request.setbacks >= _SPOILT_IN_COMPANY)
            elif request.is_queued:
                queue.finish(request, batch.result(place, world, key, version))
                if queue.deadline:
                    queue.mind_the_time()
        self._most = most if answered else self._most
        queue.mind_the_time()
        for request in run.requests:
            if request.is_queued:
                queue.put_back(request)
        self._keep(run)
        return checking

    def _keep(self, run: Run) -> None:
        run.requests, run.backlog.count = [], 0
        del run.query
        if run.batch.nodes.nbytes <= _MOST_BYTES_KEPT:
            self._spare.append(run)

    def _take(self, request: Request) -> Run:
        job = self._queue.job_of(request)
        run = self._spare.pop() if self._spare else Run(job.view.topology)
        run.query = job
        return run
