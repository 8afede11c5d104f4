"""Questions and their answers, as kernels see them. One search is a sheet of one row."""

import math

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Int32, Span, Struct, entry, kernel, struct
from pathplugin.mesh.locating import LONGEST_MOVE, Nearest
from pathplugin.mesh.pricing import price_leg
from pathplugin.mesh.records import NOWHERE, Bounds, Mesh, gap_to, length
from pathplugin.runtime.costs import ROUNDING
from pathplugin.search.answer import COMPLETE, EDITED


@struct
class Goal(Struct):
    x: float
    y: float
    extra_cost: float  # at least 0


@struct
class Goals(Struct):
    points: Span[Goal]  # none if each row has its own
    reach: float  # of `Within`, which has one point
    in_sight: bool


ONE_EACH = Goals(points=Goal.zeros(0))


@struct
class Row(Struct):
    start_x: float
    start_y: float
    goal_x: float
    goal_y: float
    cost: float
    first: int  # of its points
    length: int
    expanded: int
    shortfall: int
    link_count: int
    radius: float  # no way that is longer could change the answer, as the crow flies
    began: int  # the view's versions
    ended: int
    is_stale: bool  # an edit may have spoilt it
    is_provisional: bool


@struct
class Sheet(Struct):
    rows: Span[Row]
    goals: Goals
    waiting: Span[Int32]  # the rows to answer
    done: int
    points: Span[float]  # every row's path
    by_link: Span[bool]  # whether the leg from each of those takes a link
    used: int
    wanted: int  # room for this many points
    version: int  # of the view
    drops_gil: bool

    def __init__(self, count: int) -> None:
        self.rows, self.waiting = Row.zeros(count), np.arange(count, dtype=np.int32)
        self.points, self.by_link = np.empty(0), np.empty(0, np.bool_)
        self.wanted = 8 * count + 128
        self.make_room()

    def make_room(self) -> None:
        if self.wanted > len(self.by_link):
            self.grow("points", 4 * self.wanted)
            self.pairs = self.array("points").reshape(-1, 2)
            self.grow("by_link", 2 * self.wanted)

    def part(self, places: NDArray[np.int32]) -> "Sheet":
        """A sheet on which another thread can answer some of these rows."""
        part = Sheet(len(places))
        part.rows, part.goals, part.waiting = self.array("rows"), self.goals, places
        part.drops_gil = True
        return part

    def gather(self, parts: list["Sheet"]) -> None:
        """Take in their paths. Rows that none of them has answered still wait."""
        self.wanted, rows = self.used + sum(part.used for part in parts), self.array("rows")
        self.make_room()
        is_waiting = np.zeros(len(rows), np.bool_)
        is_waiting[self.array("waiting")[self.done :]] = True
        for part in parts:
            taken, places = slice(self.used, self.used + part.used), part.array("waiting")
            self.pairs[taken] = part.pairs[: part.used]
            self.array("by_link")[taken] = part.array("by_link")[: part.used]
            rows["first"][places] += self.used
            self.used, is_waiting[places] = taken.stop, False
        self.waiting, self.done = np.flatnonzero(is_waiting).astype(np.int32), 0

    @kernel
    def begin_path(self, row: Row, most: int) -> bool:
        """Returns whether there is room. Points are then put in from the last to the first."""
        self.wanted = self.used + most
        if self.wanted > len(self.by_link):
            return False
        row.first, row.length, row.cost, row.link_count = self.wanted, 0, 0.0, 0
        return True

    @kernel
    def put(self, row: Row, x: float, y: float, hair: float, link_cost: float) -> None:
        """The leg from this point takes a link, unless its cost is infinite.

        Points that it repeats, or that now lie along a straight line, are dropped. With no `hair`,
        only repeats are.
        """
        points, at, by_link = self.points, 2 * row.first, link_cost < math.inf
        is_new = by_link or row.length == 0 or (points[at] != x or points[at + 1] != y)
        if is_new and not by_link and row.length > 1 and not self.by_link[row.first]:
            is_new = (
                gap_to(points[at], points[at + 1], x, y, points[at + 2], points[at + 3]) >= hair
            )
        if is_new:
            row.first, row.length = row.first - 1, row.length + 1
            self.by_link[row.first] = by_link
        points[2 * row.first], points[2 * row.first + 1] = x, y
        row.cost, row.link_count = (
            row.cost + (link_cost if by_link else 0.0),
            row.link_count + by_link,
        )

    @kernel
    def end_path(self, row: Row) -> None:
        points = self.points
        for at in range(row.first, row.first + row.length - 1):
            if not self.by_link[at]:
                dx, dy = (
                    points[2 * at + 2] - points[2 * at],
                    points[2 * at + 3] - points[2 * at + 1],
                )
                row.cost += length(dx, dy)


@entry
def doubt_rows(
    mesh: Mesh, sheet: Sheet, version: int, box: Bounds, opened: bool,
) -> int:  # fmt: skip
    """Mark the rows that the edit of this version may have spoilt. Returns the work.

    A search is blind to what lies too far off to be on a path as short as its own. One that had
    finished is also safe from an obstacle that leaves its path alone.
    """
    goals, to_link = sheet.goals, math.inf
    for end in range(len(mesh.link_ends)):
        to_link = min(
            to_link, _gap(box, mesh.link_ends[end].x, mesh.link_ends[end].y) - mesh.margin
        )
    to_shared = math.inf
    for index in range(len(goals.points)):
        to_shared = min(to_shared, _gap(box, goals.points[index].x, goals.points[index].y))
    for index in range(len(sheet.rows)):
        row = sheet.rows[index]
        if row.began < version and not row.is_stale:
            to_start = _gap(box, row.start_x, row.start_y)
            to_goal = to_shared if len(goals.points) else _gap(box, row.goal_x, row.goal_y)
            is_near = min(to_start, to_link) + min(to_goal, to_link) <= row.radius * ROUNDING
            if not opened and row.ended < version:
                is_near = _passes(sheet, row, box)
            is_short = row.shortfall != COMPLETE  # its end depends on the goal's own way out
            is_near |= to_goal <= goals.reach + is_short * LONGEST_MOVE * mesh.margin
            row.is_stale = is_near or (is_short and row.began < mesh.joined_at)
    return (len(sheet.rows) + len(goals.points) + len(mesh.link_ends)) // 2


@kernel
def _gap(box: Bounds, x: float, y: float) -> float:
    return length(max(box[0] - x, x - box[2], 0.0), max(box[1] - y, y - box[3], 0.0))


@kernel
def _passes(sheet: Sheet, row: Row, box: Bounds) -> bool:
    x, y, reach = (
        (box[0] + box[2]) / 2,
        (box[1] + box[3]) / 2,
        length(box[2] - box[0], box[3] - box[1]),
    )
    points, passes = sheet.points, reach == math.inf
    for at in range(row.first, row.first + row.length):
        to = min(at + 1, row.first + row.length - 1)
        gap = gap_to(x, y, points[2 * at], points[2 * at + 1], points[2 * to], points[2 * to + 1])
        passes |= gap <= reach / 2
    return passes


@entry
def make_do(mesh: Mesh, nearest: Nearest, sheet: Sheet) -> int:
    """Keep the waiting rows as provisional ones: priced afresh, and cut where they broke."""
    work = 0
    for index in range(len(sheet.waiting)):
        row, edge = sheet.rows[sheet.waiting[index]], NOWHERE
        row.cost, row.link_count, row.is_provisional, work = 0.0, 0, True, work + 2 * row.length
        for at in range(row.first, row.first + row.length - 1):
            cost, by_link, edge = price_leg(mesh, nearest, sheet.points, at, at == row.first, edge)
            if cost == math.inf:
                row.length, row.shortfall = at - row.first + 1, EDITED
                break
            row.cost, row.link_count = row.cost + cost, row.link_count + by_link
            sheet.by_link[at] = by_link
    return work
