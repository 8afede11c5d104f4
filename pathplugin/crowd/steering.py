"""Steering by time to collision: step aside for those who come, ease off behind those who go.

It reads the snapshots of `neighbours.py`, and writes only a unit's `veer`, `throttle` and
`jostled`. It need not be safe, as contacts are solved afterwards. What a neighbour is doing cannot
be predicted, so the loop over them has as few branches as it can.
"""

import math

from pathplugin.crowd.contacts import is_solid
from pathplugin.crowd.ground import length
from pathplugin.crowd.neighbours import Neighbours, Snapshot, find
from pathplugin.crowd.records import RETURNING, STEP, Body, Units
from pathplugin.crowd.seams import shorter
from pathplugin.jit import kernel, nan_free_kernel

_HORIZON = 1.0  # seconds ahead that a collision matters
_FARTHEST = 11.0  # radii ahead that a unit looks
_MOST_SEEN = 48
_SHARPEST_VEER = 0.7
# Of the distance at which two touch:
_LANE, _BERTH = 0.8, 1.15
_KEEP_RIGHT = 0.3  # so that two who meet head on choose alike
_PASS_BEHIND = 0.8  # one that crosses its way, or it would be swept along
_FOR_RESTERS = 0.5  # of a dodge, as they step aside too
_OFF_ROAD = 0.5  # of its speed: on such ground it shoves them, as going round takes too long
_SLOWEST = 0.8  # harder braking behind others clogs gaps
_CLOSING = 4.0  # a second, of the gap to the one in front
_LONGEST_STRIDE = 0.35  # radii in a step, in a crush: contacts can undo no more


@nan_free_kernel
def steer(units: Units, near: Neighbours, slot: int) -> None:
    body, gait, quarry = units.bodies[slot], units.gaits[slot], units.tasks[slot].quarry
    pace, age, tempo = gait.pace, (units.steps - near.sorted_at) * STEP, gait.tempo
    horizon = _HORIZON / min(tempo, 1.0)
    half = min(0.75 * pace * horizon, _FARTHEST / 2 * body.radius) + body.radius
    x, y = body.x + body.way_x * half, body.y + body.way_y * half
    veer, speed = 0.0, pace
    for at in range(find(near, x, y, half + near.usual_extent / 2, body.layer, _MOST_SEEN)):
        other = near.entries[near.found[at]]
        dx = other.x + other.velocity_x * age - body.x
        dy = other.y + other.velocity_y * age - body.y
        dx, dy = shorter(near.seams, dx, dy)
        along, across = dx * body.way_x + dy * body.way_y, dy * body.way_x - dx * body.way_y
        theirs = other.velocity_x * body.way_x + other.velocity_y * body.way_y
        reach = body.radius + other.radius
        is_ahead = (along > 0) & (along < body.left) & (other.slot != slot) & (other.slot != quarry)
        goes_along = other.way_x * body.way_x + other.way_y * body.way_y > 0.5
        if is_ahead & goes_along & (abs(across) < _LANE * reach):
            speed = min(speed, max(theirs, 0.0) + _CLOSING * tempo * (length(dx, dy) - reach))
        is_company = (other.party == body.party) | goes_along & (other.top_speed > _SLOWEST * pace)
        dodge = _dodge(body, other, along, across, pace - theirs, horizon)
        if (dodge != 0) & is_ahead & (not is_company):
            veer += dodge * _respect(units, slot, other.slot)
    gait.veer = max(min(veer, _SHARPEST_VEER), -_SHARPEST_VEER)
    gait.throttle = max(speed / pace, _SLOWEST)
    if body.touches:
        gait.throttle = min(gait.throttle, _LONGEST_STRIDE * body.radius / (pace * STEP))
    gait.jostled |= (veer != 0) | (speed < pace)


@nan_free_kernel
def _dodge(
    body: Body, other: Snapshot, along: float, across: float, closing: float, horizon: float
) -> float:
    """The veer that one body asks for: more, the sooner and the more squarely they would meet."""
    reach = body.radius + other.radius
    when = max(along - reach, 0.0) / max(closing, 1e-9)
    drift = other.velocity_y * body.way_x - other.velocity_x * body.way_y
    miss = across + when * drift
    urgency = max(1 - when * (1 / horizon), 0.0) * max(1 - abs(miss) / (_BERTH * reach), 0.0)
    bias = _KEEP_RIGHT + _PASS_BEHIND * drift / body.top_speed
    return math.copysign(urgency, -bias * reach - miss)


@kernel
def _respect(units: Units, slot: int, other_slot: int) -> float:
    """A unit goes less out of its way for one that it could easily nudge aside."""
    other = units.bodies[other_slot]
    if is_solid(other, units.bodies[slot].team):
        return 1.0
    ratio = min(units.traits[other_slot].mass / units.traits[slot].mass, 1.0)
    if other.state >= RETURNING:
        return ratio
    is_off_road = units.gaits[slot].pace < units.traits[slot].speed * _OFF_ROAD
    return 0.0 if is_off_road and units.bodies[slot].touches else ratio * _FOR_RESTERS
