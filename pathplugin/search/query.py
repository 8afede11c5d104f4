"""One question put to a world, and the steps of answering it."""

import math
from numbers import Real
from typing import Any

import numpy as np

from pathplugin.accelerators.shortcuts import NO_NODE, NONE
from pathplugin.engine.best_first import AT_LIMIT, EXHAUSTED, FOUND
from pathplugin.engine.workspace import Workspace
from pathplugin.runtime.tasks import Meter, Steps
from pathplugin.search import problem as kernels
from pathplugin.search.goals import GoalSet, as_set, resolve
from pathplugin.search.options import Heuristic, cached_plan, make_plan
from pathplugin.search.path_space import Scratch
from pathplugin.search.results import PartialReason
from pathplugin.search.rules import Rules
from pathplugin.topology.base import can_leave
from pathplugin.topology.numbering import Node
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.world import World, check_world

_HEURISTIC_CALL_WORK = 60  # nodes
_LARGEST_ESTIMATE = 1e200
_PLAIN = frozenset([tuple, int])  # as nodes are mostly written
_begin, _advance = kernels.begin.by_class, kernels.advance.by_class  # type: ignore[attr-defined]


class Query:
    """A start, a goal and options, all checked."""

    __slots__ = (
        "expanded_before", "goal", "heuristic", "is_scheduled", "plan", "records", "rules", "start",
        "version", "view", "world",
    )  # fmt: skip

    expanded_before: int  # by the searches that were begun again

    def __init__(
        self, world: World, start: Node, goal: Any, options: Any,
        profile: Profile | None = None, is_scheduled: bool = False,
    ) -> None:  # fmt: skip
        try:
            index = world.numbering.index
        except AttributeError:
            check_world(world)
            raise
        self.world, self.is_scheduled, self.start = world, is_scheduled, index(start)
        self.goal = index(goal) if type(goal) in _PLAIN else resolve(world, goal)
        self.heuristic: Heuristic | None = None
        self.view = view = world.views.plain
        if options:
            own = options.pop("profile", None)
            profile = profile if own is None else own
            self.plan, self.heuristic = make_plan(view.traits, options)
        else:
            self.plan = view.default_plan = view.default_plan or cached_plan(view.traits)
        if profile is not None:
            self.view = world.views.kept(profile) if is_scheduled else world.views.casual(profile)

    def begin(self, space: Workspace, rules: Rules) -> int:
        """Start searching the world as it is now, and return the work."""
        view, goal, scratch = self.view, self.goal, space.scratch
        if scratch is None:
            scratch = space.scratch = Scratch()
        # Kernels hold only the addresses of these two.
        self.rules, self.records, self.version = rules, view.tables.records, view.version
        space.world = world = view.topology
        space.problem, space.advance = scratch.problem, _advance[type(world)]
        if self.heuristic:
            space.ask = Asker(self, self.heuristic, space)
        table, reach = scratch.one_goal, 0.0
        if isinstance(goal, GoalSet):
            table, reach = goal.table or table, goal.reach
            goal = NO_NODE if goal.table else goal.first
        work: int = _begin[type(world)](
            world,
            scratch.problem,
            space.search,
            rules,
            self.records,
            table,
            self.start,
            goal,
            reach,
        )
        if work >= 0:
            return work
        space.fit()
        return self.begin(space, rules)

    def restart(self, space: Workspace, rules: Rules) -> int:
        self.expanded_before += 0 if self.plan.limited else space.search.expanded
        return self.begin(space, rules)

    def better_rules(self, scratch: Scratch, outcome: int) -> Rules | None:
        """The rules to search again with, if a finished search has not given what is owed."""
        plan = self.plan
        is_exact = plan.optimal or self.rules is not plan.rules
        if outcome == EXHAUSTED:
            if self.rules.uses_tables and (self.is_scheduled or not self.view.schedulers):
                self.view.tables.doubt_components()
            # Shortcuts may have skipped the closest node, and other orders the cheapest way to it.
            return None if is_exact and scratch.problem.shortcuts == NONE else plan.thorough
        return plan.exact if outcome == FOUND and scratch.targets.slack and not is_exact else None

    def reason(self, meter: Meter, scratch: Scratch, outcome: int) -> Steps[PartialReason | None]:
        """Why a finished search fell short, if it did."""
        if outcome == FOUND and not scratch.targets.slack:
            return None
        if outcome == AT_LIMIT:
            return PartialReason.NODE_LIMIT
        world, goal = self.view.topology, self.goal
        costs = world.array("costs")
        if costs[self.start] == math.inf and not can_leave(world, self.start):
            return PartialReason.START_BLOCKED
        if isinstance(goal, GoalSet):
            is_blocked = yield from goal.is_blocked(meter, world)
        else:
            is_blocked = costs[goal] == math.inf
        return PartialReason.GOAL_BLOCKED if is_blocked else PartialReason.UNREACHABLE


class Asker:
    """Answers the kernel's requests for a user's heuristic."""

    def __init__(self, query: Query, heuristic: Heuristic, space: Workspace) -> None:
        self._describe, self._heuristic = query.world.numbering.describe, heuristic
        self._problem, self._search = space.problem, space.search
        members = np.concatenate([batch for batch, _ in as_set(query.goal).members(space.world)])
        self._goals = [*map(self._describe, members.tolist())]

    def __call__(self) -> int:
        search = self._search
        value = self.estimate(search.successors[search.relaxed - 1].node)
        kernels.accept_estimate(self._problem, search, value)
        return _HEURISTIC_CALL_WORK * len(self._goals)

    def estimate(self, node: int) -> float:
        here = self._describe(node)
        values = [self._heuristic(here, goal) for goal in self._goals]
        for value in values:
            if not (isinstance(value, float | Real) and value >= 0):
                raise ValueError(f"the heuristic gave {value!r} at {here}: it must be 0 or more")
        return min(float(min(values)), _LARGEST_ESTIMATE)
