"""How units with a turn rate get past each other, as they cannot step aside or back out.

One that is pushed passes the pusher's urgency on, as in priority inheritance, so the most urgent
can move a whole file. Once one of two is held up, a push moves each across its way far more readily
than back along it, so they slip past and lose little ground. If that fails too, and one of them
is too slow to turn away, their bodies give more and more until they are past.
"""

import math

from pathplugin.crowd.ground import length
from pathplugin.crowd.records import STEP, Body, Gait, Units
from pathplugin.jit import kernel

_PASSED_ON, _FADING, _FAINTEST = 0.97, 0.9, 0.01  # of a pressure: at each body, and in each step
_STIFFEST = 0.97
_CALM = 1.5  # of its top speed. A body that has been moved more is in a crush, and slips no further
_SQUEEZES_AT, _GIVE = 5.0, 0.2  # an urgency; and of their reach, for each unit above that
_NIMBLE = 2.0  # radians a second: it turns a right angle in the time that it looks ahead


@kernel
def press(units: Units, slot: int, other_slot: int, dx: float, dy: float, reach: float) -> float:
    """One unit's lead over another, that lies `dx, dy` from it. If they touch, the lead spreads."""
    gait, theirs = units.gaits[slot], units.gaits[other_slot]
    if gait.urgency + gait.pressure + theirs.urgency + theirs.pressure == 0:
        return 0.0
    gap = max(length(dx, dy), 1e-300)
    dx, dy = dx / gap, dy / gap
    mine = _push(units.bodies[slot], gait, dx, dy)
    other = _push(units.bodies[other_slot], theirs, -dx, -dy)
    pushed, sign = (theirs, 1.0) if mine > other else (gait, -1.0)
    pressure = max(mine, other) * _PASSED_ON
    if gap < 1.01 * reach and mine != other and pressure > pushed.pressure:
        pushed.pressure, pushed.pressure_x, pushed.pressure_y = pressure, sign * dx, sign * dy
    return mine - other


@kernel
def _push(body: Body, gait: Gait, x: float, y: float) -> float:
    """How urgently a unit pushes in a direction, for itself or for one behind it."""
    own = gait.urgency * (body.way_x * x + body.way_y * y > -0.2)
    return max(own, gait.pressure * (gait.pressure_x * x + gait.pressure_y * y > 0))


@kernel
def ease_pressure(gait: Gait) -> None:
    gait.pressure *= _FADING * (gait.pressure > _FAINTEST)


@kernel
def stiffness(urgency: float) -> float:
    """The part of a push back along its way that a body resists."""
    return min(1 - math.exp(-2 * urgency), _STIFFEST)


@kernel
def shrinkage(urgency: float, turn_rate: float) -> float:
    """The part of the distance at which two touch by which they may overlap."""
    return min(max(urgency - _SQUEEZES_AT, 0.0) * _GIVE, 1.0) * (turn_rate < _NIMBLE)


@kernel
def shunt(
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
