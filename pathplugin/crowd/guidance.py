"""Giving each unit under way a subgoal, by whichever guide it has: a route, a flow or a beeline.

A beeline is the straight line to the goal, as far as it is clear. A unit takes it while it waits
for its first path, while it has its quarry in sight, and to get back to its post.
"""

import math

from pathplugin.crowd.crossings import take_link
from pathplugin.crowd.flows import LOOKAHEAD, go_downhill, look_along_flow, seek_node
from pathplugin.crowd.ground import (
    DEAREST_FLOOR,
    clear_part,
    cost_under,
    has_ledges,
    is_level,
    is_overlaid,
    least_cost,
    length,
    step_cost,
    way_cost,
)
from pathplugin.crowd.lines import has_subgoal_in_sight, may_cut
from pathplugin.crowd.ranges import chase, is_content
from pathplugin.crowd.records import (
    ARRIVED,
    BEELINE,
    CLOSEST,
    FINISH,
    FLOW,
    LINK,
    LOST,
    NO_QUARRY,
    RETURNING,
    ROUTE,
    STALE,
    TURN,
    UNDECIDED,
    WAIT,
    Course,
    Task,
    Units,
    alert,
    latitude,
    standpoint,
)
from pathplugin.crowd.resting import is_final, settle
from pathplugin.crowd.routes import (
    go_on,
    look_along_route,
    pursue_route,
    seek_waypoint,
)
from pathplugin.crowd.seams import apart, climb
from pathplugin.jit import kernel, routine
from pathplugin.topology.base import Topology

_LONGEST_BEELINE = 64.0  # cells
_LEAD = 0.4  # seconds before the end of its way, at which a chaser asks for the next


@routine
def look_ahead(world: Topology, units: Units, slot: int) -> None:
    """See that a unit's subgoal is still the right one."""
    body, course, task = units.bodies[slot], units.courses[slot], units.tasks[slot]
    is_due, course.due = course.due, False
    if task.quarry != NO_QUARRY and _hunt(world, units, slot):
        return
    if not world.HAS_CELLS:
        return
    if course.guide == BEELINE:
        _take_beeline(world, units, slot)
    elif not is_due and _is_cutting_across(world, units, slot):
        return
    elif course.guide == FLOW:
        if is_due or _needs_new_subgoal(world, units, slot):
            look_along_flow(world, units, slot, False)
    elif (
        course.then != WAIT
        and course.strayed
        and not _is_on_last_leg_in_the_open(world, units, slot)
    ):
        course.strayed = body.driven
        reach = 0.0 if is_level(world, course.ground) else latitude(units, slot)
        if reach > 0 and pursue_route(world, course, body.x, body.y, reach):
            course.strayed = True  # so that it takes up the route itself once it is alone
        elif not look_along_route(world, course, body.x, body.y, _slack(units, slot)):
            _lose_way(units, slot)


@kernel
def _is_cutting_across(world: Topology, units: Units, slot: int) -> bool:
    """Among others it keeps a far subgoal, or its way would swing with each nudge."""
    body, course, reach = units.bodies[slot], units.courses[slot], latitude(units, slot)
    if reach == 0 or course.then == WAIT or is_level(world, course.ground):
        return False
    x, y = course.subgoal_x, course.subgoal_y
    is_far = course.then == FINISH or length(x - body.x, y - body.y) > reach / 2
    return is_far and may_cut(world, course.ground, body.x, body.y, x, y)


@kernel
def _is_on_last_leg_in_the_open(world: Topology, units: Units, slot: int) -> bool:
    """It has no corner to cut, and nothing near that could hide its subgoal."""
    course = units.courses[slot]
    is_clear = units.footings[slot].wall_x == math.inf and not units.bodies[slot].driven
    return course.then == FINISH and is_clear and is_level(world, course.ground)


@kernel
def _needs_new_subgoal(world: Topology, units: Units, slot: int) -> bool:
    body, course = units.bodies[slot], units.courses[slot]
    if course.then == WAIT or (course.strayed and not is_level(world, course.ground)):
        return True
    if course.strayed and not has_subgoal_in_sight(world, course, body.x, body.y):
        return True
    slack = LOOKAHEAD / 2 * course.ground.side if course.smooth else _slack(units, slot)
    return (
        course.then == TURN and length(course.subgoal_x - body.x, course.subgoal_y - body.y) < slack
    )


@kernel
def _slack(units: Units, slot: int) -> float:
    """How near to a corner a unit may start to cut it: to keep clear of others, or to curve."""
    body, gait, traits = units.bodies[slot], units.gaits[slot], units.traits[slot]
    curve = gait.pace * max(1 / traits.turn_rate, gait.pace / traits.acceleration)
    lag = max(gait.pace * units.frame, body.radius, traits.ground.side / 2) if body.driven else 0.0
    return max(curve, latitude(units, slot), lag)


@kernel
def _lose_way(units: Units, slot: int) -> None:
    units.courses[slot].then = WAIT
    alert(units, slot, LOST)


@routine
def _take_beeline(world: Topology, units: Units, slot: int) -> None:
    body, course, task = units.bodies[slot], units.courses[slot], units.tasks[slot]
    ground, returns = course.ground, body.state == RETURNING
    dx, dy = task.goal_x - body.x, task.goal_y - body.y
    away = max(length(dx, dy), 1e-300)
    most = min(_LONGEST_BEELINE * ground.side / away, 1.0)
    dearest = DEAREST_FLOOR if returns else cost_under(world, ground, body.x, body.y)
    part = most * clear_part(
        world, ground, body.x, body.y, body.x + dx * most, body.y + dy * most, dearest
    )
    # It must not wander towards another floor, or drop off a ledge that its way may avoid.
    part *= climb(ground.seams, dy) == 0 and (part == 1 or not has_ledges(world))
    if is_overlaid(world, ground):
        to_x, to_y = body.x + dx * part, body.y + dy * part
        part *= way_cost(world, ground, body.x, body.y, to_x, to_y) <= dearest
    course.ending = ARRIVED if returns and part == 1 else UNDECIDED
    if part < 1:
        part -= (units.traits[slot].clearance + ground.side / 100) / away
    course.subgoal_x, course.subgoal_y = body.x + dx * part, body.y + dy * part
    course.end_x, course.end_y, course.left = task.goal_x, task.goal_y, away * (1 - part)
    course.then = FINISH if part > 0 and (course.smooth or returns) else WAIT
    if course.ending == ARRIVED:
        course.subgoal_x, course.subgoal_y = task.goal_x, task.goal_y
    elif returns or task.quarry != NO_QUARRY:
        alert(units, slot, LOST)


@routine
def _hunt(world: Topology, units: Units, slot: int) -> bool:
    """Go straight for a quarry if no way can be better, and return whether it does."""
    body, course, task = units.bodies[slot], units.courses[slot], units.tasks[slot]
    ground = course.ground
    if course.smooth:
        cost = way_cost(world, ground, body.x, body.y, task.goal_x, task.goal_y)
        if cost <= least_cost(world, ground) * (1 + 1e-9):
            course.guide, course.then, course.ending, course.left = BEELINE, FINISH, ARRIVED, 0.0
            chase(course, task.goal_x, task.goal_y)
            return True
    quarry = units.bodies[task.quarry]
    is_on_the_move = quarry.velocity_x != 0 or quarry.velocity_y != 0
    if is_on_the_move:
        task.best = math.inf
    if course.guide == BEELINE:  # on a graph there is none to take
        is_stale = not (world.HAS_CELLS or task.asking or is_content(world, units, slot))
    elif world.HAS_CELLS and is_on_the_move and body.left < _LEAD * units.gaits[slot].pace:
        is_stale = True  # on a graph, the node nearest to the quarry may lie behind the unit
    else:
        may_be_elsewhere = is_on_the_move or course.ending == ARRIVED
        is_stale = may_be_elsewhere and _has_drifted(world, course, task, body.x, body.y)
    if is_stale:
        alert(units, slot, STALE)
    return False


@kernel
def _has_drifted(world: Topology, course: Course, task: Task, x: float, y: float) -> bool:
    """Whether a quarry has gone so far from a way's end that a new search will pay."""
    drift = apart(course.ground.seams, course.end_x, course.end_y, task.goal_x, task.goal_y)
    drift -= task.within
    return drift > max(length(task.goal_x - x, task.goal_y - y) / 3, course.ground.side)


@routine
def reach_subgoal(world: Topology, units: Units, slot: int) -> None:
    """Take the next subgoal, or end the way."""
    course = units.courses[slot]
    if course.then == FINISH:
        _finish(world, units, slot)
    elif course.then == LINK:
        _cross_link(world, units, slot)
    elif not world.HAS_CELLS:
        _take_edge(world, units, slot)
    elif course.guide == FLOW:
        look_along_flow(world, units, slot, True)
    else:
        go_on(course)
        course.strayed |= units.gaits[slot].jostled


@kernel
def _finish(world: Topology, units: Units, slot: int) -> None:
    course, task = units.courses[slot], units.tasks[slot]
    if not world.HAS_CELLS:
        course.other_node = course.node
        away = length(
            length(task.goal_x - course.subgoal_x, task.goal_y - course.subgoal_y),
            task.goal_z - course.subgoal_z,
        )
        if course.ending == ARRIVED and task.quarry == NO_QUARRY and 0 < task.within < away:
            course.ending = CLOSEST  # the goal's own node is out of range
    # A range is judged on its own, so the end of a way that should have led into it proves nothing.
    is_open = course.ending == ARRIVED and (task.within > 0 or task.quarry != NO_QUARRY)
    if course.ending == UNDECIDED or is_open or task.endless:
        course.then = WAIT
        if course.ending == UNDECIDED or is_open:
            alert(units, slot, LOST)
    elif is_final(task, course.ending):
        settle(units, slot, course.ending)


@kernel
def _cross_link(world: Topology, units: Units, slot: int) -> None:
    course = units.courses[slot]
    is_shut = course.guide == ROUTE and course.route[course.leg + 1].cost == math.inf
    if is_shut or step_cost(world, course.ground, course.node, course.other_node) == math.inf:
        _lose_way(units, slot)
    elif take_link(world, units, slot, course.node, course.other_node):
        if course.guide == ROUTE:
            seek_waypoint(course, course.leg + 1)
        else:
            x, y = standpoint(units, slot)
            seek_node(world, course, course.other_node, x, y)


@kernel
def _take_edge(world: Topology, units: Units, slot: int) -> None:
    course = units.courses[slot]
    node = course.other_node = course.node
    if course.guide == ROUTE:
        go_on(course)
    else:
        go_downhill(world, units, slot)
    if course.node != node and step_cost(world, course.ground, node, course.node) == math.inf:
        course.node = node
        _lose_way(units, slot)
