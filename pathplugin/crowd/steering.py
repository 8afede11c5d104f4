"""Steering by time to collision: take the clearest of a few courses, and ease off behind others.

It reads the snapshots of `neighbours.py`, and writes only a unit's `veer`, `throttle` and
`jostled`. It need not be safe, as contacts are solved afterwards. Each course is judged against all
who are near, so a unit finds the gap between two, and opposed streams sort themselves into lanes.
"""

import math

from pathplugin.crowd.ground import length
from pathplugin.crowd.moods import is_solid
from pathplugin.crowd.neighbours import Neighbours, Threat, find
from pathplugin.crowd.records import RETURNING, STEP, Units
from pathplugin.crowd.seams import shorter
from pathplugin.jit import kernel, nan_free_kernel

_HORIZON = 0.8  # seconds ahead that a collision matters
_SWERVE = 0.3  # radians: it looks further, by the time that it takes to turn so much
_FARTHEST = 11.0  # radii ahead that a unit looks
_MOST_SEEN = 48
_ANGLES = 0.0, -0.25, -0.5, 0.25, -0.8, 0.5, 0.8  # to the left, least bother first
_KEEP_RIGHT = 0.35  # so that two who meet head on choose alike, and streams keep to their sides
_COURSES = tuple(
    (math.cos(a), math.sin(a), 1 - math.cos(a) + _KEEP_RIGHT * max(a, a / 8)) for a in _ANGLES
)
_CAUTION = 2.5  # the bother of a collision at its own pace; turning by a right angle is 1
_INTO_WALL = 2.0  # the bother of a right angle towards a wall that it touches
_WAVERING = 1.0  # that of one to the other side than it chose last
_MOST_RESPECT = 2.0
_INTENT = 0.4  # another is expected to move partly as it wants to, and partly as it does
_LANE = 0.8  # of the distance at which two touch
_FOR_RESTERS = 0.3  # of the usual caution, as they step aside too
_SLOWEST = 0.8  # of its pace. Harder braking clogs gaps, so it passes those who are slower
_PATIENCE = 0.3  # off that, for each second stalled, so that a queue does not churn
_HURRY = 0.4  # and back on, for each unit of urgency
_CLOSING = 4.0  # a second, of the gap to the one in front
_LONGEST_STRIDE = 0.35  # radii in a step, in a crush: contacts can undo no more


@nan_free_kernel
def steer(units: Units, near: Neighbours, slot: int) -> None:
    body, gait, quarry = units.bodies[slot], units.gaits[slot], units.tasks[slot].quarry
    pace, age, tempo = gait.pace, (units.steps - near.sorted_at) * STEP, gait.tempo
    horizon = _HORIZON / min(tempo, 1.0) + _SWERVE / units.traits[slot].turn_rate
    half = min(0.75 * pace * horizon, _FARTHEST / 2 * body.radius) + body.radius
    x, y = body.x + body.way_x * half, body.y + body.way_y * half
    count, speed = 0, pace
    for at in range(find(near, x, y, half + near.usual_extent / 2, body.layer, _MOST_SEEN)):
        other = near.entries[near.found[at]]
        dx = other.x + other.velocity_x * age - body.x
        dy = other.y + other.velocity_y * age - body.y
        dx, dy = shorter(near.seams, dx, dy)
        along, across = dx * body.way_x + dy * body.way_y, dy * body.way_x - dx * body.way_y
        theirs = other.velocity_x * body.way_x + other.velocity_y * body.way_y
        reach, away = body.radius + other.radius, length(dx, dy)
        is_ahead = (along > 0) & (along < body.left) & (other.slot != slot) & (other.slot != quarry)
        goes_along = other.way_x * body.way_x + other.way_y * body.way_y > 0.5
        if is_ahead & goes_along & (abs(across) < _LANE * reach):
            speed = min(speed, max(theirs, 0.0) + _CLOSING * tempo * (away - reach))
        is_company = (other.party == body.party) | goes_along & (other.top_speed > _SLOWEST * pace)
        vx = other.velocity_x + _INTENT * (other.top_speed * other.way_x - other.velocity_x)
        vy = other.velocity_y + _INTENT * (other.top_speed * other.way_y - other.velocity_y)
        threat = near.threats[count]  # written in any case, as a branch could not be predicted
        threat.x, threat.y, threat.reach, threat.slot = along, across, reach, other.slot
        threat.respect = -1.0
        threat.velocity_x = vx * body.way_x + vy * body.way_y
        threat.velocity_y = vy * body.way_x - vx * body.way_y
        may_meet = (away - reach) * away < horizon * (pace * away - vx * dx - vy * dy)
        count += is_ahead & may_meet & (not is_company) & (count + 1 < len(near.threats))
    gait.veer = _clearest_veer(units, near, slot, count, horizon) if count else 0.0
    slowest = _SLOWEST - _PATIENCE * body.stalled + _HURRY * gait.urgency
    gait.throttle = max(speed / pace, min(slowest, 1.0))
    if body.touches:
        gait.throttle = min(gait.throttle, _LONGEST_STRIDE * body.radius / (pace * STEP))
    gait.jostled |= (gait.veer != 0) | (speed < pace)


@nan_free_kernel
def _clearest_veer(units: Units, near: Neighbours, slot: int, count: int, horizon: float) -> float:
    gait = units.gaits[slot]
    pace, least, veer = gait.pace, math.inf, 0.0
    to_left = _bother_to_left(units, slot)
    for cosine, sine, bother in _COURSES:
        if bother >= least:
            break
        bother += max(sine * to_left, 0.0) + _WAVERING * abs(sine) * (sine * gait.veer < 0)
        for index in range(count if bother < least else 0):
            threat = near.threats[index]
            danger = _danger(threat, pace * cosine, pace * sine, horizon)
            if danger > 0:
                if threat.respect < 0:
                    threat.respect = _respect(units, slot, threat.slot) * _CAUTION / pace
                bother += danger * threat.respect
                if bother >= least:
                    break
        if bother < least:
            least, veer = bother, sine / cosine
    return veer


@kernel
def _bother_to_left(units: Units, slot: int) -> float:
    """Negative for a wall to its right. No body comes from that side, but it is no way out."""
    body, footing = units.bodies[slot], units.footings[slot]
    dx, dy = footing.wall_x - body.x, footing.wall_y - body.y
    if footing.wall_x == math.inf or length(dx, dy) >= footing.room + body.radius:
        return 0.0
    nearness = 1 - (length(dx, dy) - footing.room) / body.radius
    return _INTO_WALL * nearness * (dy * body.way_x - dx * body.way_y) / max(length(dx, dy), 1e-300)


@nan_free_kernel
def _danger(threat: Threat, velocity_x: float, velocity_y: float, horizon: float) -> float:
    """The speed at which two would meet: less of it, the later and the less squarely they would."""
    dx, dy = velocity_x - threat.velocity_x, velocity_y - threat.velocity_y
    closing, miss = threat.x * dx + threat.y * dy, threat.x * dy - threat.y * dx
    squared = dx * dx + dy * dy
    if (closing <= 0) | (miss * miss >= squared * threat.reach**2):
        return 0.0
    speed = math.sqrt(squared)
    gap = max(closing / speed - threat.reach, 0.0)
    return (1 - abs(miss) / (speed * threat.reach)) * max(speed - gap / horizon, 0.0)


@kernel
def _respect(units: Units, slot: int, other_slot: int) -> float:
    """A unit goes less out of its way for one that it could easily nudge aside."""
    body, other = units.bodies[slot], units.bodies[other_slot]
    gait, theirs = units.gaits[slot], units.gaits[other_slot]
    goes_along = other.way_x * body.way_x + other.way_y * body.way_y > 0.5
    if (goes_along and theirs.pace > _SLOWEST * gait.pace) or units.courses[other_slot].due:
        return 0.0  # it has set off since its snapshot, or is about to
    if is_solid(other, body.team):
        return 1.0
    ratio = units.traits[other_slot].mass / units.traits[slot].mass
    return min(ratio, _MOST_RESPECT) if other.state >= RETURNING else min(ratio, 1.0) * _FOR_RESTERS
