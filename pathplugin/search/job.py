"""A path search from first node to result, through whatever happens to the world meanwhile.

An edit restarts the search while that is cheap. Otherwise it goes on without shortcuts, and is
repaired (see `outlasting.py`). A search that began without tables also restarts when they are
ready, as that is far quicker than finishing without them.
"""

from dataclasses import dataclass

import numpy as np

from pathplugin.accelerators.lower_bound import LowerBound
from pathplugin.engine import workspace
from pathplugin.engine.best_first import NEEDS_PAGES, PAUSED
from pathplugin.engine.workspace import Workspace
from pathplugin.runtime.memory import free_surplus
from pathplugin.runtime.tasks import Task
from pathplugin.search import stages
from pathplugin.search.goals import GoalSet
from pathplugin.search.outlasting import outlast_edits
from pathplugin.search.query import Query
from pathplugin.search.results import PathResult, as_in_progress, price_path

_RESTARTS = 3  # for edits, and as many again for tables
_CHEAP = 5000  # nodes
_scratch_bound = LowerBound()
_guess_work = stages.guess_work.by_class  # type: ignore[attr-defined]


@dataclass(slots=True)
class _Progress:
    """What has happened to a search that did not end in its first slice."""

    readied: int  # the tables' counts, when it last looked
    built: int
    spent: int = 0
    edits: int = 0
    upgrades: int = 0
    outlasting: Task[PathResult] | None = None


class PathJob(Query):
    """Holds no memory until it is first advanced. `result` is None until it has finished."""

    __slots__ = ("_progress",)

    @property
    def wants_tables(self) -> bool:
        return self.plan.accelerate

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
        self.result = result = space.scratch.result(
            self.world, view, self.plan.smooth, self.expanded_before
        )
        self.report(work, space.scratch.problem if result._reason else None)
        self.space = space
        return work

    def estimate_work(self) -> float:
        """A guess at the nodes that the whole search takes, from the distance to the goal."""
        world, records, goal = self.view.topology, self.view.tables.records, self.goal
        goal = goal.first if type(goal) is GoalSet else goal
        guess = _guess_work[type(world)]
        return guess(world, self.plan.book, records, _scratch_bound, self.start, goal)  # type: ignore[no-any-return]

    def best_so_far(self) -> PathResult:
        if self.result:
            return self.result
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
        tables = self.view.tables
        self._progress = self._progress or _Progress(tables.readied, len(tables.built))
        self._progress.spent += work
        self.report(work, space.scratch.problem)
        self.space = space
        return work

    def _catch_up(
        self, space: Workspace, progress: _Progress, budget: int
    ) -> Task[PathResult] | None:
        """Returns a task, if one is to take the search over."""
        tables, plan, problem = self.view.tables, self.plan, space.scratch.problem
        uses_tables = plan.book.rules.uses_tables
        if uses_tables and progress.built < len(tables.built):  # it may be quick now
            progress.built, progress.spent, progress.edits = len(tables.built), 0, 0
        spent = progress.spent
        if progress.outlasting and not (uses_tables and 4 * spent <= budget):
            return progress.outlasting
        if progress.outlasting or self.version != self.view.version:
            progress.edits, progress.outlasting = progress.edits + 1, None
            is_cheap = uses_tables and progress.edits <= _RESTARTS and spent <= _CHEAP
            if spent <= budget or is_cheap:
                self.restart(space, plan.book)
            elif self.book is plan.repairable and problem.stage == stages.SEARCHING:
                progress.outlasting = Task(outlast_edits, self, space, spent)
            else:
                self.restart(space, plan.repairable)
                progress.outlasting = Task(outlast_edits, self, space, 0)
        elif progress.readied != tables.readied and progress.upgrades < _RESTARTS:
            progress.readied = tables.readied
            if not plan.limited and stages.would_gain(space.world, problem, tables.records):
                progress.upgrades += 1
                self.restart(space, plan.book)
        return progress.outlasting
