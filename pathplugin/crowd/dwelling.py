"""Right of way goes to the unit that has been in one place for longest.

That counts all that can hold it back: slow ground, dodging, and being pushed to and fro. It also
keeps its turn until it is well away, so two who meet do not take the lead from each other.

`Neighbours.tracks` is a ring of `TRACK` rows, each with a spot for every slot.
"""

import math

from pathplugin.crowd.neighbours import Neighbours
from pathplugin.crowd.records import PERIOD, STEP, Gait, Units
from pathplugin.jit import kernel

TRACK = 48
_EVERY = 2 * PERIOD  # steps between two rows
_PLACE = 5.0  # radii across
_GRACE = 2.0  # seconds. Urgency is 1 after twice as long, and grows as the square
_OFF_ROAD = 0.75  # of its speed
_MOST_PRECEDENCE = 5.0  # an exponent
MORE_URGENT = 0.5  # by so much, one unit clearly has the way over another


@kernel
def note_dwelling(units: Units, near: Neighbours, slot: int) -> None:
    """Set a moving unit's `urgency`, at every look round, or its track has gaps."""
    body, gait, now = units.bodies[slot], units.gaits[slot], slot + units.steps
    if now % _EVERY:
        return
    slots, row, age = len(units.bodies), now // _EVERY, 0
    spot = near.tracks[row % TRACK * slots + slot]
    left, low = right, high = spot.x, spot.y = body.x, body.y
    while age < gait.spots:
        spot = near.tracks[(row - age - 1) % TRACK * slots + slot]
        left, right = min(left, spot.x), max(right, spot.x)
        low, high = min(low, spot.y), max(high, spot.y)
        if (right - left) ** 2 + (high - low) ** 2 > (_PLACE * body.radius) ** 2:
            break
        age += 1
    gait.spots = min(gait.spots + 1, TRACK - 1)
    # A queue at a gap clears soonest if one side has the way. On dear ground it would never clear.
    speed = min(units.traits[slot].speed, units.tasks[slot].speed_limit)
    is_queueing = units.moods[slot].queueing and gait.pace > _OFF_ROAD * speed
    gait.urgency = 0.0 if is_queueing else (max(age * _EVERY * STEP - _GRACE, 0.0) / _GRACE) ** 2


@kernel
def precedence(gait: Gait, other: Gait) -> float:
    """What urgency multiplies one unit's weight by, against another's."""
    lead = max(min(gait.urgency - other.urgency, _MOST_PRECEDENCE), -_MOST_PRECEDENCE)
    return math.exp(lead) if lead else 1.0
