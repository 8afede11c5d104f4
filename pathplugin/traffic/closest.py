"""New targets for agents that are lost: the closest nodes to their goals that they can reach.

The search goes forwards from one of them. If it has to cover all that the agent can reach, it
serves every other lost agent that it meets. Where steps lead one way, such an agent may be unable
to reach what it is given; it is then lost again, and in the end has a search of its own.
"""

import math

from pathplugin.engine.best_first import Search, best_first, fits
from pathplugin.engine.labels import has_seen, label_of
from pathplugin.jit import entry, kernel, struct
from pathplugin.topology.base import EUCLIDEAN, Box, Topology, distance_to
from pathplugin.traffic.records import NOBODY, NOWHERE, Board
from pathplugin.traffic.routing import MANY, Heading

NEXT_DOOR = _SAME = 1 + 1e-9
_CELLS_PER_WORK = 6


@struct
class Closest(Heading):
    board: Board
    root: int  # the agent from which it starts
    is_shared: bool
    near_enough: float  # no node can be closer to the root's goal
    waiting: int  # the first of the agents that it serves, who are chained by `sibling`
    extent: Box  # of all that it has reached
    goal: int  # round which it is scanning, in a window that doubles until it is wide enough
    box: Box
    margin: int
    row: int
    closest: int
    distance: float
    tie: float

    @kernel
    def is_goal(self, world: Topology, search: Search, node: int, cost: float) -> bool:
        (x, y), extent, index = world.cell_of(node), self.extent, self.board.occupant(node)
        extent.left, extent.top = min(extent.left, x), min(extent.top, y)
        extent.right, extent.bottom = max(extent.right, x), max(extent.bottom, y)
        if index == self.root or (self.is_shared and index != NOBODY):
            mover = self.board.movers[index]
            if mover.is_lost and self.board.spots[node].mark != self.board.mark:
                self.board.spots[node].mark = self.board.mark
                mover.sibling, self.waiting = self.waiting, index
        return distance_to(world, EUCLIDEAN, node, self.x, self.y, self.z) < self.near_enough


@entry
def begin(
    world: Topology, problem: Closest, board: Board, search: Search, index: int, is_shared: bool
) -> bool:
    """Returns False if the search needs fitting first."""
    if not fits(world, search):
        return False
    mover = board.movers[index]
    is_blocked = world.costs[mover.goal] == math.inf
    is_guided = is_blocked and board.guides[mover.guide].members <= MANY
    problem.start(world, search, mover.node, mover.goal, board.scale if is_guided else 0.0)
    problem.near_enough = NEXT_DOOR if is_guided and mover.node != mover.goal else 0.0
    problem.board, problem.root, problem.is_shared = board, index, is_shared
    problem.waiting, problem.goal = NOBODY, NOWHERE
    _fit_round(world, problem.extent, mover.node)
    board.mark += 1
    return True


@entry
def advance(world: Topology, problem: Closest, search: Search, budget: int) -> int:
    search.work = 0
    return best_first(world, problem, search, budget)


@entry
def assign(
    world: Topology, problem: Closest, search: Search, is_found: bool, budget: int
) -> tuple[bool, int]:
    """Give the waiting agents their targets. Returns whether that is done, and the work."""
    board, work = problem.board, 0
    if is_found:
        mover = board.movers[problem.root]
        mover.target, mover.is_lost = search.node, False
        return True, 1
    while problem.waiting != NOBODY and work < budget:
        mover, work = board.movers[problem.waiting], work + 1
        if mover.goal != problem.goal:
            _start_scan(world, problem, mover.goal)
        if problem.margin:
            work += _scan_row(world, problem, search, problem.waiting)
        else:
            mover.target, mover.is_lost, problem.waiting = problem.closest, False, mover.sibling
    return problem.waiting == NOBODY, work


@kernel
def _fit_round(world: Topology, box: Box, node: int) -> None:
    box.left, box.top = box.right, box.bottom = world.cell_of(node)


@kernel
def _start_scan(world: Topology, problem: Closest, goal: int) -> None:
    _fit_round(world, problem.box, goal)
    problem.goal, problem.row, problem.distance = goal, 0, math.inf
    problem.margin = 1 if world.HAS_CELLS else world.size


@kernel
def _scan_row(world: Topology, problem: Closest, search: Search, index: int) -> int:
    """Of nodes as close, the root's cheapest wins, but a few agents each take their nearest."""
    mover = problem.board.movers[index]
    takes_nearest = index != problem.root and problem.board.guides[mover.guide].members <= MANY
    (left, top, right, bottom), extent = world.window(problem.box, problem.margin), problem.extent
    left, top = max(left, extent.left), max(top, extent.top)
    right, bottom = min(right, extent.right), min(bottom, extent.bottom)
    x, y, z = world.position(problem.goal)
    from_x, from_y, from_z = world.position(mover.node)
    first = (top + problem.row) * world.width
    for node in range(first + left, first + right + 1 if top <= bottom else 0):
        if has_seen(world, search.labels, node):
            distance = distance_to(world, EUCLIDEAN, node, x, y, z)
            if distance <= problem.distance * _SAME:
                tie = label_of(world, search.labels, node).cost
                if node == problem.goal:  # a graph may have others at the same place
                    tie = -1.0
                elif takes_nearest:
                    tie = distance_to(world, EUCLIDEAN, node, from_x, from_y, from_z)
                if distance * _SAME < problem.distance or tie * _SAME < problem.tie:
                    problem.closest, problem.distance, problem.tie = node, distance, tie
    problem.row += 1
    if top + problem.row > bottom or left > right:
        needed = world.cells_within(min(problem.distance * _SAME, 1e9))
        whole = extent.left, extent.top, extent.right, extent.bottom
        is_enough = needed <= problem.margin or (left, top, right, bottom) == whole
        problem.row = 0
        problem.margin = 0 if is_enough else min(2 * problem.margin, needed)
    return max(right - left, 0) // _CELLS_PER_WORK
