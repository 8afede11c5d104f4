"""The search for one path on a mesh."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.engine.best_first import FOUND
from pathplugin.mesh import stages
from pathplugin.mesh.answering import MeshQuery, result_of
from pathplugin.mesh.options import DEFAULT_RULES
from pathplugin.mesh.sheet import ONE_EACH
from pathplugin.mesh.space import MeshSpace, acquire
from pathplugin.runtime.tasks import LONGEST_SLICE
from pathplugin.search.goals import AnyOf, Within
from pathplugin.search.results import NO_LINKS, PathResult, as_in_progress, price_path
from pathplugin.topology.base import PAGE_SIZE
from pathplugin.worlds.profile import Profile

_SETS = AnyOf, Within


class MeshJob(MeshQuery):
    __slots__ = ("goal", "start")

    def __init__(
        self, world: Any, start: Any, goal: Any, options: Any,
        profile: Profile | None = None, is_scheduled: bool = False,
    ) -> None:  # fmt: skip
        territory = world.numbering
        is_set = isinstance(goal, _SETS)
        self.start = territory.point(start)
        self.goal = (0.0, 0.0) if is_set else territory.point(goal)
        MeshQuery.__init__(self, world, goal if is_set else None, options, profile, is_scheduled)

    @staticmethod
    def at_once(world: Any, start: Any, goal: Any) -> PathResult | None:
        """The plainest `find_path`, for which making a job would add a tenth to the time."""
        view, point = world.views.plain, world.numbering.point
        tables = view.tables
        if tables.searched >= tables.due_from or isinstance(goal, _SETS) or not view.is_filled:
            return None
        (x, y), (to_x, to_y), space = point(start), point(goal), acquire()
        space.suit(view.topology)
        sheet, problem, records = space.sheet, space.problem, tables.records
        space.pose(problem, view.mesh, records, DEFAULT_RULES, sheet, ONE_EACH, 0, x, y, to_x, to_y)
        outcome = space.advance(view.topology, problem, space.search, LONGEST_SLICE)
        while outcome != FOUND:
            outcome = space.run(LONGEST_SLICE)
        result = result_of(world, None, sheet, space.row, None)
        space.release()
        return result

    def begin(self, space: MeshSpace) -> None:
        view, (x, y), (to_x, to_y) = self.view, self.start, self.goal
        self.sheet, self.version = sheet, version = space.sheet, view.version
        self.mesh, self.records = mesh, records = view.topology.taken, view.tables.records
        self.spent, self.repairs = 0, None
        space.suit(view.topology)
        problem, rules, goals = space.problem, self.rules, self.goals
        space.pose(problem, mesh, records, rules, sheet, goals, version, x, y, to_x, to_y)
        if self.heuristic:
            self.pose(space, sheet)

    def make_result(self, space: MeshSpace) -> PathResult:
        return result_of(self.world, self.view.key, space.sheet, space.row, None)

    def estimate_work(self) -> float:
        goal = self.goal if self.goals is ONE_EACH else self.goals.array("points")[0].item()[:2]
        return 40 + 4 * math.dist(self.start, goal) / float(self.view.topology.spacing())

    def best_so_far(self) -> PathResult:
        if self.result:
            return self.result  # type: ignore[no-any-return]
        self.view.settle()
        world, key, space = self.world, self.view.key, self.space
        nodes: Any = np.array([self.start], np.float64)
        cost, links, expanded = 0.0, NO_LINKS, 0
        if space and space.problem.stage >= stages.SEARCHING and self.view.is_filled:
            while not stages.trace_so_far(space.world, space.problem, space.search):
                space.sheet.make_room()
            nodes = result_of(world, key, space.sheet, space.row, None).nodes.copy()
            (nodes, cost, links), expanded = price_path(world, key, nodes), space.search.expanded
        return as_in_progress(PathResult(world, key, None, nodes, cost, expanded, links))

    def labelled(self) -> tuple[NDArray[Any], ...]:
        """Each point that it has seen, with its parent, `g`, `h` and whether it is closed."""
        space = self.space
        assert space
        found = stages.Labelled.zeros(PAGE_SIZE * space.labels.touched_count)
        found = found[: stages.list_labelled(space.world, space.problem, space.search, found)]
        nodes = np.column_stack([found["x"], found["y"]])
        if self.heuristic:
            found["h"] = [self.estimate(space.row, x, y) for x, y in nodes.tolist()]
        parents = np.column_stack([found["parent_x"], found["parent_y"]])
        return nodes, parents, found["g"], found["h"], found["is_closed"]
