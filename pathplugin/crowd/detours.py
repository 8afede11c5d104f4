"""Units that will not make way, as barriers for a search; and giving up where they leave no way.

A search steps between cells' centres, and could miss a gap that lies off them. So a barrier is
only the core of a body, with more between those that are too close to pass between. Steering and
contacts take a unit round the rest.
"""

import math

from pathplugin.crowd.arrival import may_give_up
from pathplugin.crowd.ground import Barrier, length, nearest_wall
from pathplugin.crowd.moods import is_solid, is_standing
from pathplugin.crowd.neighbours import Neighbours, find
from pathplugin.crowd.records import BLOCKED, GONE, MOMENT, Body, Units
from pathplugin.crowd.resting import settle
from pathplugin.crowd.seams import Seams, apart, shorter
from pathplugin.jit import Int32, Span, entry, kernel
from pathplugin.topology.base import Topology

# Of the distance at which two bodies touch. They overlap a little under pressure.
_WHOLE, _CORE = 0.95, 0.52


@entry
def list_barriers(
    world: Topology, units: Units, near: Neighbours, slot: int, barriers: Span[Barrier]
) -> int:
    """Count the barriers in a unit's way, and write those that fit."""
    body, traits, count = units.bodies[slot], units.traits[slot], 0
    for index in range(near.count):
        one = units.bodies[near.entries[index].slot]
        if not _stands_in_way(units, slot, near.entries[index].slot):
            continue
        reach = body.radius + one.radius
        room = reach + traits.clearance
        is_by_wall = nearest_wall(world, traits.ground, one.x, one.y, room)[1] < math.inf
        count = _write(barriers, count, one.x, one.y, reach * (_WHOLE if is_by_wall else _CORE))
        within = reach + body.radius + near.widest + 2 * near.usual_extent
        for at in range(find(near, one.x, one.y, within, body.layer, near.count)):
            other_slot = near.entries[near.found[at]].slot
            if near.found[at] < index and _stands_in_way(units, slot, other_slot):
                count = _join(
                    near.seams, barriers, count, one, units.bodies[other_slot], body.radius
                )
    return count


@kernel
def _stands_in_way(units: Units, slot: int, other_slot: int) -> bool:
    """One that stands on the unit's goal does not, as to touch it is to arrive."""
    body, task, other = units.bodies[slot], units.tasks[slot], units.bodies[other_slot]
    away = apart(units.traits[slot].ground.seams, other.x, other.y, task.goal_x, task.goal_y)
    is_on_goal = away < _WHOLE * (body.radius + other.radius)
    is_another = other_slot != slot and other.layer == body.layer and other.state != GONE
    return is_another and is_solid(other, body.team) and is_standing(other) and not is_on_goal


@kernel
def _join(
    seams: Seams, barriers: Span[Barrier], count: int, one: Body, other: Body, radius: float
) -> int:
    """Close the gap between two cores, if a body of some radius does not fit it."""
    dx, dy = shorter(seams, other.x - one.x, other.y - one.y)
    first, second, away = one.radius + radius, other.radius + radius, length(dx, dy)
    if not _CORE * (first + second) <= away < first + second:
        return count
    part = 0.5 + _CORE * (first - second) / (2 * away)
    x, y = one.x + dx * part, one.y + dy * part
    return _write(barriers, count, x, y, _CORE * (first + second) / 2)


@kernel
def _write(barriers: Span[Barrier], count: int, x: float, y: float, reach: float) -> int:
    if count < len(barriers):
        barriers[count].x, barriers[count].y, barriers[count].reach = x, y, reach
    return count + 1


@entry
def give_up(units: Units, slots: Span[Int32]) -> None:
    """End the orders of those who have been barred for more than a moment, with no way round."""
    for index in range(len(slots)):
        slot = slots[index]
        is_stuck = units.tasks[slot].futile >= MOMENT and units.moods[slot].barred > 0
        if is_stuck and may_give_up(units, slot):
            settle(units, slot, BLOCKED)
