"""One question put to a world."""

from numbers import Real
from typing import Any

import numpy as np

from pathplugin.accelerators.shortcuts import NO_NODE
from pathplugin.engine.workspace import Workspace
from pathplugin.search import stages
from pathplugin.search.goals import GoalSet, as_set, resolve
from pathplugin.search.options import Heuristic, cached_plan, make_plan
from pathplugin.search.path_space import Scratch
from pathplugin.search.problem import PathProblem, accept_estimate
from pathplugin.search.results import PathResult
from pathplugin.search.rules import BY_TOTAL, Rulebook
from pathplugin.topology.numbering import Node
from pathplugin.worlds.overlays import overlaid
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.world import World, check_world

_HEURISTIC_CALL_WORK = 60  # nodes
_LARGEST_ESTIMATE = 1e200
_PLAIN = frozenset([tuple, int])  # as nodes are mostly written
_pose, _advance = stages.pose.by_class, stages.advance.by_class  # type: ignore[attr-defined]


class Query:
    """A start, a goal and options, all checked. It is answered by a `PathJob`."""

    __slots__ = (
        "book", "expanded_before", "goal", "heuristic", "is_scheduled", "plan", "profile",
        "records", "result", "space", "start", "version", "view", "world",
    )  # fmt: skip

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
        self.heuristic: Heuristic | None = None
        self.result: PathResult | None = None
        self.space: Workspace | None = None
        self.expanded_before = 0  # by the searches that an edit or new tables cut short
        if options and (own := options.pop("profile", None)) is not None:
            profile = own
        if options:
            self.plan, self.heuristic = make_plan(view.traits, options)
        else:
            self.plan = view.default_plan = view.default_plan or cached_plan(view.traits)
        self.profile = profile
        if profile is not None:
            self.view = world.views.kept(profile) if is_scheduled else world.views.casual(profile)
        if options:
            self.view = overlaid(self.view, view, numbering, options)
            has_extra = type(self.goal) is GoalSet and self.goal.extra is not None
            if has_extra and self.plan.book.rules.order != BY_TOTAL:
                raise ValueError(
                    f"algorithm={options['algorithm']!r} ignores costs, and so the extra_costs "
                    "of AnyOf: use 'astar' or 'dijkstra'"
                )

    @property
    def builds_tables(self) -> bool:
        """Whether some are due, with no scheduler to build them."""
        view = self.view
        return self.plan.accelerate and view.tables.is_due and not view.schedulers

    def invest(self, most: int) -> int:
        """Build some, if so. Returns the work."""
        return self.view.tables.invest(most) if self.builds_tables and self.view.is_filled else 0

    def report(self, work: int, problem: PathProblem | None) -> None:
        """Tell the tables how much searching they could have saved, and if they misled."""
        view = self.view
        if self.plan.accelerate and (self.is_scheduled or not view.schedulers):
            view.tables.searched += work
            if problem and problem.ran_dry:
                problem.ran_dry = False
                view.tables.doubt_components()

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
        return _HEURISTIC_CALL_WORK * len(self._goals)

    def estimate(self, node: int) -> float:
        here, shape = self._numbering.describe(node), self._numbering.shape
        values = [self._heuristic(here, goal) for goal in self._goals]
        if shape != self._numbering.shape:
            raise RuntimeError("a heuristic must not add nodes to the graph that is being searched")
        for value in values:
            if not (isinstance(value, float | Real) and value >= 0):
                raise ValueError(f"the heuristic gave {value!r} at {here}: it must be 0 or more")
        return min(float(min(values)), _LARGEST_ESTIMATE)
