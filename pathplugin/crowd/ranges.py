"""Orders with a range or a quarry: where a unit stops, and whether it has arrived.

A range is judged at the end of each update, on the positions that the game sees.
"""

import math

from pathplugin.crowd.ground import length, sees
from pathplugin.crowd.records import (
    ARRIVED,
    BEELINE,
    CLOSEST,
    FELLOW,
    IN_RANGE,
    NO_QUARRY,
    STEP,
    TRAVELLING,
    Course,
    Task,
    Units,
    alert,
    shown,
)
from pathplugin.crowd.resting import settle
from pathplugin.crowd.seams import apart, copy_near
from pathplugin.jit import kernel, routine
from pathplugin.topology.base import Topology

_INSIDE = 1 - 1e-7  # of a range, whatever the rounding
_TOUCH = 1.02  # of the distance at which two bodies touch


@kernel
def has_range(task: Task) -> bool:
    return task.within > 0 or task.quarry != NO_QUARRY


@kernel
def range_of(units: Units, slot: int) -> float:
    """How near to its goal a unit stops. It can get no nearer to a quarry than to touch it."""
    body, task = units.bodies[slot], units.tasks[slot]
    if task.quarry == NO_QUARRY:
        return task.within
    quarry = units.bodies[task.quarry]
    collide = body.radius > 0 and quarry.radius > 0 and body.layer == quarry.layer
    touch = _TOUCH * (body.radius + quarry.radius) if collide else 0.0
    return max(task.within, touch, 1e-6 * units.traits[slot].ground.side)


@routine
def is_content(world: Topology, units: Units, slot: int) -> bool:
    """Whether a unit with a range is in it; or, for a follower, behind others that are."""
    body, task = units.bodies[slot], units.tasks[slot]
    if task.quarry != NO_QUARRY:
        quarry = units.bodies[task.quarry]
        x, y = copy_near(units.traits[slot].ground.seams, quarry.x, quarry.y, body.x, body.y)
        task.goal_x, task.goal_y, task.goal_z = x, y, units.gaits[task.quarry].z
        chase(units.courses[slot], x, y)
    dx, dy, dz = task.goal_x - body.x, task.goal_y - body.y, task.goal_z - units.gaits[slot].z
    away = length(length(dx, dy), dz)
    if away > range_of(units, slot):
        return task.endless and _waits_its_turn(units, slot)
    if task.in_sight and not sees(
        world, units.traits[slot].ground, body.x, body.y, task.goal_x, task.goal_y
    ):
        return False
    if task.endless:
        task.futile, task.best = 0.0, math.inf
    else:  # it may yet be nudged out again before that is judged
        alert(units, slot, IN_RANGE)
    return away <= _stop_at(units, slot) * (2 - _INSIDE) or body.driven


@kernel
def _waits_its_turn(units: Units, slot: int) -> bool:
    """A follower that others keep out of range stops pushing, until its quarry moves on."""
    task, quarry = units.tasks[slot], units.bodies[units.tasks[slot].quarry]
    if quarry.way_x != 0 or quarry.way_y != 0 or units.moods[slot].barred:
        task.has_given_way = False
    elif units.bodies[slot].touches & FELLOW and units.bodies[slot].stalled > 0.2:
        task.has_given_way = True
    task.futile *= not task.has_given_way
    return task.has_given_way


@kernel
def _stop_at(units: Units, slot: int) -> float:
    """A little inside its range: by as much as its quarry can get away before that is judged."""
    task, reach = units.tasks[slot], range_of(units, slot) * _INSIDE**4
    if task.quarry == NO_QUARRY:
        return reach
    quarry = units.bodies[task.quarry]
    return max(reach - 2 * STEP * length(quarry.velocity_x, quarry.velocity_y), reach / 2)


@routine
def way_into_range(units: Units, slot: int, way_z: float) -> float:
    """How far a unit must go straight on to be in range; infinite if it would miss, or is in it."""
    body, task = units.bodies[slot], units.tasks[slot]
    dx, dy, dz = task.goal_x - body.x, task.goal_y - body.y, task.goal_z - units.gaits[slot].z
    along = dx * body.way_x + dy * body.way_y + dz * way_z
    outside = dx * dx + dy * dy + dz * dz - _stop_at(units, slot) ** 2
    if outside <= 0 or along <= 0 or along * along < outside:
        return math.inf
    return max(along - math.sqrt(along * along - outside), 1e-9 * along)


@kernel
def judge_range(world: Topology, units: Units, slot: int) -> None:
    body, task, gait = units.bodies[slot], units.tasks[slot], units.gaits[slot]
    if body.state != TRAVELLING or body.aloft:
        return
    x, y, z = shown(units, slot)
    goal = task.goal_x, task.goal_y, task.goal_z
    goal_x, goal_y, goal_z = goal if task.quarry == NO_QUARRY else shown(units, task.quarry)
    away = length(apart(units.traits[slot].ground.seams, x, y, goal_x, goal_y), goal_z - z)
    if away > range_of(units, slot):
        return
    if task.in_sight and not sees(world, units.traits[slot].ground, x, y, goal_x, goal_y):
        return
    body.x, body.y, gait.z = body.last_x, body.last_y, gait.last_z = x, y, z
    settle(units, slot, ARRIVED if task.within == 0 or away <= task.within else CLOSEST)
    task.ended_at = -1


@kernel
def chase(course: Course, x: float, y: float) -> None:
    """Keep a beeline on a quarry that has moved."""
    if course.guide == BEELINE and course.ending == ARRIVED:
        course.subgoal_x, course.subgoal_y, course.end_x, course.end_y = x, y, x, y
