"""The moves between a grid's cells, whatever their shape.

A cell has up to eight directions. Bit `d` of `moves[node]` says that the step in direction `d` is
legal. A cursor holds the regular moves that are left, above them the irregular ones (see
`sides.py`), and above those the index of the next link.
"""

import math
from typing import ClassVar

from pathplugin.jit import Byte, Span, kernel, lowest_bit, prefetch_item, routine, struct
from pathplugin.topology.base import BY_EDGE, Step
from pathplugin.topology.sides import NO_FENCE, fence_in
from pathplugin.topology.tiling import Tiling

EVERY_MOVE = 0xFF
IRREGULAR_SHIFT, LINK_SHIFT = 8, 16  # within a cursor
SNUG = 1 - 1e-9  # of a clearance: an agent that fills a gap exactly still fits


@struct
class Lattice(Tiling):
    USUAL_WAYS: ClassVar[int] = EVERY_MOVE
    MOST_FOOTPRINT: ClassVar[float] = 1  # the largest `Profile.size` that it allows

    moves: Span[Byte]
    footprint: int  # the side of an agent, in cells
    margin: int  # the rings of cells round its footprint that must be open too

    def keep_clear(self, clearance: float) -> None:
        """Set the margin and the rule for corners, for a clearance that `round_up` gave."""
        raise NotImplementedError

    def overhang(self) -> float:
        return ((self.footprint - 1) / 2 + self.margin) * self.spacing()

    @kernel
    def line_of_margin(self, node: int, index: int) -> tuple[int, int, int, int]:
        """One straight run of the cells that an agent needs: its first and last x and y."""
        raise NotImplementedError

    @kernel
    def barred_moves(self, node: int) -> int:
        """The moves that closed edges forbid: from a node, and in the next byte those to it."""
        raise NotImplementedError

    @kernel
    def meets_wall_beyond(self, node: int, index: int, touched: int) -> bool:
        """Whether a line that leaves by a side, and touches others, meets a neighbour's wall."""
        return False

    @kernel
    def legal_moves(self, open_around: int) -> int:
        """The moves that a cell has, given which of its neighbours are open."""
        return open_around

    @kernel
    def ways_from(self, node: int) -> int:
        ways = self.moves[node] | (self.edges.first[node] << LINK_SHIFT if self.has_edges else 0)
        if not self.sides.are_plain:
            irregular = self.sides.irregular[node]
            ways = ways & ~irregular | irregular << IRREGULAR_SHIFT
        return ways

    @kernel
    def usual_step(self, node: int, ways: int) -> tuple[Step, int]:
        index = lowest_bit(ways)
        direction = self.direction(node, index)
        cost, back = self.cost_of_open(node + direction.offset), self.cost_of_open(node)
        length, nudged = direction.length, direction.nudged * cost
        step = Step(node + direction.offset, index, length * cost, length * back, nudged)
        return step, ways & (ways - 1)

    @kernel
    def next_step(self, node: int, ways: int) -> tuple[Step, int]:
        if ways & EVERY_MOVE:
            return self.usual_step(node, ways)
        if ways >> IRREGULAR_SHIFT & EVERY_MOVE:
            return self._irregular_step(node, lowest_bit(ways) - IRREGULAR_SHIFT), ways & (ways - 1)
        link = self.edges.table[ways >> LINK_SHIFT]
        toll = 0.0 if self.costs[link.target] < math.inf else math.inf
        step = Step(link.target, BY_EDGE, link.cost + toll, link.cost_back + toll, link.cost + toll)
        return step, link.next << LINK_SHIFT

    @routine
    def _irregular_step(self, node: int, index: int) -> Step:
        target, direction = self.neighbour(node, index), self.direction(node, index)
        cost = self.cost_of_open(target) if self.moves[node] >> index & 1 else math.inf
        can_return = self.moves[target] >> self.opposite(index) & 1
        back = direction.length * self.cost_of_open(node) if can_return else math.inf
        return Step(target, index, direction.length * cost, back, direction.nudged * cost)

    @kernel
    def prefetch_steps(self, node: int) -> None:
        prefetch_item(self.moves, node)
        for row in range(-1, 2):
            prefetch_item(self.costs, node + row * self.width)

    @kernel
    def cost_towards(self, node: int, index: int) -> float:
        """The cost of a cell's neighbour in some direction; infinite where there is none."""
        direction = self.direction(node, index)
        beside = self.shifted(node, direction.dx, direction.dy) if direction.length > 0 else -1
        return self.costs[beside] if beside >= 0 else math.inf

    @routine
    def closed_sides(self, node: int) -> int:
        """A node's entry in `sides.closed`: for a footprint, those of all its cells. 0 for -1."""
        closed, found = self.sides.closed, 0
        if node < 0 or len(closed) == 0:
            return 0
        if self.footprint == 1:
            return closed[node]
        for row in range(self.footprint):
            for column in range(self.footprint):
                cell = self.shifted(node, column, row)
                found |= closed[cell] if cell >= 0 else 0
        return found

    @routine
    def fence(self, node: int, index: int) -> int:
        """What lies across a step (see `sides.py`). Through a corner, the worst edge there."""
        if self.SIDE_DIRECTIONS >> index & 1:
            return fence_in(self.closed_sides(node), index)
        found = NO_FENCE
        for turn in range(-1, 2, 2):
            first, then = (index + turn) & 7, (index - turn) & 7
            found |= fence_in(self.closed_sides(node), first)
            found |= fence_in(self.closed_sides(self.neighbour(node, first)), then)
        return found

    @routine
    def seam_moves(self, node: int) -> int:
        """The directions in which a cell has a seam or the border."""
        (x, y), found = self.place_of(node), 0
        for index in range(self.DIRECTIONS):
            direction = self.direction(node, index)
            found |= (not self.contains(x + direction.dx, y + direction.dy)) << index
        return found

    @kernel
    def find_moves(self, node: int) -> None:
        open_around = 0
        for index in range(8):
            open_around |= (self.cost_towards(node, index) < math.inf) << index
        self.moves[node] = self.legal_moves(open_around)
        if not self.sides.are_plain:
            self.heed_sides(node)

    @routine
    def heed_sides(self, node: int) -> None:
        """Take from a node's moves those that are barred, and mark the irregular ones."""
        moves, barred = self.moves[node], self.barred_moves(node) if len(self.sides.closed) else 0
        outward, inward = barred & EVERY_MOVE, barred >> 8
        self.moves[node] = moves & ~outward
        unusual = outward | inward | self.seam_moves(node)
        self.sides.irregular[node] = moves & ~(outward & inward) & unusual

    @kernel
    def find_row_of_moves(self, y: int) -> None:
        for node in range(y * self.width, (y + 1) * self.width):
            self.find_moves(node)
