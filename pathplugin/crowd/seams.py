"""How a crowd's one plane holds a grid that wraps, or that has floors.

A grid that wraps repeats for ever, so each point has many copies. A body is kept inside the grid,
and the points of its own way lie where it will come to them, perhaps beyond a seam. Any other
point is compared with it through `shorter` or `copy_near`.

Floors lie one `storey` apart along y (see `topology/stacked.py`), far out of each other's reach.
"""

import math

from pathplugin.jit import Struct, kernel, struct
from pathplugin.topology.base import Topology
from pathplugin.topology.lattice import Lattice

_HALFWAY = 0.5 + 1e-9  # as for a search's lines, a tie does not cross the seam


@struct
class Seams(Struct):
    exist: bool
    period_x: float  # these three are infinite where they do not apply
    period_y: float
    storey: float
    low_x: float  # where the grid begins
    low_y: float

    def __init__(self, world: Topology) -> None:
        self.period_x = self.period_y = math.inf
        self.storey = getattr(world, "storey", math.inf)
        if isinstance(world, Lattice):
            sides, place = world.sides, world.placement
            self.exist = sides.wraps_x or sides.wraps_y
            self.period_x = world.width * place.pitch_x if sides.wraps_x else math.inf
            self.period_y = place.rows * place.pitch_y if sides.wraps_y else math.inf
            # The centres of shifted hexagons would lie on the seam itself.
            self.low_x = place.origin_x + world.INTERLOCK * place.pitch_x / 4
            self.low_y = place.origin_y + world.INTERLOCK * place.pitch_y / 4


@kernel
def climb(seams: Seams, dy: float) -> float:
    """The part of a difference along y that is whole floors."""
    return _laps(dy, seams.storey)


@kernel
def copy_near(
    seams: Seams, x: float, y: float, near_x: float, near_y: float
) -> tuple[float, float]:
    """The copy of a point that is nearest to another."""
    if not seams.exist:
        return x, y
    dy = y - near_y
    return x - _laps(x - near_x, seams.period_x), y - _laps(dy - climb(seams, dy), seams.period_y)


@kernel
def shorter(seams: Seams, dx: float, dy: float) -> tuple[float, float]:
    """A difference between two points, taken across a seam if that is shorter."""
    return copy_near(seams, dx, dy, 0.0, 0.0)


@kernel
def apart(seams: Seams, x: float, y: float, to_x: float, to_y: float) -> float:
    dx, dy = shorter(seams, to_x - x, to_y - y)
    return math.sqrt(dx * dx + dy * dy)


@kernel
def way_inside(seams: Seams, x: float, y: float) -> tuple[float, float]:
    """What moves a point to its copy in the grid itself."""
    x, y = x - seams.low_x, y - seams.low_y
    return _way_into(x, seams.period_x), _way_into(y - climb(seams, y), seams.period_y)


@kernel
def for_game(seams: Seams, point: tuple[float, float, float]) -> tuple[float, float, float]:
    """A point as the game writes it: inside the grid, and with its floor."""
    x, y, z = point
    if seams.exist:
        dx, dy = way_inside(seams, x, y)
        x, y = x + dx, y + dy
    rise = climb(seams, y - seams.low_y)
    return (x, y - rise, math.floor(rise / seams.storey + 0.5) + 0.0) if rise else (x, y, z)


@kernel
def _laps(difference: float, period: float) -> float:
    is_short = abs(difference) <= _HALFWAY * period
    return 0.0 if is_short else period * math.floor(difference / period + 0.5)


@kernel
def _way_into(value: float, period: float) -> float:
    return -period * math.floor(value / period) if period < math.inf else 0.0
