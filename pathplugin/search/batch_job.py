"""Answering many questions at once, in compiled code, on threads or within a budget.

The rows are taken a batch at a time. If the world is edited meanwhile, the rows that this may have
spoilt are searched again, in rounds, until none is left or the edits have outrun it.
"""

import copy
import itertools
from operator import attrgetter
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from pathplugin.engine import workspace
from pathplugin.engine.best_first import PAUSED
from pathplugin.engine.workspace import Workspace
from pathplugin.runtime import checks, memory
from pathplugin.runtime.tasks import CALL_WORK, LONGEST_SLICE, Meter, Steps, Task
from pathplugin.runtime.threads import run_on_threads
from pathplugin.search import stages, staleness
from pathplugin.search.batch import Backlog, Batch, keep_answer, line_up
from pathplugin.search.goals import AnyOf, GoalSet, Within
from pathplugin.search.job import PathJob
from pathplugin.search.options import SearchOptions
from pathplugin.search.paths import Paths
from pathplugin.search.repairs import SHORTEST_ROUND, Repairs
from pathplugin.search.stale_rows import StaleRows
from pathplugin.topology.numbering import NO_NODE, Nodes, Numbering
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.view import View
from pathplugin.worlds.world import World, check_world

_ROWS_IN_A_TICK, _ROWS_AT_ONCE = 256, 1024
_MOST_EDITED = 512  # nodes: checking more would take a slice too far past its budget
_BETWEEN_INVESTMENTS = 100_000  # nodes


def find_paths(
    world: World, starts: ArrayLike, goals: Any, *, workers: int = 1,
    **options: Unpack[SearchOptions],
) -> Paths:  # fmt: skip
    """A path from each start: to its own node in the array `goals`, or to one goal for all.

    `workers` is how many threads share the searches.
    """
    workers = checks.whole("workers", workers)
    job: BatchJob = getattr(world, "batch_job", BatchJob)(world, starts, goals, options)
    while job.result is None:
        if job.query.builds_tables:
            job.query.invest(LONGEST_SLICE)
            job.advance(_BETWEEN_INVESTMENTS)
        else:
            job.share(workers)
            if job.result is None:
                job.advance(LONGEST_SLICE)
    memory.free_surplus()
    return job.result


class BatchJob:
    def __init__(
        self, world: World, starts: Any, goals: Any, options: Any,
        profile: Profile | None = None, is_scheduled: bool = False,
    ) -> None:  # fmt: skip
        try:
            numbering = world.numbering
        except AttributeError:
            check_world(world)
            raise
        starts, origin = _check_rows(numbering, "starts", starts), numbering.origin
        is_shared = isinstance(goals, (AnyOf, Within)) or _is_one(numbering, "goals", goals)
        self.query = PathJob(
            world, origin, goals if is_shared else origin, options, profile, is_scheduled
        )
        goal = self.query.goal
        if not is_shared:
            goals = _check_rows(numbering, "goals", goals)
        else:
            shared = (NO_NODE if goal.table else goal.first) if isinstance(goal, GoalSet) else goal
            goals = np.full(len(starts), shared, np.int32)
        if len(goals) != len(starts):
            raise ValueError(
                f"got {len(goals)} goals for {len(starts)} starts: give one, or one each"
            )
        self._backlog, self._count = Backlog(starts, goals), len(starts)
        self.result: Paths | None = None
        self.space: Workspace | None = None
        self._task: Task[Paths] | None = None
        self._batches: list[Batch] = []
        self._numbers = itertools.count()
        self._stale: StaleRows | None = None
        self._invalidated_at = 0

    wants_tables = property(attrgetter("query.wants_tables"))
    can_travel = property(attrgetter("query.can_travel"))

    @property
    def view(self) -> View:
        return self.query.view

    @view.setter
    def view(self, view: View) -> None:
        self.query.view = view

    def advance(self, budget: int) -> int:
        view = self.view
        if not view.is_filled:
            return view.fill(budget)
        if self._invalidated_at != view.invalidated_at:
            self.release()
            self._invalidated_at = view.invalidated_at
        task, space = self._task, self.space or workspace.acquire()
        self._task = self.space = None  # they are put back only if nothing interrupts
        task = task or Task(self._run, space)
        try:
            work = task.advance(budget)
        except BaseException:
            self._batches = []
            self._backlog.array("is_answered")[:] = False
            raise
        self._task, self.space = task, space
        if task.done:
            self.result = task.value
            self.release()
        return work

    def share(self, workers: int) -> None:
        """Answer all that is left with no budget, on some threads, this one among them."""
        query, backlog, view = self.query, self._backlog, self.query.view
        if query.heuristic or not view.is_filled:
            return
        if self.space:
            self.release()
        version, count = view.version, min(workers, line_up(backlog))
        is_current = not self._batches or self._is_current()
        with view.tables.lock:
            run_on_threads(count, lambda: self._help(drops_gil=count > 1))
        if is_current and version == view.version and not (count > 1 and line_up(backlog)):
            self.result = Paths(query.world, view.key, backlog.table, self._batches)

    def estimate_work(self) -> float:
        return self._count and self._count * self._row(0).estimate_work()

    def release(self) -> int:
        """Unlike another job, it keeps what it has finished."""
        space, self.space, self._task = self.space, None, None
        if space and space.scratch:
            space.scratch.problem.batch = None
        return space.release() if space else 0

    def _help(self, *, drops_gil: bool) -> Steps[None]:
        """What a thread that fails leaves unanswered, `advance` takes up."""
        space, query, backlog = workspace.acquire(), self.query, self._backlog
        while backlog.taken < backlog.count and (batch := self._pose(space, drops_gil=drops_gil)):
            while space.run(LONGEST_SLICE) == PAUSED:
                yield
                if batch.version != query.view.version:  # another thread has edited the world
                    return
            space.problem.batch = None
            query.report(batch.earlier_work, space.problem)
        space.release()

    def _pose(self, space: Workspace, *, drops_gil: bool) -> Batch | None:
        """A new batch; None if another thread has taken the last question."""
        query, backlog = self.query, self._backlog
        most = 1 if query.heuristic else _ROWS_IN_A_TICK if query.is_scheduled else _ROWS_AT_ONCE
        left = max(backlog.count - backlog.taken, 1)
        batch = Batch(query.view.topology, backlog, most if most < left else left)
        batch.number, batch.version = next(self._numbers), query.view.version
        batch.drops_gil = drops_gil
        query.pose(space, query.plan.book)
        if not stages.pose_batch(space.problem, batch):
            return None
        space.problem.batch = batch
        self._batches.append(batch)
        return batch

    def _run(self, meter: Meter, space: Workspace) -> Steps[Paths]:
        view = self.query.view
        line_up(self._backlog)
        yield from self._answer(meter, space)
        repairs, is_cut = Repairs(meter, view, view.version), False
        while True:
            if repairs.is_outrun or self._is_current():
                yield from view.await_tick()
            if self._is_current():
                break
            if repairs.is_outrun:
                for batch in self._batches:
                    meter.left -= self._doubt(batch) + staleness.make_do(view.topology, batch)
                is_cut = True
                break
            repairs.start_afresh()
            meter.raise_to(SHORTEST_ROUND)
            for batch in self._batches:
                yield from meter.spend(self._doubt(batch))
            line_up(self._backlog)
            yield from self._answer(meter, space)
        return Paths(self.query.world, view.key, self._backlog.table, self._batches, is_cut)

    def _is_current(self) -> bool:
        version = self.query.view.version
        return not [batch for batch in self._batches if batch.version != version]

    def _answer(self, meter: Meter, space: Workspace) -> Steps[None]:
        query, backlog = self.query, self._backlog
        while backlog.taken < backlog.count:
            batch = self._pose(space, drops_gil=query.view.is_lent)
            assert batch is not None
            meter.left -= 4 * CALL_WORK
            is_done = not query.heuristic and (yield from _search_rows(meter, space, query))
            space.scratch.problem.batch, space.scratch.problem.has_batch = None, False
            if batch.done == 0:  # it takes longer than the time between edits, or needs Python
                yield from _search_alone(meter, self._row(batch.places[0]), batch)
                batch.version = query.view.version
            elif not is_done:
                backlog.taken -= 1
            if meter.left <= 0 and backlog.taken < backlog.count:
                yield

    def _row(self, place: int) -> PathJob:
        job = copy.copy(self.query)
        job.start = self._backlog.starts[place]
        if not isinstance(job.goal, GoalSet):
            job.goal = self._backlog.goals[place]
        return job

    def _doubt(self, batch: Batch) -> int:
        """Set aside the rows that the edits since a batch was last right may have spoilt."""
        rows, places = batch.table, batch.array("places")
        own = places[: batch.done]
        own = own[rows["owner"][own] == batch.number]  # later batches have answered the others anew
        places[: len(own)], batch.done = own, len(own)
        self._stale = self._stale or StaleRows(_MOST_EDITED)
        work = 2 * CALL_WORK + self._stale.mark(self.query, batch)
        self._backlog.array("is_answered")[own[rows["is_stale"][own]]] = False
        return work


def _search_rows(meter: Meter, space: Workspace, job: PathJob) -> Steps[bool]:
    """Returns False if the world or its tables change before its batch is full."""
    view = job.view
    while job.version == view.version and job.records is view.tables.records:
        outcome = space.run(max(meter.left, 1))
        meter.left -= space.search.work
        job.report(space.search.work, space.scratch.problem)
        if outcome != PAUSED:
            return True
        yield
    return False


def _search_alone(meter: Meter, job: PathJob, batch: Batch) -> Steps[None]:
    while True:
        meter.left -= job.advance(max(meter.left, 1))
        if job.result and job.space:
            break
        yield
    answer = job.space.scratch.answer
    batch.make_room(answer)
    keep_answer(job.view.topology, batch, answer)
    row = batch.backlog.rows[batch.places[0]]
    row.is_provisional, row.expanded = job.result.provisional, job.result.expanded
    job.release()


def _is_one(numbering: Numbering, name: str, nodes: Any) -> bool:
    array = nodes if type(nodes) is np.ndarray else checks.array(name, nodes)
    return array.ndim < 2 and numbering.is_one(array)


def _check_rows(numbering: Numbering, name: str, nodes: Any) -> Nodes:
    array = checks.numbers(name, nodes)
    if array.ndim < 2 and array.size and numbering.is_one(array):
        raise ValueError(f"{name} must be an array of nodes, not the one node {nodes!r}")
    try:
        indices = numbering.indices(array)
    except ValueError:
        for row, node in enumerate(array.tolist()):
            try:
                numbering.index(tuple(node) if isinstance(node, list) else node)
            except ValueError as error:
                raise ValueError(f"{name}[{row}]: {error}") from None
        raise
    if len(indices) != len(array):
        raise ValueError(f"{name} must have one node in each row, not the shape {array.shape}")
    return indices
