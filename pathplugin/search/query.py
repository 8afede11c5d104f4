"""One question put to a world."""

from functools import partial
from typing import Any

import numpy as np

from pathplugin.engine.workspace import Workspace
from pathplugin.search import stages
from pathplugin.search.asking import HEURISTIC_CALL_WORK, Asking, least_estimate
from pathplugin.search.goals import GoalSet, as_set, resolve
from pathplugin.search.options import Heuristic, Plan, cached_plan, make_plan
from pathplugin.search.path_space import Scratch
from pathplugin.search.problem import PathProblem, accept_estimate
from pathplugin.search.results import PathResult
from pathplugin.search.rules import Rulebook
from pathplugin.topology.numbering import NO_NODE, Node
from pathplugin.worlds.overlays import overlaid
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.view import View
from pathplugin.worlds.world import World, check_world

_PLAIN = frozenset([tuple, int])  # as nodes are mostly written
_OVERLAYS = frozenset(["avoid", "extra_costs"])  # the options that have no bearing on a plan
_pose, _advance = stages.pose.by_class, stages.advance.by_class  # type: ignore[attr-defined]


def default_plan(view: View) -> Plan:
    plan = view.default_plan = view.default_plan or cached_plan(view.traits)
    return plan


class Query(Asking):
    """A start, a goal and options, all checked. It is answered by a `PathJob`."""

    __slots__ = ("book", "expanded_before", "goal", "start", "version")

    view: View

    def __init__(
        self, world: World, start: Node, goal: Any, options: Any,
        profile: Profile | None = None, is_scheduled: bool = False,
    ) -> None:  # fmt: skip
        try:
            numbering = world.numbering
        except AttributeError:
            check_world(world)
            raise
        self.world, self.is_scheduled, self.start = world, is_scheduled, numbering.index(start)
        self.goal = numbering.index(goal) if type(goal) in _PLAIN else resolve(world, goal)
        self.view = view = world.views.plain
        self.heuristic, self.profile = None, profile
        self.result: PathResult | None = None
        self.space: Workspace | None = None
        self.expanded_before = 0  # by the searches that an edit or new tables cut short
        self.plan = view.default_plan or default_plan(view)
        if options or profile is not None:
            if profile is not None or not options.keys() <= _OVERLAYS:
                has_extra_costs = type(self.goal) is GoalSet and self.goal.extra is not None
                self.choose(options, partial(make_plan, view.traits), has_extra_costs)
            if options:
                self.view = overlaid(self.view, view, numbering, options)

    def pose(self, space: Workspace, book: Rulebook) -> None:
        """Put the question to the world as it is now. The workspace must be run before any edit."""
        view, goal, scratch = self.view, self.goal, space.scratch
        if scratch is None:
            scratch = space.scratch = Scratch()
        # Kernels hold only the addresses of the first two.
        self.book, self.records, self.version = book, view.tables.records, view.version
        space.world = world = view.topology
        space.problem = problem = scratch.problem
        space.advance = _advance[type(world)]
        table, reach = scratch.one_goal, 0.0
        if type(goal) is GoalSet:
            table, reach = goal.table or table, goal.reach
            goal = NO_NODE if goal.table else goal.first
        _pose[PathProblem](problem, book, self.records, table, self.start, goal, reach)
        if self.heuristic:
            space.ask = Asker(self, self.heuristic, space)

    def take_over(self, other: "Query") -> None:
        """Count as posed when another was, whose workspace has gone on to this question."""
        self.book, self.records, self.version = other.book, other.records, other.version

    def restart(self, space: Workspace, book: Rulebook) -> None:
        self.expanded_before = 0 if self.plan.limited else self.expanded(space)
        self.pose(space, book)

    def expanded(self, space: Workspace) -> int:
        problem: PathProblem = space.scratch.problem
        under_way = space.search.expanded if problem.stage == stages.SEARCHING else 0
        return self.expanded_before + problem.answer.expanded + under_way


class Asker:
    """Answers the kernel's requests for a user's heuristic."""

    def __init__(self, query: Query, heuristic: Heuristic, space: Workspace) -> None:
        self._numbering, self._heuristic = query.world.numbering, heuristic
        self._problem, self._search = space.problem, space.search
        members = np.concatenate([batch for batch, _ in as_set(query.goal).members(space.world)])
        self._goals = [*map(self._numbering.describe, members.tolist())]

    def __call__(self) -> int:
        search = self._search
        value = self.estimate(search.successors[search.relaxed - 1].node)
        accept_estimate(self._problem, search, value)
        return HEURISTIC_CALL_WORK * len(self._goals)

    def estimate(self, node: int) -> float:
        here, shape = self._numbering.describe(node), self._numbering.shape
        value = least_estimate(self._heuristic, here, self._goals)
        if shape != self._numbering.shape:
            raise RuntimeError("a heuristic must not add nodes to the graph that is being searched")
        return value
