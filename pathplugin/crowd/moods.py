"""What bodies learn from those that they touch.

Five moods (see `Moods`) spread through touching bodies, one step weaker at each. So the back of
a crowd knows what its front has met.
"""

import math

from pathplugin.crowd.ground import length
from pathplugin.crowd.records import (
    ARRIVED_FELLOW,
    BLOCKED,
    BLOCKED_FELLOW,
    FELLOW,
    HOLDING,
    MOMENT,
    MOOD_STEPS,
    MOVER,
    PERIOD,
    RESTER,
    RETURNING,
    STEP,
    TRAVELLING,
    Body,
    Footing,
    Units,
)
from pathplugin.crowd.turns import agree_on_way, are_fellows
from pathplugin.jit import kernel

STANDING, _QUEUEING = 0.3, 0.7  # seconds stalled
COVERS = 0.9  # of the distance at which two bodies touch: any nearer, they are on one place


@kernel
def is_solid(body: Body, team: int) -> bool:
    """Whether a team's units cannot nudge a body."""
    return body.state == HOLDING or body.driven or body.team != team


@kernel
def is_standing(body: Body) -> bool:
    return body.state != TRAVELLING or body.stalled > STANDING


@kernel
def is_by_wall(body: Body, footing: Footing) -> bool:
    return footing.leeway < body.radius / 4 and footing.wall_x < math.inf


@kernel
def feel(units: Units, slot: int, other_slot: int) -> None:
    """Note what a body touches, and catch its moods."""
    body, other = units.bodies[slot], units.bodies[other_slot]
    moods, theirs = units.moods[slot], units.moods[other_slot]
    is_fellow, travels = are_fellows(body, other), other.state == TRAVELLING
    body.touches |= MOVER if travels else RESTER
    if is_fellow:
        body.touches |= FELLOW if travels else _news_from(units, slot, other_slot)
    elif travels and body.left < 2 * body.radius and _vie_for_one_place(units, slot, other_slot):
        body.touches |= FELLOW
    if is_solid(other, body.team):
        if is_standing(other):
            moods.barred = MOOD_STEPS
        return
    if not other.awake:
        return
    moods.barred = max(moods.barred, theirs.barred - 1)
    if is_fellow:
        moods.settling = max(moods.settling, MOOD_STEPS if travels else theirs.settling - 1)
    if travels and body.state == TRAVELLING:  # a jam is not stuck while any of it moves
        task = units.tasks[slot]
        task.futile = min(task.futile, max(units.tasks[other_slot].futile + PERIOD * STEP, MOMENT))
    is_held = body.stalled > _QUEUEING or units.tasks[slot].futile >= MOMENT
    is_wedged = travels and is_held and is_by_wall(body, units.footings[slot])
    moods.queueing = max(moods.queueing, MOOD_STEPS if is_wedged else theirs.queueing - 1)
    agree_on_way(units, slot, other_slot)


@kernel
def _vie_for_one_place(units: Units, slot: int, other_slot: int) -> bool:
    """Two on different orders may be bound for places that do not leave room for both."""
    mine, theirs = units.tasks[slot], units.tasks[other_slot]
    reach = units.bodies[slot].radius + units.bodies[other_slot].radius
    return length(mine.goal_x - theirs.goal_x, mine.goal_y - theirs.goal_y) < COVERS * reach


@kernel
def _news_from(units: Units, slot: int, fellow_slot: int) -> int:
    """What it means to touch one that had the same goal, and has stopped."""
    task = units.tasks[fellow_slot]
    if task.verdict != BLOCKED:
        is_back = units.bodies[slot].state == RETURNING
        return ARRIVED_FELLOW * (is_back or task.verdict == units.courses[slot].ending)
    is_alike = units.bodies[slot].radius >= units.bodies[fellow_slot].radius
    return BLOCKED_FELLOW * (is_alike and (units.steps - task.ended_at) * STEP < MOMENT)
