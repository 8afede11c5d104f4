"""Right of way goes to the unit that has been in one place for longest.

That counts all that can hold it back: slow ground, dodging, turning round, and being pushed to and
fro. It keeps its turn until it is well away, so two who meet do not take the lead from each other.

`Neighbours.tracks` is a ring of `TRACK` rows, each with a spot for every slot.
"""

import math

from pathplugin.crowd.neighbours import Neighbours, find
from pathplugin.crowd.records import PERIOD, STEP, TRAVELLING, Units
from pathplugin.jit import kernel, nan_free_kernel, routine

TRACK = 48
_EVERY = 2 * PERIOD  # steps between two rows
_PLACE = 5.0  # radii across
GRACE, _URGENT = 2.0, 1.6  # seconds. Urgency is 1 after both, and grows as the square
_QUEUE, _ROUND = 1.2, 16.0  # so many others, within so many radii, halve what a wait counts for
_MOST_PRECEDENCE = 5.0  # an exponent


@nan_free_kernel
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
        if max(right - left, high - low) > _PLACE * body.radius:
            break
        age += 1
    gait.spots = min(gait.spots + 1, TRACK - 1)
    gait.dwelt = age * _EVERY * STEP
    wait = max(gait.dwelt - GRACE, 0.0)
    if wait > 0 and units.moods[slot].queueing:
        wait /= 1 + (_queue_length(units, near, slot) / _QUEUE) ** 2
    gait.urgency = (wait / _URGENT) ** 2


@routine
def _queue_length(units: Units, near: Neighbours, slot: int) -> float:
    """How many wait at a gap to go a unit's way, as it clears soonest if few turns are taken.

    Smaller ones slip by, so they count for less. So do all where the jam reaches dear ground, as
    a unit that waited for the whole of the other side would wait too long.
    """
    body, count, going = units.bodies[slot], 0.0, 1.0
    for at in range(find(near, body.x, body.y, _ROUND * body.radius, body.layer, near.count)):
        other = near.entries[near.found[at]]
        if units.moods[other.slot].queueing and units.bodies[other.slot].state == TRAVELLING:
            speed = min(units.traits[other.slot].speed, units.tasks[other.slot].speed_limit)
            going = min(going, units.gaits[other.slot].pace / speed)
            goes_along = other.way_x * body.way_x + other.way_y * body.way_y > 0
            count += min(other.radius / body.radius, 1.0) ** 2 * (goes_along and other.slot != slot)
    return count * going**3


@kernel
def precedence(lead: float) -> float:
    """What a lead in urgency multiplies one unit's weight by, against another's."""
    return math.exp(max(min(lead, _MOST_PRECEDENCE), -_MOST_PRECEDENCE)) if lead else 1.0
