"""How two of a team whose ways cross get past each other.

The longer that either has been in one place, the more readily a push moves each across its way
than back along it. So they slip by, and lose little ground.
"""

import math

from pathplugin.crowd.records import STEP, Body
from pathplugin.jit import kernel

_STIFFEST = 0.85
_CALM = 1.1  # of its top speed. A body that has been moved more is in a crush, and slips no further


@kernel
def stiffness(urgency: float) -> float:
    """The part of a push back along its way that a body resists."""
    return min(1 - math.exp(-2 * urgency), _STIFFEST) if urgency else 0.0


@kernel
def slip(
    one: Body, other: Body, dx: float, dy: float, share: float, stiff: float
) -> tuple[float, float, float, float]:
    """A move for each of two. Taken in their shares, these part them by 1 along a unit vector."""
    stiff *= _is_calm(one) and _is_calm(other)
    x, y = _give(one, -dx, -dy, stiff)
    other_x, other_y = _give(other, dx, dy, stiff)
    scale = 1 / ((1 - share) * (other_x * dx + other_y * dy) - share * (x * dx + y * dy))
    return x * scale, y * scale, other_x * scale, other_y * scale


@kernel
def _is_calm(body: Body) -> bool:
    moved = (body.x - body.last_x) ** 2 + (body.y - body.last_y) ** 2
    return moved < (_CALM * body.top_speed * STEP) ** 2


@kernel
def _give(body: Body, dx: float, dy: float, stiff: float) -> tuple[float, float]:
    back = min(dx * body.way_x + dy * body.way_y, 0.0) * stiff
    return dx - back * body.way_x, dy - back * body.way_y
