"""A path search from first node to result, through whatever happens to the world meanwhile.

One that jumps is repaired when it has ended (see `jump_points/repair.py`). Others ignore edits that
are too far out of their way to matter (see `horizon.py`). Failing both, a search is restarted while
that is cheap. Otherwise it goes on without shortcuts, and is repaired so (see `outlasting.py`).
A search that began without tables also restarts when they are ready, as that is far quicker than
finishing without them.
"""

from dataclasses import dataclass

import numpy as np

from pathplugin.accelerators.lower_bound import LowerBound
from pathplugin.accelerators.shortcuts import STRIDES
from pathplugin.accelerators.tables import Tables
from pathplugin.engine import workspace
from pathplugin.engine.best_first import NEEDS_PAGES, NO_LIMIT, PAUSED
from pathplugin.engine.workspace import Workspace
from pathplugin.runtime.costs import ROUNDING
from pathplugin.runtime.memory import free_surplus
from pathplugin.runtime.tasks import Task
from pathplugin.search import stages
from pathplugin.search.answer import COMPLETE
from pathplugin.search.between_slices import (
    follow_trail,
    guess_work,
    renew_bound,
    take_answer_back,
    would_gain,
)
from pathplugin.search.goals import GoalSet
from pathplugin.search.horizon import Horizon
from pathplugin.search.outlasting import outlast_edits
from pathplugin.search.query import Query
from pathplugin.search.results import PathResult, as_in_progress, price_path
from pathplugin.search.rules import BY_DEPTH
from pathplugin.search.targets import READY

_RESTARTS = 3  # for edits, and as many again for tables
_PATIENCE = 8  # times a search's own work, for repairs: as much as single steps would take
_CHEAP = 5000  # nodes
_scratch_bound = LowerBound()
_guess_work = guess_work.by_class  # type: ignore[attr-defined]


@dataclass(slots=True)
class _Progress:
    """What has happened to a search that did not end in its first slice."""

    readied: int  # the tables' counts, when it last looked
    built: int
    spent: int = 0
    first_work: int = 0  # no less than it took to come to its end for the first time
    edits: int = 0
    best_try: int = 0  # the largest slice with which it has begun again
    upgrades: int = 0
    horizon: Horizon | None = None  # of the edits that it has ignored
    owed: int = 0  # work that has been done for it, and not yet reported
    outlasting: Task[PathResult] | None = None


class PathJob(Query):
    """Holds no memory until it is first advanced. `result` is None until it has finished."""

    __slots__ = ("_progress",)

    def advance(self, budget: int) -> int:
        """Returns the work done, which the last node may take a little past the budget."""
        view, space = self.view, self.space
        if not view.is_filled:
            return view.fill(budget)
        if space is None:
            space = workspace.acquire()
            self._progress: _Progress | None = None
            self.pose(space, self.plan.book)
        elif self._progress:
            self.space = None  # it is put back only if nothing interrupts
            if task := self._catch_up(space, self._progress, budget):
                work = task.advance(budget)
                self.result = task.value if task.done else None
                return self._pause(space, work)
        search = space.search
        outcome = space.advance(space.world, space.problem, search, budget)
        if outcome >= NEEDS_PAGES:
            outcome = space.supply(outcome, budget)
        work = search.work
        if outcome == PAUSED or self.version != view.version:  # its own heuristic may edit
            return self._pause(space, work)
        return self._finish(space, work)

    def set_out(self, guest: Workspace | None, budget: int) -> Workspace | None:
        """Get ready for a slice that a worker thread runs, in a `guest` if one is given.

        Returns the workspace to run; None if the slice needs Python, and so `advance`.
        """
        space, self.space, task = self.space, None, None
        if space is None:
            space, self._progress = guest or workspace.acquire(), None
            self.pose(space, self.plan.book)
            if guest:
                return guest
        elif self._progress and (task := self._catch_up(space, self._progress, budget)):
            space.scratch.problem.is_repairable = True
        if not task or space.scratch.problem.stage == stages.POSED:
            space.run(0)  # so that it has a best path so far, even if the thread never gets to it
            self._pause(space, space.search.work)
        self.space = space
        return None if task else space

    def come_back(self, space: Workspace, outcome: int, work: int) -> int:
        """After that slice, as `advance`.

        A result that edits may have spoilt is dropped, unless its search can still be repaired.
        """
        self.space, version = None, self.version
        if outcome == PAUSED:
            return self._pause(space, work)
        if version != self.view.version:
            progress = self._progress_so_far()
            progress.horizon = progress.horizon or Horizon()
            progress.owed += progress.horizon.lower(self, has_ended=True)
        work = self._finish(space, work)
        if self.result is not None:
            return work
        if space.HAS_OWN_LABELS and take_answer_back(space.world, space.problem, space.search):
            self.version, self._progress_so_far().horizon = version, None
        else:
            self.release()
        return work

    def _finish(self, space: Workspace, work: int) -> int:
        view = self.view
        if progress := self._progress:
            work, progress.owed = work + progress.owed, 0
            if progress.horizon and not self._holds(space, progress):
                return self._pause(space, work)
        self.result = result = space.scratch.result(
            self.world, view, self.plan.smooth, self.expanded_before
        )
        self.report(work, space.scratch.problem if result._reason else None)
        self.space = space
        return work

    def estimate_work(self) -> float:
        """A guess at the nodes that the whole search takes, from the distance to the goal."""
        world, tables, goal = self.view.topology, self.view.tables, self.goal
        # Those that a mirror has may be in a worker's hands, and this must not wait.
        records = tables.records if isinstance(tables, Tables) else Tables.NOTHING_READY
        goal = goal.first if type(goal) is GoalSet else goal
        guess = _guess_work[type(world)]
        return guess(world, self.plan.book, records, _scratch_bound, self.start, goal)  # type: ignore[no-any-return]

    def best_so_far(self) -> PathResult:
        if self.result:
            return self.result
        self.view.settle()
        world, key, space = self.world, self.view.key, self.space
        nodes = (
            space.scratch.trace(space) if space else world.numbering.nodes(np.array([self.start]))
        )
        nodes, cost, links = price_path(world, key, nodes)
        expanded = self.expanded(space) if space else 0
        return as_in_progress(PathResult(world, key, None, nodes, cost, expanded, links))

    def release(self) -> int:
        """Give the search's memory back, as `Workspace.release`. Advancing it again starts over."""
        space, self.space, self._progress = self.space, None, None
        chunks = space.release() if space else 0
        if chunks and not self.is_scheduled:
            free_surplus()
        return chunks

    def _pause(self, space: Workspace, work: int) -> int:
        progress = self._progress_so_far()
        work, progress.owed = work + progress.owed, 0
        progress.spent += work
        self.report(work, space.scratch.problem)
        self.space = space
        return work

    def _progress_so_far(self) -> _Progress:
        tables = self.view.tables
        self._progress = self._progress or _Progress(tables.readied, len(tables.built))
        return self._progress

    def _catch_up(
        self, space: Workspace, progress: _Progress, budget: int
    ) -> Task[PathResult] | None:
        """Returns a task, if one is to take the search over."""
        tables, plan, problem = self.view.tables, self.plan, space.scratch.problem
        uses_tables, is_void = plan.book.rules.uses_tables, self.version < self.view.invalidated_at
        if uses_tables and progress.built < len(tables.built):  # it may be quick now
            is_void |= progress.built == 0 and not plan.limited  # its goal may be cut off
            progress.built = len(tables.built)
            progress.spent = progress.edits = progress.best_try = 0
        if is_void:
            progress.outlasting = progress.horizon = None
            self.restart(space, plan.book)
            return None
        spent = progress.spent
        # Shortcuts are worth another try with a slice much larger than any that they have had.
        has_chance = uses_tables and budget >= max(2 * progress.best_try, spent // 2)
        if progress.outlasting and not has_chance:
            return progress.outlasting
        if progress.outlasting or not self._can_carry_on(space, progress, budget):
            progress.edits, progress.outlasting, progress.horizon = progress.edits + 1, None, None
            progress.best_try = max(progress.best_try, budget)
            is_cheap = spent <= _CHEAP + 2 * budget or self.view.was_swept
            has_chance |= uses_tables and is_cheap and progress.edits <= _RESTARTS
            if spent <= budget or has_chance:
                self.restart(space, plan.book)
            elif self.book is plan.repairable and problem.stage == stages.SEARCHING:
                progress.outlasting = Task(outlast_edits, self, space, spent)
            else:
                self.restart(space, plan.repairable)
                progress.outlasting = Task(outlast_edits, self, space, 0)
        elif progress.readied != tables.readied and progress.upgrades < _RESTARTS:
            progress.readied = tables.readied
            if not plan.limited and would_gain(space.world, problem, tables.records):
                progress.upgrades, progress.horizon = progress.upgrades + 1, None
                self.restart(space, plan.book)
        return progress.outlasting

    def _can_carry_on(self, space: Workspace, progress: _Progress, budget: int) -> bool:
        """Whether it can be repaired later, or every edit lies beyond the keys it has reached."""
        view, problem = self.view, space.scratch.problem
        if self.version != view.version and space.search.has_trail:
            self.version, rounds = view.version, space.search.trail.rounds
            progress.first_work = progress.first_work if rounds else progress.spent + budget
            if rounds and progress.spent > _PATIENCE * progress.first_work + _CHEAP:
                return False
            # A slice that is likely to see the end should not build on stale labels.
            is_eager = 2 * budget >= progress.first_work
            is_same = view.tables.records is self.records
            return is_same and follow_trail(space.world, problem, space.search, is_eager)
        if self.version != view.version:
            rules, records = problem.rules, view.tables.records
            if not (
                rules.is_exact and rules.bounds_by_tables and type(self.goal) is int
                and problem.stage == stages.SEARCHING and records is self.records
                and (problem.shortcuts != STRIDES or records.jump_points.ready)
                and not problem.is_repairable
            ):  # fmt: skip
                return False
            progress.horizon = progress.horizon or Horizon()
            progress.owed += progress.horizon.lower(self, has_ended=False)
            scale = view.topology.min_cost * rules.discount
            is_cheaper = scale < problem.targets.bound.scale or view.topology.has_edges
            if renew_bound(space.world, problem, records, is_cheaper):
                space.run(0)
            if problem.targets.stage != READY or problem.targets.slack:
                return False
        if progress.horizon is None:
            return True
        return problem.stage < stages.ANSWERED and progress.horizon.admits(space.search.key)

    def _holds(self, space: Workspace, progress: _Progress) -> bool:
        """Whether the answer of a search that has ignored edits is right all the same."""
        problem, answer = space.scratch.problem, space.scratch.answer
        cost: float = answer.cost
        if answer.shortfall != COMPLETE or not (progress.horizon and progress.horizon.admits(cost)):
            return False
        is_by_cost = isinstance(self.goal, int) or not (self.goal.in_sight or self.goal.extra)
        if not is_by_cost or self.plan.book.rules.order == BY_DEPTH:
            return False
        if not progress.horizon.may_be_broken:
            return True
        problem.stage, answer.needs_pricing = stages.PRICING, True
        space.run(NO_LIMIT)
        progress.owed += space.search.work
        return bool(answer.shortfall == COMPLETE and answer.cost <= cost * ROUNDING)
