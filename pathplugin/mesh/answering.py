"""Answering a sheet's rows, through whatever happens to the mesh meanwhile.

A search runs to its end, whatever is edited. Rows that an edit may have spoilt are then searched
again, in rounds, until none is left or the edits have outrun it. Worker threads only run the
kernel, between `set_out` and `come_back`.
"""

from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np

from pathplugin.engine.best_first import FOUND
from pathplugin.mesh import stages
from pathplugin.mesh.options import DEFAULT_PLAN, DEFAULT_RULES, plan_for
from pathplugin.mesh.records import EVERYWHERE
from pathplugin.mesh.sheet import ONE_EACH, Row, Sheet, doubt_rows, make_do
from pathplugin.mesh.space import MeshSpace, acquire
from pathplugin.runtime.tasks import CALL_WORK, Meter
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

    __slots__ = ("goals", "mesh", "meter", "repairs", "rules", "sheet", "spent", "version")

    sheet: Sheet
    meter: Meter
    repairs: Repairs | None
    spent: int
    version: int  # of the last edit that its rows have been checked against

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
        if options or profile is not None:
            self.choose(options, plan_for, getattr(shared, "extra_costs", None) is not None)
            self.rules = self.plan.book.rules

    def advance(self, budget: int) -> int:
        if not self.view.is_filled:
            return self.view.fill(budget)  # type: ignore[no-any-return]
        space, work, most = self._ready(None), 0, budget
        while True:
            outcome = space.run(most)
            work += self.come_back(space, outcome, space.search.work, budget - work)
            if (
                self.result is not None
                or outcome != FOUND
                or space.problem.stage == stages.ANSWERED
            ):
                return work
            space, most = self._ready(None), max(budget - work, SHORTEST_ROUND)

    def set_out(self, guest: MeshSpace | None, budget: int) -> MeshSpace:
        """As `PathJob.set_out`."""
        space = self._ready(guest)
        self.space = None if guest else space
        return space

    def come_back(self, space: MeshSpace, outcome: int, work: int, budget: int = 0) -> int:
        """After a slice. Returns its work, with that of checking the rows."""
        view, self.space = self.view, None
        self.report(work)
        self.spent, is_right = self.spent + work, outcome == FOUND
        if is_right and (self.repairs or self.version != view.version):
            before = self.spent
            is_right = view.is_filled and self._check(space, max(budget - work, SHORTEST_ROUND))
            work += self.spent - before
        if is_right:
            self.result = self.make_result(space)
        self.space = space
        return work

    def release(self) -> int:
        """Give the memory back. Advancing it again starts the row that it was at over."""
        space, self.space = self.space, None
        return space.release() if space else 0

    @abstractmethod
    def begin(self, space: MeshSpace) -> None:
        """Pose its sheet in a space that it has not had before."""

    @abstractmethod
    def make_result(self, space: MeshSpace) -> Any: ...

    def estimate(self, row: Row, x: float, y: float) -> float:
        """By the user's heuristic."""
        assert self.heuristic
        shared = [goal[:2] for goal in self.goals.array("points").tolist()]
        return least_estimate(self.heuristic, (x, y), shared or [(row.goal_x, row.goal_y)])

    def pose(self, space: MeshSpace, sheet: Sheet) -> None:
        """Kernels hold only the addresses of the mesh and its tables, so this keeps them alive."""
        view = self.view
        self.mesh, self.records = view.topology.taken, view.tables.records
        space.suit(view.topology)
        space.problem.other_sheet = None if sheet is space.sheet else sheet
        space.ask = partial(self._ask, space) if self.heuristic else None
        sheet.version = view.version
        stages.pose(space.problem, self.mesh, self.records, self.rules, sheet)

    def _ready(self, guest: MeshSpace | None) -> MeshSpace:
        view, space, self.space = self.view, self.space, None  # put back only if nothing interrupts
        if space is None:
            self.begin(space := guest or acquire())
        elif self.records is not view.tables.records or self.mesh is not view.topology.taken:
            self.pose(space, self.sheet)
        else:
            self.sheet.version = view.version
        return space

    def _check(self, space: MeshSpace, budget: int) -> bool:
        """Whether its rows are final. If not, it has spent the budget or posed the stale ones."""
        view, sheet, last = self.view, self.sheet, self.spent + budget
        if self.repairs is None:
            self.meter = Meter()
        self.meter.given = self.spent
        repairs = self.repairs = self.repairs or Repairs(self.meter, view, self.version)
        rows, mesh, is_outrun = sheet.array("rows"), view.topology.taken, repairs.is_outrun
        edits = view.edits_since(self.version)
        repairs.start_afresh()
        if edits is None:
            rows["is_stale"], self.version = True, view.version
        for edit in reversed(edits or ()):
            if self.spent >= last and not is_outrun:
                return False
            box = EVERYWHERE if edit.undercuts else edit.bounds
            self.spent += CALL_WORK + doubt_rows(mesh, sheet, self.version + 1, box, edit.opened)
            self.version += 1
        stale = np.flatnonzero(rows["is_stale"]).astype(np.int32)
        if len(stale):
            sheet.done, sheet.waiting = 0, stale
            if not is_outrun:
                self.pose(space, sheet)
                return False
            self.spent += make_do(mesh, view.topology.nearest, sheet)
        return True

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
