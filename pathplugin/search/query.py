"""One question put to a world, and the steps of answering it that need no clock or budget."""

import math
from numbers import Real
from typing import Any

import numpy as np

from pathplugin.kernels import best_first
from pathplugin.kernels.state import AT_LIMIT, EXHAUSTED, FOUND, Rules, State
from pathplugin.search.goals import GoalSet, resolve
from pathplugin.search.options import Heuristic, cached_plan, make_plan
from pathplugin.search.results import PartialReason, price_steps
from pathplugin.workspace import Workspace
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.world import Node, World

_HEURISTIC_CALL_WORK = 60  # nodes
_LARGEST_ESTIMATE = 1e200
_PLAIN = frozenset([tuple, int])  # as nodes are mostly written


class Query:
    """A start, a goal and options, all checked."""

    __slots__ = ("chart", "goal", "heuristic", "plan", "start", "world")

    def __init__(
        self, world: World, start: Node, goal: Any, options: Any, profile: Profile | None = None
    ) -> None:
        self.world = world
        try:
            self.start = world._index(start)
        except AttributeError:
            check_world(world)
            raise
        self.goal = world._index(goal) if type(goal) in _PLAIN else resolve(world, goal)
        self.heuristic: Heuristic | None = None
        self.chart = chart = world._chart
        if options:
            own = options.pop("profile", None)
            profile = profile if own is None else own
            self.plan, self.heuristic = make_plan(chart.kind, options)
        else:
            self.plan = chart.default_plan = chart.default_plan or cached_plan(chart.kind)
        if profile is not None:
            self.chart = world._chart_for(profile)

    def begin(self, space: Workspace, rules: Rules) -> int:
        """Start searching, and return the work."""
        goal = self.goal
        if self.heuristic:
            space.ask = Asker(self, self.heuristic)
        if type(goal) is int:
            return space.begin(self.chart.layer, rules, self.start, goal)
        assert isinstance(goal, GoalSet)
        if goal.table is None:
            return space.begin(self.chart.layer, rules, self.start, goal.first, goal.reach)
        # A copy, as the next search to use this state writes its own goal there.
        space.state.goals = goal.table.view(np.uint8).copy().view(goal.table.dtype)
        space.state.goal_count = len(goal.table)
        return space.begin(self.chart.layer, rules, self.start, best_first.NO_NODE, goal.reach)

    def better_rules(self, state: State, rules: Rules) -> Rules | None:
        """The rules to search again with, if a finished search has not given what is owed."""
        plan = self.plan
        is_exact = plan.optimal or rules is not plan.rules
        if state.outcome == EXHAUSTED:
            if rules.may_use_regions:
                self.chart.refresh_regions()
            # Tables may have skipped the closest node, and other orders the cheapest way to it.
            return None if is_exact and not (state.jumping or state.signposted) else plan.thorough
        return plan.exact if state.outcome == FOUND and state.diverted and not is_exact else None

    def reason(self, state: State) -> PartialReason | None:
        """Why a finished search fell short, if it did."""
        if state.outcome == FOUND and not state.diverted:
            return None
        if state.outcome == AT_LIMIT:
            return PartialReason.NODE_LIMIT
        costs = self.chart.layer.array("costs")
        if costs[self.start] == math.inf and not self._can_leave_start():
            return PartialReason.START_BLOCKED
        goal = self.goal
        blocked = (
            goal.is_blocked(self.world, costs)
            if isinstance(goal, GoalSet)
            else costs[goal] == math.inf
        )
        return PartialReason.GOAL_BLOCKED if blocked else PartialReason.UNREACHABLE

    def _can_leave_start(self) -> bool:
        layer = self.chart.layer
        edge = layer.first_edge[self.start] if layer.has_edges else 0
        while edge:
            step = self.world._nodes(np.array([self.start, layer.edges[edge].target]))
            if price_steps(self.chart, step)[0][0] < math.inf:
                return True
            edge = layer.edges[edge].next
        return bool(layer.array("moves")[self.start])


class Asker:
    """Answers the kernel's requests for a user's heuristic."""

    def __init__(self, query: Query, heuristic: Heuristic) -> None:
        self._world, self._heuristic, self._width = query.world, heuristic, query.chart.layer.width
        goals = (
            query.goal.members(query.world).tolist()
            if isinstance(query.goal, GoalSet)
            else [query.goal]
        )
        self._goals = [query.world._position(goal) for goal in goals]

    def __call__(self, state: State) -> int:
        successor = state.successors[state.relaxed - 1]
        value = self.estimate(successor.y * self._width + successor.x)
        best_first.accept_estimate(state, value)
        return _HEURISTIC_CALL_WORK * len(self._goals)

    def estimate(self, node: int) -> float:
        here = self._world._position(node)
        values = [self._heuristic(here, goal) for goal in self._goals]
        for value in values:
            if not (isinstance(value, float | Real) and value >= 0):
                raise ValueError(f"the heuristic gave {value!r} at {here}: it must be 0 or more")
        return min(float(min(values)), _LARGEST_ESTIMATE)


def check_world(world: object) -> None:
    if not isinstance(world, World):
        raise TypeError(
            f"world must be a Grid, a HexGrid or a Graph, not {type(world).__name__}: "
            "wrap an array of costs as Grid(costs)"
        )
