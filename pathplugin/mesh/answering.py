"""Answering a sheet's rows, through whatever happens to the mesh meanwhile.

A search runs to its end, whatever is edited. Rows that an edit may have spoilt are then searched
again, in rounds, until none is left or the edits have outrun it.
"""

from functools import partial
from typing import Any

import numpy as np

from pathplugin.engine.best_first import FOUND
from pathplugin.mesh import stages
from pathplugin.mesh.options import DEFAULT_PLAN, DEFAULT_RULES, plan_for
from pathplugin.mesh.records import EVERYWHERE
from pathplugin.mesh.sheet import ONE_EACH, Row, Sheet, doubt_rows, make_do
from pathplugin.mesh.space import MeshSpace
from pathplugin.runtime.tasks import CALL_WORK, Meter, Steps
from pathplugin.search.asking import HEURISTIC_CALL_WORK, Asking, least_estimate
from pathplugin.search.goals import AnyOf, Within
from pathplugin.search.repairs import SHORTEST_ROUND, Repairs
from pathplugin.search.results import NO_LINKS, SHORTFALLS, PathResult, as_provisional
from pathplugin.worlds.profile import Profile

_read = Row.reader(
    "cost", "first", "length", "expanded", "shortfall", "link_count", "is_provisional"
)


class MeshQuery(Asking):
    """Holds no memory until it is first advanced. `result` is None until it has finished."""

    __slots__ = ("goals", "mesh", "rules", "task")

    def __init__(
        self, world: Any, shared: AnyOf | Within | None, options: Any, profile: Profile | None,
        is_scheduled: bool,
    ) -> None:  # fmt: skip
        self.world, self.is_scheduled, self.view = world, is_scheduled, world.views.plain
        self.plan, self.rules, self.heuristic = DEFAULT_PLAN, DEFAULT_RULES, None
        self.goals = ONE_EACH if shared is None else world.numbering.goals(shared)
        self.profile = profile
        self.result: Any = None
        self.space: MeshSpace | None = None
        self.task: Any = None
        if options or profile is not None:
            self.choose(options, plan_for, getattr(shared, "extra_costs", None) is not None)
            self.rules = self.plan.book.rules

    def release(self) -> int:
        """Give the memory back. Advancing it again starts the row that it was at over."""
        space, self.space, self.task = self.space, None, None
        return space.release() if space else 0

    def estimate(self, row: Row, x: float, y: float) -> float:
        """By the user's heuristic."""
        assert self.heuristic
        shared = [goal[:2] for goal in self.goals.array("points").tolist()]
        return least_estimate(self.heuristic, (x, y), shared or [(row.goal_x, row.goal_y)])

    def pose(self, space: MeshSpace, sheet: Sheet) -> None:
        """Kernels hold only the addresses of the mesh and its tables, so this keeps them alive."""
        view = self.view
        self.mesh, self.records = view.mesh, view.tables.records
        space.suit(view.topology)
        space.problem.other_sheet = None if sheet is space.sheet else sheet
        space.ask = partial(self._ask, space) if self.heuristic else None
        stages.pose(space.problem, self.mesh, self.records, self.rules, sheet)

    def run(self, meter: Meter, space: MeshSpace, sheet: Sheet) -> Steps[None]:
        """Answer the rows that wait, of a sheet that has been posed."""
        view = self.view
        while sheet.done < len(sheet.waiting):
            if self.records is not view.tables.records or self.mesh is not view.mesh:
                self.pose(space, sheet)
            sheet.version = view.version
            outcome = space.run(max(meter.left, 1))
            meter.left -= space.search.work
            self.report(space.search.work)
            if outcome != FOUND:
                yield

    def answer(self, meter: Meter, space: MeshSpace, sheet: Sheet, version: int) -> Steps[None]:
        """The same, so that every row is right at the end. It was posed at this `version`."""
        view, rows = self.view, sheet.array("rows")
        yield from self.run(meter, space, sheet)
        repairs = Repairs(meter, view, version)
        while not repairs.is_current or rows["is_stale"].any():
            edits, latest = view.edits_since(repairs.version), view.version
            is_outrun = repairs.is_outrun
            repairs.start_afresh()
            meter.raise_to(SHORTEST_ROUND)
            rows["is_stale"] |= edits is None
            for age, edit in enumerate(edits or ()):
                box = EVERYWHERE if edit.undercuts else edit.bounds
                work = doubt_rows(view.mesh, sheet, latest - age, box, edit.opened)
                meter.left -= CALL_WORK + work
                if meter.left <= 0 and not is_outrun:
                    yield
            stale = np.flatnonzero(rows["is_stale"]).astype(np.int32)
            if len(stale) == 0:
                continue
            sheet.waiting, sheet.done = stale, 0
            if is_outrun:
                meter.left -= make_do(view.mesh, view.topology.nearest, sheet)
                return
            self.pose(space, sheet)
            yield from self.run(meter, space, sheet)

    def _ask(self, space: MeshSpace) -> int:
        search, problem = space.search, space.problem
        corner = self.mesh.corners[search.successors[search.relaxed - 1].node]
        stages.accept_estimate(problem, search, self.estimate(problem.row, corner.x, corner.y))
        return HEURISTIC_CALL_WORK * max(len(self.goals.points), 1)


def result_of(world: Any, key: Any, sheet: Sheet, row: Row, version: int | None) -> PathResult:
    cost, first, length, expanded, shortfall, link_count, is_provisional = _read(row)
    nodes, links = sheet.pairs[first : first + length].copy(), NO_LINKS
    if link_count:
        links = np.flatnonzero(sheet.array("by_link")[first : first + length - 1])
    reason = SHORTFALLS[shortfall]
    result = PathResult(world, key, reason, nodes, cost, expanded, links, None, version)
    return as_provisional(result) if is_provisional else result
