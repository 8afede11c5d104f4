"""A path search from first node to result, through whatever happens to the world meanwhile.

An edit restarts the search while that is cheap. Otherwise it goes on without tables, and is
repaired (see `outlasting.py`). A search that began without tables also restarts when they are
ready, as that is far quicker than finishing without them.
"""

from typing import Any

import numpy as np

from pathplugin.accelerators.lower_bound import LowerBound
from pathplugin.engine import workspace
from pathplugin.engine.best_first import FOUND, PAUSED
from pathplugin.engine.workspace import Workspace
from pathplugin.runtime.memory import free_surplus
from pathplugin.runtime.tasks import Meter, Steps, Task
from pathplugin.search import problem as kernels
from pathplugin.search.goals import GoalSet
from pathplugin.search.outlasting import outlast_edits
from pathplugin.search.path_space import Scratch
from pathplugin.search.query import Query
from pathplugin.search.results import NO_LINKS, PathResult, PathStatus, price_path, status_for
from pathplugin.search.rules import Rules
from pathplugin.topology.numbering import Node
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.world import World

_RESTARTS = 3  # for edits, and as many again for tables
_NODES_TRACED_PER_WORK = 16
_COMPLETE = PathStatus.COMPLETE
_scratch_bound = LowerBound()
_guess_work = kernels.guess_work.by_class  # type: ignore[attr-defined]


class PathJob(Query):
    """Holds no memory until it is first advanced. `result` is None until it has finished."""

    __slots__ = (
        "_edited", "_is_outlasting", "_readied", "_spent", "_task", "_upgraded", "result", "space",
        "wants_tables",
    )  # fmt: skip

    def __init__(
        self, world: World, start: Node, goal: Any, options: Any,
        profile: Profile | None = None, is_scheduled: bool = False,
    ) -> None:  # fmt: skip
        Query.__init__(self, world, start, goal, options, profile, is_scheduled)
        self.wants_tables = self.plan.accelerate
        self.result: PathResult | None = None
        self.space: Workspace | None = None

    def invest(self, most: int) -> int:
        """With no scheduler to build the tables, build some. Returns the work."""
        view = self.view
        may_build = self.wants_tables and view.is_filled and not view.schedulers
        return view.tables.invest(most) if may_build else 0

    def advance(self, budget: int) -> int:
        """Returns the work done, which the last node may take a little past the budget."""
        view, work = self.view, 0
        if not view.is_filled:
            return view.fill(budget)
        space, self.space = self.space, None  # it is put back only if nothing interrupts
        if space is None:
            space = workspace.acquire()
            self._task: Task[PathResult] | None = None
            self._edited = self._upgraded = self._spent = self.expanded_before = 0
            self._is_outlasting, self._readied = False, view.tables.readied
            work = self.begin(space, self.plan.rules)
        elif not self._is_outlasting:
            work = self._catch_up(space, budget)
        if self._task is None:
            work += self._search(space, budget - work)
        if self._task is not None and (self._is_outlasting or self.version == view.version):
            work += self._task.advance(budget - work)
            if self._task.done:
                self.result = self._task.value
        self._spent += work
        self.space = space
        return work

    def estimate_work(self) -> float:
        """A guess at the nodes that the whole search takes, from the distance to the goal."""
        world, records = self.view.topology, self.view.tables.records
        goal = self.goal.first if isinstance(self.goal, GoalSet) else self.goal
        guess = _guess_work[type(world)]
        return guess(world, self.plan.rules, records, _scratch_bound, self.start, goal)  # type: ignore[no-any-return]

    def best_so_far(self) -> PathResult:
        if self.result:
            return self.result
        world, key, space = self.world, self.view.key, self.space
        nodes = (
            space.scratch.trace(space) if space else world.numbering.nodes(np.array([self.start]))
        )
        nodes, cost, links = price_path(world, key, nodes)
        expanded = self.expanded_before + space.search.expanded if space else 0
        return PathResult(world, key, None, PathStatus.IN_PROGRESS, nodes, cost, expanded, links)

    def release(self) -> int:
        """Give the search's memory back, as `Workspace.release`. Advancing it again starts over."""
        space, self.space, self._task = self.space, None, None
        chunks = space.release() if space else 0
        if chunks and not self.is_scheduled:
            free_surplus()
        return chunks

    def _search(self, space: Workspace, budget: int) -> int:
        view, search, scratch = self.view, space.search, space.scratch
        outcome = space.run(budget)
        work: int = search.work
        if self.wants_tables and (self.is_scheduled or not view.schedulers):
            view.tables.searched += work
        if outcome == PAUSED:
            return work
        problem, is_edited = scratch.problem, self.version != view.version  # by its own heuristic
        needs_more = problem.needs_pricing or self.plan.smooth or scratch.targets.slack
        if outcome == FOUND and not (needs_more or is_edited):
            nodes, expanded = scratch.read_path(space), self.expanded_before + search.expanded
            cost = problem.closest_cost
            self.result = PathResult(self.world, view.key, None, _COMPLETE, nodes, cost, expanded)
            return work + len(nodes) // _NODES_TRACED_PER_WORK
        if not is_edited and (rules := self.better_rules(scratch, outcome)):
            return work + self._restart(space, rules)
        self._task = Task(self._conclude, space, outcome)
        return work

    def _conclude(self, meter: Meter, space: Workspace, outcome: int) -> Steps[PathResult]:
        """An edit ends this task."""
        scratch: Scratch = space.scratch
        world, key, nodes = self.world, self.view.key, scratch.read_path(space)
        meter.left -= len(nodes) // _NODES_TRACED_PER_WORK
        reason = yield from self.reason(meter, scratch, outcome)
        cost, links, kept = scratch.problem.closest_cost, NO_LINKS, None
        if outcome != FOUND or scratch.problem.needs_pricing:
            nodes, cost, links = price_path(world, key, nodes)
        if self.plan.smooth:
            kept = yield from scratch.smoothing.run(meter, space.world, nodes)
        expanded = self.expanded_before + space.search.expanded
        return PathResult(
            world, key, reason, status_for(reason), nodes, cost, expanded, links, kept
        )

    def _catch_up(self, space: Workspace, budget: int) -> int:
        tables, plan = self.view.tables, self.plan
        if self.version != self.view.version:
            self._edited += 1
            if self._spent <= budget or (self.rules.uses_tables and self._edited <= _RESTARTS):
                return self._restart(space, plan.rules)
            can_go_on = self.rules is plan.repairable and self._task is None
            work = 0 if can_go_on else self._restart(space, plan.repairable)
            self._task = Task(outlast_edits, self, space, self._spent if can_go_on else 0)
            self._is_outlasting = True
            return work
        if self._readied != tables.readied and self._task is None:
            self._readied = tables.readied
            may_restart = self._upgraded < _RESTARTS and not plan.limited
            if may_restart and kernels.would_gain(space.world, space.problem, tables.records):
                self._upgraded += 1
                return self._restart(space, plan.rules)
        return 0

    def _restart(self, space: Workspace, rules: Rules) -> int:
        self._task = None
        return self.restart(space, rules)
