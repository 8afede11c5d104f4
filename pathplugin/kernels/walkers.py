"""A unit of a crowd, and how it moves over the ground. All lengths are in world units.

A walker heads for `route[next]`; with `next == length` it is idle. Its centre never enters a
blocked cell, whatever steers or pushes it. What Python must hear of is flagged in `events`.
"""

import math

from pathplugin.kernels.compiler import kernel, routine
from pathplugin.kernels.layer import ALWAYS, SQUARE, Layer, contains
from pathplugin.kernels.lowering import viewer
from pathplugin.kernels.placement import cell_under
from pathplugin.kernels.structs import Int32, Span, Struct, struct

ARRIVED, TOOK_LINK, LOST, WORSENED = 1, 2, 4, 8
SAMPLES_PER_CELL = 4
CAREFUL_CORNERS = 4
_PACKING = 0.7


@struct
class Waypoint(Struct):
    x: float
    y: float
    z: float
    node: Int32
    by_link: Int32


@struct
class Berth(Struct):
    """The place around a goal, shared by all who were last sent there."""

    squared_radii: float  # their sum


@struct
class Walker(Struct):
    layer: Layer
    x: float
    y: float
    z: float
    facing_x: float
    facing_y: float
    velocity_x: float
    velocity_y: float
    speed: float
    radius: float
    turn_rate: float  # infinite if it turns on the spot
    priority: float
    way_x: float  # where it wants to go: a unit vector, or zero
    way_y: float
    clout: float  # its right of way (see avoidance.py)
    borrowed_clout: float
    borrowed_for: float  # seconds more

    route: Span[Waypoint]
    next: int
    length: int
    version: int  # of the chart, when the route was found
    ends_order: bool  # the route is the whole way, not a stopgap
    settled: bool  # it has arrived at or around its goal
    waiting: bool  # for a path
    goal_x: float
    goal_y: float
    goal_z: float
    near_enough: float  # to the goal, to end its order there
    berth: Berth
    events: int

    watched: float  # seconds since progress was last judged
    was_from_waypoint: float  # its distance then
    stalled: float  # seconds without progress
    met_wall: bool
    careful: Int32  # having lost its way, it cuts none of this many corners
    mishaps: Int32  # since it last arrived: each makes it careful for longer
    hemmed: float  # seconds that it has stayed near this spot, though under way
    spot_x: float
    spot_y: float


walker_at = viewer(Walker)


@kernel
def cell_side(layer: Layer) -> float:
    return min(layer.pitch_x, layer.pitch_y)


@kernel
def distance(dx: float, dy: float) -> float:
    return math.sqrt(dx * dx + dy * dy)


@kernel
def from_goal(walker: Walker) -> float:
    dx, dy, dz = walker.goal_x - walker.x, walker.goal_y - walker.y, walker.goal_z - walker.z
    return math.sqrt(dx * dx + dy * dy + dz * dz)


@kernel
def is_in_berth(walker: Walker) -> bool:
    """Whether it is as near to its goal as all who were sent there can be at once."""
    return from_goal(walker) <= math.sqrt(walker.berth.squared_radii / _PACKING)


@kernel
def nearest_on_leg(walker: Walker, start: Waypoint, end: Waypoint) -> tuple[float, float]:
    dx, dy = end.x - start.x, end.y - start.y
    along = (walker.x - start.x) * dx + (walker.y - start.y) * dy
    part = max(min(along / max(dx * dx + dy * dy, 1e-300), 1.0), 0.0)
    return start.x + dx * part, start.y + dy * part


@kernel
def cost_at(layer: Layer, x: int, y: int) -> float:
    return layer.costs[y * layer.width + x] if contains(layer, x, y) else math.inf


@routine
def can_cross(layer: Layer, x: float, y: float, to_x: float, to_y: float, strictly: bool) -> bool:
    """Whether a move of under a cell is allowed; `strictly`, without clipping a blocked corner.

    A walker may move within a blocked cell.
    """
    column, row = cell_under(layer, x, y)
    to_column, to_row = cell_under(layer, to_x, to_y)
    if column == to_column and row == to_row:
        return True
    if cost_at(layer, to_column, to_row) == math.inf:
        return False
    if column == to_column or row == to_row or layer.shape != SQUARE:
        return True
    one, other = cost_at(layer, to_column, row), cost_at(layer, column, to_row)
    if strictly:
        return max(one, other) < math.inf
    return layer.diagonal == ALWAYS or min(one, other) < math.inf


@routine
def is_clear(layer: Layer, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether a walker could go straight from one point to another."""
    samples = int(distance(to_x - x, to_y - y) / cell_side(layer) * SAMPLES_PER_CELL) + 1
    dx, dy = (to_x - x) / samples, (to_y - y) / samples
    for _ in range(samples):
        if not can_cross(layer, x, y, x + dx, y + dy, True):
            return False
        x, y = x + dx, y + dy
    return True


@routine
def slide(walker: Walker, dx: float, dy: float, margin: float) -> bool:
    """Move by under a cell, or else along the wall in the way. Returns whether there was none.

    The walker stops `margin` short of a wall.
    """
    if _try_move(walker, dx, dy, margin):
        return True
    # Diagonal steps may pass exactly through a blocked cell's corner: hop over that one point.
    hop = 1 + 1e-6 * cell_side(walker.layer) / distance(dx, dy)
    if _try_move(walker, dx * hop, dy * hop, margin):
        return True
    if walker.layer.shape != SQUARE:  # walls run every way: try turning aside by 37°, then by 74°
        for attempt in range(4):
            along, aside = (0.64, 0.48) if attempt < 2 else (0.078, 0.269)
            aside = aside if attempt & 1 else -aside
            if _try_move(walker, dx * along - dy * aside, dy * along + dx * aside, margin):
                break
        return False
    wide = abs(dx) > abs(dy)
    if not _try_move(walker, dx * wide, dy * (not wide), margin):
        _try_move(walker, dx * (not wide), dy * wide, margin)
    return False


@routine
def _try_move(walker: Walker, dx: float, dy: float, margin: float) -> bool:
    layer, x, y = walker.layer, walker.x + dx, walker.y + dy
    if not can_cross(layer, walker.x, walker.y, x, y, False):
        return False
    if margin > 0 and (dx != 0 or dy != 0):
        reach = margin / distance(dx, dy)
        if not can_cross(layer, x, y, x + dx * reach, y + dy * reach, False):
            return False
    walker.x, walker.y = x, y
    return True
