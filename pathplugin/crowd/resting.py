"""Coming to rest, and keeping a post.

A unit at rest has its post in `Task.goal_x` and `goal_y`. If it is nudged off it, it walks back:
at once if that is far, and otherwise when those under orders have gone by. If it cannot get there,
or another has taken it, it takes the place where it stands for its post.
"""

import math

from pathplugin.crowd.ground import length
from pathplugin.crowd.records import (
    ARRIVED,
    BEELINE,
    ENDED,
    MOVER,
    NO_QUARRY,
    RESTING,
    RETURNING,
    TRAVELLING,
    UNDECIDED,
    WAIT,
    Task,
    Units,
    alert,
)
from pathplugin.jit import kernel, routine

_AT_POST, NEAR_POST = 0.02, 0.3  # radii: in the open, and where others touch it
FAR_FROM_POST = 1.5


@routine
def stand(units: Units, slot: int) -> None:
    """Stop where it is, and take that for its post."""
    body, gait, course, task = (
        units.bodies[slot], units.gaits[slot], units.courses[slot], units.tasks[slot]
    )  # fmt: skip
    body.state, gait.spots, gait.is_pinched = RESTING, 0, False
    body.stalled = gait.dwelt = gait.urgency = 0.0
    body.velocity_x = body.velocity_y = body.way_x = body.way_y = gait.wish_x = gait.wish_y = 0.0
    gait.veer, gait.throttle, gait.jostled = 0.0, 1.0, False
    course.guide, course.then, course.ending = BEELINE, WAIT, UNDECIDED
    course.ground, course.run_out = units.traits[slot].ground, math.inf
    task.goal_x, task.goal_y, task.within, task.quarry = body.x, body.y, 0.0, NO_QUARRY
    task.futile, task.speed_limit, task.cut_from, task.hope = 0.0, math.inf, 0.0, 0.0
    task.endless = task.in_sight = task.asking = False


@kernel
def is_final(task: Task, verdict: int) -> bool:
    """A unit does not stop short while a better way may yet come."""
    return verdict == ARRIVED or not (task.asking or task.hope > 0)


@routine
def settle(units: Units, slot: int, verdict: int) -> None:
    """End a unit's way where it stands. If that was an order's, Python will hear of it."""
    task = units.tasks[slot]
    if units.bodies[slot].state == TRAVELLING:
        task.verdict, task.ended_at, task.events = verdict, units.steps, 0
        alert(units, slot, ENDED)
    stand(units, slot)


@kernel
def keep_post(units: Units, slot: int) -> bool:
    """A resting unit's look round. Returns whether it may fall asleep."""
    body, task, course = units.bodies[slot], units.tasks[slot], units.courses[slot]
    gait, moods = units.gaits[slot], units.moods[slot]
    is_knocked = gait.knock_x != 0 or gait.knock_y != 0
    if moods.settling or is_knocked or body.driven or body.radius == 0:
        task.goal_x, task.goal_y = body.x, body.y
    is_moved = body.x != body.last_x or body.y != body.last_y
    is_moved &= not body.touches or moods.barred > 0  # it can push back at its own team
    is_moved |= body.driven and (body.velocity_x != 0 or body.velocity_y != 0)
    away = length(task.goal_x - body.x, task.goal_y - body.y) * (body.state == RESTING)
    if is_moved or is_knocked or (body.touches & MOVER and away <= FAR_FROM_POST * body.radius):
        return False
    if away <= (NEAR_POST if body.touches else _AT_POST) * body.radius:
        return True
    body.state, course.due, task.best, task.futile = RETURNING, True, math.inf, 0.0
    return False


@kernel
def pause_return(units: Units, slot: int) -> None:
    """Stand, but keep the post: to let a unit under orders go by, or as this is near enough."""
    task = units.tasks[slot]
    x, y = task.goal_x, task.goal_y
    stand(units, slot)
    task.goal_x, task.goal_y = x, y
