"""A field as directions for agents that are not bound to cells' centres.

Each cell near a point points at the centre of its next step, and those are blended by how near the
point is. In the open that interpolates the steps. Beside a wall, whose cells have no say, it leans
away. Where the blend would meet a wall or lose ground, the point's own cell decides alone.
"""

import math

from pathplugin.engine.exports import Window, downhill_from, slot_of
from pathplugin.jit import Int32, Span, Struct, entry, kernel, routine, struct
from pathplugin.topology.base import is_open, step_between
from pathplugin.topology.lattice import Lattice
from pathplugin.topology.lines import line_between
from pathplugin.topology.rays import axes_of
from pathplugin.topology.tiling import Line

_AGREES = 0.25  # the least cosine between the blend and the cell's own direction
_LOOK_AHEAD = 0.5  # cells
_THERE = 1e-9  # of a cell


@struct
class Slopes(Struct):
    """A field's export."""

    costs: Span[float]
    parents: Span[Int32]
    is_outdated: bool

    @routine
    def step_from(self, world: Lattice, window: Window, node: int) -> tuple[int, float, float]:
        """The next node, and the change of position. A link has none: it leaves from the centre."""
        after = downhill_from(world, window, self.costs, self.parents, node, self.is_outdated)
        if after == node or (world.has_edges and step_between(world, node, after)[1]):
            return after, 0.0, 0.0
        line = world.line_to(node, after)
        return after, line.dx, line.dy

    @kernel
    def cost_at(self, world: Lattice, window: Window, node: int) -> float:
        slot = slot_of(world, window, node)
        return self.costs[slot] if slot >= 0 and is_open(world, node) else math.inf


@entry
def find_directions(world: Lattice, window: Window, slopes: Slopes, points: Span[float]) -> None:
    """Replace each point by its direction."""
    (right_x, right_y), (up_x, up_y) = axes_of(world)
    hand = math.copysign(1.0, right_x * up_y - up_x * right_y)
    for index in range(0, len(points), 2):
        x, y = points[index], points[index + 1]
        node, here = line_between(world, x, y, x, y)
        dx, dy = _direction_at(world, window, slopes, node, here) if node >= 0 else (0.0, 0.0)
        x, y = hand * (dx * up_y - dy * up_x), hand * (dy * right_x - dx * right_y)
        length = max(math.hypot(x, y), 1e-300)
        points[index], points[index + 1] = x / length + 0.0, y / length + 0.0


@kernel
def _direction_at(
    world: Lattice, window: Window, slopes: Slopes, node: int, here: Line
) -> tuple[float, float]:
    """As a change of position."""
    (after, step_x, step_y), (x, y, _) = slopes.step_from(world, window, node), world.position(node)
    off_x, off_y = here.x - x, here.y - y
    own_x, own_y = step_x - off_x, step_y - off_y
    own = math.hypot(own_x, own_y)
    if after == node or own < _THERE:
        return 0.0, 0.0
    if step_x == step_y == 0:
        return own_x, own_y

    weight = _weight(off_x, off_y)
    sum_x, sum_y = weight * own_x, weight * own_y
    for index in range(world.DIRECTIONS):
        dx, dy = world.heading(index)
        weight = _weight(dx - off_x, dy - off_y)
        other = world.neighbour(node, index) if weight > 0 else -1
        if other >= 0 and _is_joined(world, node, index, other):
            _, on_x, on_y = slopes.step_from(world, window, other)
            sum_x += weight * (dx + on_x - off_x)
            sum_y += weight * (dy + on_y - off_y)

    blend = math.hypot(sum_x, sum_y)
    if sum_x * own_x + sum_y * own_y > _AGREES * blend * own:
        ahead = Line(here.x, here.y, sum_x * _LOOK_AHEAD / blend, sum_y * _LOOK_AHEAD / blend)
        if _goes_downhill(world, window, slopes, node, ahead):
            return sum_x, sum_y
    if _goes_downhill(world, window, slopes, node, Line(here.x, here.y, own_x, own_y)):
        return own_x, own_y
    return step_x / 2 - off_x, step_y / 2 - off_y  # straight through the corner


@kernel
def _weight(dx: float, dy: float) -> float:
    return max(1 - abs(dx), 0.0) * max(1 - abs(dy), 0.0)


@kernel
def _is_joined(world: Lattice, node: int, index: int, other: int) -> bool:
    """Whether a neighbour is open, with no wall or ledge between."""
    is_fenced = len(world.sides.closed) > 0 and world.barred_moves(node) >> index & 0x101 != 0
    return is_open(world, other) and not is_fenced


@routine
def _goes_downhill(world: Lattice, window: Window, slopes: Slopes, node: int, line: Line) -> bool:
    """Whether a short line enters only cells that it may step into, and that cost no more."""
    crossing = world.start_line(node, line)
    while True:
        node, crossing = crossing.node, world.next_crossing(crossing, line)
        if crossing.time >= 1:
            return True
        if not (0 <= crossing.node < world.size and crossing.is_clear):
            return False
        cost = slopes.cost_at(world, window, crossing.node)
        if cost == math.inf or cost > slopes.cost_at(world, window, node):
            return False
        if step_between(world, node, crossing.node)[0] == math.inf:
            return False
