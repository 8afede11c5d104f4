"""Right of way goes to the unit that will have been in one place for longest when it gets out.

That counts all that can hold it back: slow ground, dodging, turning round, and being pushed to and
fro. It keeps its turn until it is well away, so two who meet do not take the lead from each other.

`Neighbours.tracks` is a ring of `TRACK` rows, each with a spot for every slot.
"""

import math

from pathplugin.crowd.neighbours import Neighbours, find
from pathplugin.crowd.records import PERIOD, STEP, Body, Units
from pathplugin.jit import kernel, nan_free_kernel, routine

TRACK = 48
_EVERY = 2 * PERIOD  # steps between two rows
_PLACE = 5.0  # radii across
_GRACE = 2.0  # seconds. Urgency is 1 after twice as long, and grows as the square
_OFF_ROAD = 0.75  # of its speed
_LONG_QUEUE, _ROUND = 24, 16.0  # units, within so many radii
_MOST_PRECEDENCE = 5.0  # an exponent
MORE_URGENT = 0.5  # by so much, one unit clearly has the way over another


@nan_free_kernel
def note_dwelling(units: Units, near: Neighbours, slot: int) -> None:
    """Set a moving unit's `urgency`, at every look round, or its track has gaps."""
    body, gait, now = units.bodies[slot], units.gaits[slot], slot + units.steps
    if now % _EVERY:
        return
    slots, row, age = len(units.bodies), now // _EVERY, 0
    spot = near.tracks[row % TRACK * slots + slot]
    left, low = right, high = spot.x, spot.y = body.x, body.y
    size, stay = _PLACE * body.radius, 0.0
    while age < gait.spots:
        spot = near.tracks[(row - age - 1) % TRACK * slots + slot]
        left, right = min(left, spot.x), max(right, spot.x)
        low, high = min(low, spot.y), max(high, spot.y)
        if max(right - left, high - low) > size:
            break
        age += 1
        crossed = max((body.x - left) * body.way_x, (body.x - right) * body.way_x)
        crossed += max((body.y - low) * body.way_y, (body.y - high) * body.way_y)
        stay = max(stay, age * _EVERY * STEP + (size - crossed) / gait.pace)
    gait.spots = min(gait.spots + 1, TRACK - 1)
    # A queue at a gap clears soonest if one side has the way. On dear ground it would never clear.
    speed = min(units.traits[slot].speed, units.tasks[slot].speed_limit)
    is_queueing = units.moods[slot].queueing and gait.pace > _OFF_ROAD * speed
    if is_queueing and units.traits[slot].turn_rate < math.inf:  # a few are shunted through
        is_queueing = _queue_length(units, near, body) >= _LONG_QUEUE
    gait.urgency = 0.0 if is_queueing else (max(stay - _GRACE, 0.0) / _GRACE) ** 2


@routine
def _queue_length(units: Units, near: Neighbours, body: Body) -> int:
    """How many of about its size wait round a unit. Smaller ones slip by, and larger ones win."""
    count = 0
    for at in range(find(near, body.x, body.y, _ROUND * body.radius, body.layer, near.count)):
        other = near.entries[near.found[at]]
        is_alike = abs(other.radius - body.radius) < body.radius / 4
        count += is_alike and units.moods[other.slot].queueing > 0
    return count


@kernel
def precedence(lead: float) -> float:
    """What a lead in urgency multiplies one unit's weight by, against another's."""
    return math.exp(max(min(lead, _MOST_PRECEDENCE), -_MOST_PRECEDENCE)) if lead else 1.0
