"""Which of two that meet gives way.

It is the one of lower priority, or the less urgent, or else one whole direction. In a narrow place
that can lock, as a body that is pushed into a corner cannot give way. So there, where the other
gets nowhere or has had its way for long, the one that yields *claims a turn*. The claim spreads by
touch and the latest holds, so a whole jam changes direction at once, as at a traffic light.
"""

import math

from pathplugin.crowd.dwelling import GRACE
from pathplugin.crowd.ground import length, nearest_wall
from pathplugin.crowd.records import LONGEST_STALL, MOOD_STEPS, STEP, Body, Units
from pathplugin.crowd.seams import shorter
from pathplugin.jit import kernel, routine
from pathplugin.topology.base import Topology

ALONG = 0.3  # with more `accord`, two go the same way; with less than its negative, they meet
_MORE_URGENT, _FAR_MORE_URGENT = 1.5, 6.0  # leads that give a unit the way, and a turn
_AXIS_X, _AXIS_Y = 0.82, 0.57  # few corridors run at right angles to it
_LOCKED = 0.8  # seconds stalled
_SHORTEST_TURN, _LONGEST_TURN = 2.0, 10.0  # seconds
_TOUCHING = 1.05  # of its clearance
_ROOM_TO_PASS, _ROUGHNESS = 3.0, 0.3  # radii; and the part of that which a ragged wall may take


@kernel
def accord(one: Body, other: Body) -> float:
    """1 for two that go the same way, -1 for two that meet head on, and 0 if one stands."""
    return one.way_x * other.way_x + one.way_y * other.way_y


@kernel
def are_fellows(one: Body, other: Body) -> bool:
    """They have the same goal, so it is all one which of them gets there first."""
    return one.party == other.party != 0


@kernel
def note_pinch(world: Topology, units: Units, slot: int) -> None:
    """At a look round: whether a unit is held up by others in a narrow place."""
    gait, is_by_wall = units.gaits[slot], units.footings[slot].wall_x < math.inf
    is_held_up = units.bodies[slot].touches != 0 and gait.dwelt > GRACE
    gait.is_pinched = is_held_up and is_by_wall and _is_narrow(world, units, slot)


@routine
def _is_narrow(world: Topology, units: Units, slot: int) -> bool:
    """Whether a body is in a corner, or a wider one against the same wall would meet another."""
    body, footing = units.bodies[slot], units.footings[slot]
    to_other = length(body.x - footing.other_x, body.y - footing.other_y)
    if to_other < _TOUCHING * footing.room and body.stalled == LONGEST_STALL:
        return True
    dx, dy, radius = body.x - footing.wall_x, body.y - footing.wall_y, _ROOM_TO_PASS * body.radius
    part, reach = radius / max(length(dx, dy), 1e-300), (1 - _ROUGHNESS) * radius
    x, y = footing.wall_x + dx * part, footing.wall_y + dy * part
    return nearest_wall(world, units.traits[slot].ground, x, y, reach)[0] < reach


@kernel
def agree_on_way(units: Units, slot: int, other_slot: int) -> None:
    """Decide whether a body is `yielding`, as it touches another of its team."""
    body, other = units.bodies[slot], units.bodies[other_slot]
    moods, theirs = units.moods[slot], units.moods[other_slot]
    goes_along = accord(body, other) > ALONG
    is_clash = accord(body, other) < -ALONG or min(body.stalled, other.stalled) > _LOCKED
    is_opposed = is_clash and not (goes_along or are_fellows(body, other))
    if not (goes_along or is_opposed):
        return
    turn = -theirs.turn if is_opposed else theirs.turn
    if abs(turn) > abs(moods.turn) or turn == moods.turn != 0:
        moods.turn = turn
        moods.heeding = MOOD_STEPS if is_opposed else max(moods.heeding, theirs.heeding - 1)
    if is_opposed and moods.yielding and _is_owed_turn(units, slot, other_slot):
        moods.turn, moods.heeding = units.steps, MOOD_STEPS
    if moods.turn:
        moods.yielding = MOOD_STEPS * (moods.turn < 0)
    elif goes_along:
        moods.yielding = max(moods.yielding, theirs.yielding - 1)
    else:
        moods.yielding = MOOD_STEPS * _gives_way(units, slot, other_slot)


@kernel
def _is_owed_turn(units: Units, slot: int, other_slot: int) -> bool:
    gait, theirs, turn = units.gaits[slot], units.gaits[other_slot], units.moods[slot].turn
    lasted = (units.steps - abs(turn)) * STEP if turn else math.inf
    if lasted < _SHORTEST_TURN or not (gait.is_pinched or theirs.is_pinched):
        return False
    is_overdue = (
        min(lasted, gait.dwelt) > _LONGEST_TURN or gait.urgency > theirs.urgency + _FAR_MORE_URGENT
    )
    is_outranked = units.traits[slot].priority < units.traits[other_slot].priority
    return _holds_up(units, slot, other_slot) or (is_overdue and not is_outranked)


@kernel
def _holds_up(units: Units, slot: int, other_slot: int) -> bool:
    """Whether a body is in the way of another that gets nowhere."""
    body, other = units.bodies[slot], units.bodies[other_slot]
    dx, dy = shorter(units.traits[slot].ground.seams, body.x - other.x, body.y - other.y)
    is_ahead = dx * other.way_x + dy * other.way_y > ALONG * length(dx, dy)
    return is_ahead and other.stalled > _LOCKED


@kernel
def _gives_way(units: Units, slot: int, other_slot: int) -> bool:
    """One direction must win a jam along its whole front, so in the end only the axis counts."""
    mine, theirs = units.traits[slot].priority, units.traits[other_slot].priority
    if mine != theirs:
        return mine < theirs
    lead = units.gaits[slot].urgency - units.gaits[other_slot].urgency
    if abs(lead) > _MORE_URGENT:
        return lead < 0
    body, other = units.bodies[slot], units.bodies[other_slot]
    return (other.way_x - body.way_x) * _AXIS_X + (other.way_y - body.way_y) * _AXIS_Y > 0
