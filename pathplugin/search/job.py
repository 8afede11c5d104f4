"""A path search from first node to result, through whatever happens to the world meanwhile.

An edit restarts the search while that is cheap. Otherwise it goes on without shortcuts, and is
repaired (see `outlasting.py`). A search that began without tables also restarts when they are
ready, as that is far quicker than finishing without them.
"""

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


class PathJob(Query):
    """Holds no memory until it is first advanced. `result` is None until it has finished."""

    result: PathResult | None = None
    space: Workspace | None = None
    _outlasting: Task[PathResult] | None = None
    _spent = _edited = _upgraded = _readied = 0

    @property
    def wants_tables(self) -> bool:
        return self.plan.accelerate

    def advance(self, budget: int) -> int:
        """Returns the work done, which the last node may take a little past the budget."""
        view, plan, space = self.view, self.plan, self.space
        if not view.is_filled:
            return view.fill(budget)
        if space is None:
            space = workspace.acquire()
            self.pose(space, plan.book)
        else:
            task, self._outlasting, self.space = self._outlasting, None, None
            if task := self._catch_up(space, budget, task):
                work = task.advance(budget)
                self._spent, self.result = self._spent + work, task.value if task.done else None
                self.report(work, space.scratch.problem)
                self._outlasting, self.space = task, space  # if nothing has interrupted it
                return work
        search, scratch = space.search, space.scratch
        outcome = space.advance(view.topology, scratch.problem, search, budget)
        if outcome >= NEEDS_PAGES:
            outcome = space.supply(outcome, budget)
        work = search.work
        if outcome == PAUSED or self.version != view.version:  # its own heuristic may edit
            self._spent, self._readied = self._spent + work, view.tables.readied
            self.report(work, scratch.problem)
        else:
            self.result = result = scratch.result(
                self.world, view, plan.smooth, self.expanded_before
            )
            self.report(work, scratch.problem if result._reason else None)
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
        space, self.space, self._outlasting = self.space, None, None
        chunks = space.release() if space else 0
        if chunks and not self.is_scheduled:
            free_surplus()
        return chunks

    def _catch_up(
        self, space: Workspace, budget: int, task: Task[PathResult] | None
    ) -> Task[PathResult] | None:
        """Returns a task, if one is to take the search over."""
        tables, plan, problem = self.view.tables, self.plan, space.scratch.problem
        uses_tables = plan.book.rules.uses_tables
        if task and not (uses_tables and 4 * self._spent <= budget):
            return task
        if task or self.version != self.view.version:
            self._edited += 1
            is_cheap = uses_tables and self._edited <= _RESTARTS and self._spent <= _CHEAP
            if self._spent > budget and not is_cheap:
                can_go_on = self.book is plan.repairable and problem.stage == stages.SEARCHING
                if not can_go_on:
                    self.restart(space, plan.repairable)
                return Task(outlast_edits, self, space, self._spent if can_go_on else 0)
            self.restart(space, plan.book)
        elif self._readied != tables.readied and self._upgraded < _RESTARTS:
            self._readied = tables.readied
            if not plan.limited and stages.would_gain(space.world, problem, tables.records):
                self._upgraded += 1
                self.restart(space, plan.book)
        return None
