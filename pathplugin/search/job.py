"""A path search from first node to result, through whatever happens to the world meanwhile.

An edit restarts the search, which keeps the result optimal. If edits keep landing, the search
carries on through them instead (see churn.py). A search that began without tables restarts when
they are ready, as that is far quicker than finishing without them.
"""

from typing import Any

import numpy as np

from pathplugin import workspace
from pathplugin.chores import Chore, Meter, Steps
from pathplugin.kernels import paths
from pathplugin.kernels.state import FOUND, PAUSED, Rules, State
from pathplugin.search import churn
from pathplugin.search.goals import GoalSet
from pathplugin.search.query import Query
from pathplugin.search.results import NO_LINKS, PartialReason, PathResult, PathStatus, priced_result
from pathplugin.workspace import Nodes, Workspace
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.world import Node, World

_RESTARTS = 3  # for edits, and as many again for tables
_NODES_TRACED_PER_WORK = 16
_COMPLETE, _PARTIAL = PathStatus.COMPLETE, PathStatus.PARTIAL


class PathJob(Query):
    """Holds no memory until it is first advanced. `result` is None until it has finished."""

    __slots__ = (
        "_chore", "_edited", "_expanded", "_revision", "_rules", "_upgraded", "_version", "result",
        "space", "wants_tables",
    )  # fmt: skip

    def __init__(
        self, world: World, start: Node, goal: Any, options: Any, profile: Profile | None = None
    ) -> None:
        Query.__init__(self, world, start, goal, options, profile)
        self.wants_tables = self.plan.accelerate
        self.result: PathResult | None = None
        self.space: Workspace | None = None
        self._chore: Chore[PathResult] | None = None
        self._upgraded = self._expanded = 0

    def advance(self, budget: int) -> int:
        """Returns the work done, which the last node may take a little past the budget."""
        chart, space, work = self.chart, self.space, 0
        if space is None:
            if chart.groundwork:
                return chart.lay_groundwork(budget)
            space = self.space = workspace.acquire()
            self._rules, self._edited = self.plan.rules, 0
            self._version, self._revision = chart.version, chart.revision
            work = self.begin(space, self._rules)
        elif self._revision != chart.revision:
            work = self._catch_up(space)
        if self._chore:
            return work + self._advance_chore(self._chore, budget - work)

        state = space.state
        outcome = space.run(budget - work)
        work += state.work
        if self.plan.accelerate:
            chart.searched += work
        if outcome == PAUSED:
            return work
        reason = None
        if outcome != FOUND or state.diverted:
            if rules := self.better_rules(state, self._rules):
                return work + self._restart(space, rules)
            reason = self.reason(state)
        nodes = space.trace(self.world.is_graph)
        work += len(nodes) // _NODES_TRACED_PER_WORK
        kept = None
        if self.plan.smooth:
            smoothing, kept = space.smooth(chart.layer, nodes, budget - work, False)
            work += smoothing
            if kept is None:
                self._chore = Chore(_smoothed, self, space, reason, nodes)
                return work
        self.result = self._conclude(space, reason, nodes, kept)
        return work

    def _conclude(
        self, space: Workspace, reason: PartialReason | None, nodes: Nodes, kept: Nodes | None
    ) -> PathResult:
        world, chart, state = self.world, self.chart, space.state
        status, expanded = _PARTIAL if reason else _COMPLETE, self._expanded + state.expanded
        is_found = reason is None or state.outcome == FOUND
        if is_found and self._version == chart.version and not state.needs_pricing:
            cost = state.closest_cost
            return PathResult(world, chart, reason, status, nodes, cost, expanded, NO_LINKS, kept)
        return priced_result(world, chart, reason, status, nodes, expanded, kept)

    @property
    def expanded(self) -> int:
        return self._expanded + (self.space.state.expanded if self.space else 0)

    def estimate_work(self) -> float:
        """A guess at the nodes that the whole search takes, from the distance to the goal."""
        goal, layer = self.goal, self.chart.layer
        if isinstance(goal, GoalSet):
            goal = goal.first
        steps = paths.steps_apart(layer, self.start, goal)
        if self.plan.jumps and layer.jumps_ready:
            return steps
        return steps * (1 + steps / 8)

    def best_so_far(self) -> PathResult:
        if self.result:
            return self.result
        if self.space and not self.space.state.scan_radius:
            nodes = self.space.trace(self.world.is_graph)
        else:
            nodes = self.world._nodes(np.array([self.start]))
        status = PathStatus.IN_PROGRESS
        return priced_result(self.world, self.chart, None, status, nodes, self.expanded)

    def release(self) -> None:
        """Give the search's memory back. If it is advanced again, it starts over."""
        space = self.space
        if space:
            self.space = self._chore = None
            space.release()

    def _catch_up(self, space: Workspace) -> int:
        edited, self._revision = self._version != self.chart.version, self.chart.revision
        if edited and self._edited < _RESTARTS:
            self._edited += 1
            return self._restart(space, self.plan.rules)
        if self._upgraded < _RESTARTS and self._lacks_ready_tables(space.state):
            self._upgraded += 1
            return self._restart(space, self.plan.rules)
        if edited and self._edited == _RESTARTS:
            self._edited += 1
            self._chore = Chore(_outlasted, self, space, self._rules, self._version)
        return 0

    def _lacks_ready_tables(self, state: State) -> bool:
        plan, layer = self.plan, self.chart.layer
        if plan.limited or state.jumping or state.signposted:
            return False
        if plan.jumps and layer.jumps_ready:
            return True
        unguided = plan.rules.may_use_landmarks and not state.aim.landmarks
        return unguided and layer.landmarks_ready == layer.landmark_count

    def _restart(self, space: Workspace, rules: Rules) -> int:
        self._expanded = 0 if self.plan.limited else self.expanded
        self._rules, self._chore, self._version = rules, None, self.chart.version
        self._edited = min(self._edited, _RESTARTS)
        return self.begin(space, rules)

    def _advance_chore(self, chore: Chore[PathResult], budget: int) -> int:
        work = chore.advance(max(budget, 1))
        if chore.done:
            self.result = chore.value
        return work


def _smoothed(
    meter: Meter, job: PathJob, space: Workspace, reason: PartialReason | None, nodes: Nodes
) -> Steps[PathResult]:
    while True:
        work, kept = space.smooth(job.chart.layer, nodes, meter.left, True)
        meter.left -= work
        if kept is not None:
            return job._conclude(space, reason, nodes, kept)
        yield


def _outlasted(
    meter: Meter, job: PathJob, space: Workspace, rules: Rules, version: int
) -> Steps[PathResult]:
    nodes, kept = (yield from churn.outlast_edits(meter, job, space, rules, version)), None
    if job.plan.smooth:  # with no pause, in which an edit could block a line
        work, kept = space.smooth(job.chart.layer, nodes, 1 << 40, False)
        meter.left -= work
    return job._conclude(space, job.reason(space.state), nodes, kept)
