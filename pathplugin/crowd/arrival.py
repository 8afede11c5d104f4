"""Judging a unit's progress, and when it is as near to its goal as it will get.

A unit alone arrives by reaching the end of its way (see guidance.py). Among others, arrival spreads
by touch, from those who stand on that end.
"""

import math

from pathplugin.crowd.ground import cost_under, least_cost
from pathplugin.crowd.moods import COVERS
from pathplugin.crowd.neighbours import Neighbours, find
from pathplugin.crowd.ranges import has_range, judge_range
from pathplugin.crowd.records import (
    ARRIVED,
    ARRIVED_FELLOW,
    BARRED,
    BLOCKED,
    BLOCKED_FELLOW,
    CLOSEST,
    ENDED,
    FELLOW,
    FINISH,
    FLOW,
    IN_RANGE,
    LOST,
    MOMENT,
    MOVER,
    PERIOD,
    RESTER,
    RESTING,
    RETURNING,
    SQUEEZE_AFTER,
    STEP,
    TRAVELLING,
    UNDECIDED,
    WAIT,
    Units,
    alert,
)
from pathplugin.crowd.resting import FAR_FROM_POST, NEAR_POST, is_final, pause_return, settle
from pathplugin.crowd.seams import apart
from pathplugin.jit import kernel, routine
from pathplugin.topology.base import Topology

_ROOM = 1.3  # a pack's radius, over that of its discs melted into one
_ROOM_GAINED = 0.5  # for each second stalled
# Seconds without progress, after which a unit:
_PACKED = 0.5  # stops behind those who have arrived
_ASKS_AFTER = 0.6  # asks for another way, and again as often
_PATIENCE = SQUEEZE_AFTER + 2 * MOMENT  # gives up, as not even squeezing past others has helped


@kernel
def may_give_up(units: Units, slot: int) -> bool:
    return not (units.tasks[slot].endless or units.bodies[slot].driven)


@kernel
def watch_progress(world: Topology, units: Units, near: Neighbours, slot: int, left: float) -> None:
    """A moving unit's look round. It has `left` to go."""
    body, task, course = units.bodies[slot], units.tasks[slot], units.courses[slot]
    task.hope -= PERIOD * STEP
    before = task.futile
    stride = min(units.gaits[slot].pace * 0.3, max(body.radius, course.ground.side / 4))
    if left < task.best - stride:
        if task.best < math.inf:  # one that is squeezing past others goes on until it is clear
            is_squeezing = task.futile > SQUEEZE_AFTER and body.touches != 0
            task.futile = SQUEEZE_AFTER + STEP if is_squeezing else 0.0
        task.best = left
    elif not (task.asking and course.then == WAIT):
        is_contested = units.moods[slot].turn != 0  # two could push each other to and fro for ever
        rate = 0.1 if _is_getting_on(units, slot) and not is_contested else 1.0
        task.futile += PERIOD * STEP * rate
    if body.state == RETURNING:
        _watch_return(units, near, slot, left)
    elif body.touches & BLOCKED_FELLOW and units.moods[slot].barred and may_give_up(units, slot):
        settle(units, slot, BLOCKED)
    elif body.touches and _is_crowded_out(world, units, near, slot, left):
        verdict = max(course.ending, CLOSEST) if has_range(task) else course.ending
        if is_final(task, verdict):
            settle(units, slot, verdict)
    elif task.futile > _PATIENCE and not task.asking and may_give_up(units, slot):
        settle(units, slot, BLOCKED if units.moods[slot].barred else CLOSEST)
    elif task.futile > before and task.futile // _ASKS_AFTER > before // _ASKS_AFTER:
        if units.moods[slot].barred:
            alert(units, slot, BARRED)
        elif not body.touches:
            alert(units, slot, LOST)


@kernel
def _is_getting_on(units: Units, slot: int) -> bool:
    """Turning round, braking and making up lost ground are no progress, but no cause for worry."""
    body, gait, traits = units.bodies[slot], units.gaits[slot], units.traits[slot]
    advance = (body.x - body.last_x) * body.way_x + (body.y - body.last_y) * body.way_y
    if advance > gait.pace * STEP / 2:
        return True
    is_turning = gait.facing_x != gait.last_facing_x or gait.facing_y != gait.last_facing_y
    is_moving = body.x != body.last_x or body.y != body.last_y
    is_limited = is_turning and traits.turn_rate < math.inf
    is_limited |= is_moving and traits.acceleration < math.inf
    return is_limited and not body.touches and body.stalled < 1


@routine
def _watch_return(units: Units, near: Neighbours, slot: int, left: float) -> None:
    body = units.bodies[slot]
    is_taken = body.touches != 0 and _taken_by(units, near, slot) > 0
    is_taken |= body.touches & ARRIVED_FELLOW != 0  # any place in its pack will do
    if body.touches and left < (FAR_FROM_POST if body.touches & MOVER else NEAR_POST) * body.radius:
        pause_return(units, slot)
    elif is_taken or units.tasks[slot].futile > (MOMENT if units.moods[slot].barred else _PATIENCE):
        settle(units, slot, CLOSEST)


@routine
def _is_crowded_out(
    world: Topology, units: Units, near: Neighbours, slot: int, left: float
) -> bool:
    body, task, course = units.bodies[slot], units.tasks[slot], units.courses[slot]
    if course.ending == UNDECIDED or task.endless:
        return False
    if has_range(task) and course.ending == ARRIVED:  # it pushes on until the range is full
        is_full = task.futile > 2 * MOMENT and not units.moods[slot].barred
        return is_full and body.touches & ARRIVED_FELLOW != 0 and not body.driven
    if course.guide == FLOW and course.then != FINISH:  # it knows a cost, and not a length
        left *= least_cost(world, course.ground) / cost_under(world, course.ground, body.x, body.y)
    if body.touches & FELLOW and left < body.radius * (1.5 + 2 * body.stalled):
        return True  # or those who all want one point would ring it for ever
    if not body.touches & RESTER:
        return False
    if body.touches & ARRIVED_FELLOW and task.futile > _PACKED:
        return True
    taken_by = _taken_by(units, near, slot)
    return (
        taken_by > 0
        and left < max(_pack_radius(units, near, slot, left), 2 * taken_by) + 2 * body.radius
    )


@routine
def _taken_by(units: Units, near: Neighbours, slot: int) -> float:
    """The radius of the largest body whose post covers the end of a unit's way; 0 if none does."""
    body, course, radius = units.bodies[slot], units.courses[slot], 0.0
    x, y = course.end_x, course.end_y
    for at in range(find(near, x, y, 2 * near.usual_extent + near.widest, body.layer, near.count)):
        other = near.entries[near.found[at]]
        task = units.tasks[other.slot]
        covers = apart(near.seams, x, y, task.goal_x, task.goal_y) < COVERS * (
            body.radius + other.radius
        )
        if covers and units.bodies[other.slot].state < TRAVELLING and other.slot != slot:
            radius = max(radius, other.radius)
    return radius


@kernel
def _pack_radius(units: Units, near: Neighbours, slot: int, left: float) -> float:
    """The room needed by those of a unit's team who rest nearer to the end of its way."""
    body, course, area = units.bodies[slot], units.courses[slot], 0.0
    for at in range(
        find(near, course.end_x, course.end_y, left + body.radius, body.layer, near.count)
    ):
        rester = units.bodies[near.entries[near.found[at]].slot]
        area += rester.radius**2 * (rester.state == RESTING and rester.team == body.team)
    return math.sqrt(area) * (_ROOM + _ROOM_GAINED * body.stalled)


@routine
def judge(world: Topology, units: Units, slot: int) -> bool:
    """At the end of an update: whether Python is to hear of a unit's events now."""
    task = units.tasks[slot]
    if task.events & IN_RANGE:
        task.events &= ~IN_RANGE
        judge_range(world, units, slot)
    state = units.bodies[slot].state
    if state != TRAVELLING:
        task.events &= ENDED | LOST * (state == RETURNING)
    # Until the game's clock has caught up with the step, the unit is not there yet.
    is_early = task.events & ENDED != 0 and task.ended_at == units.steps and units.ahead > 0
    return task.events != 0 and not is_early
