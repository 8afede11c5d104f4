"""Looking for the bends that a unit with a limited acceleration must slow down for.

A bend by an angle takes its sine of a unit's speed away. The unit may swing out a little while it
sheds that, so to take a bend is as hard as to stop some way beyond it: at the end of a *run-out*.
"""

import math

from pathplugin.crowd.flows import LOOKAHEAD, cost_to_go, downhill
from pathplugin.crowd.ground import is_link, length, place_near
from pathplugin.crowd.records import FLOW, ROUTE, TURN, Course, Traits, Units
from pathplugin.jit import kernel, side_routine
from pathplugin.topology.base import Topology

_SWING = 0.35  # cells: well within the half of a door
_SMOOTHED = 3  # steps
_SHARP = 0.45  # the cosine of an angle wider than any zigzag


@kernel
def note_bends(world: Topology, units: Units, slot: int) -> None:
    course, is_limited = units.courses[slot], units.traits[slot].acceleration < math.inf
    may_bend = world.HAS_CELLS and is_limited and course.then == TURN
    course.run_out = _run_out(world, units, slot) if may_bend else math.inf


@side_routine
def braking_room(units: Units, slot: int, away: float) -> float:
    """The way to the end of the nearest run-out. By a wall, a bend that it is in counts too."""
    body, room = units.bodies[slot], away + units.courses[slot].run_out
    if units.footings[slot].wall_x == math.inf:
        return room
    dx, dy = body.velocity_x, body.velocity_y
    return min(room, _of_bend(units.traits[slot], dx, dy, body.way_x, body.way_y))


@side_routine
def _run_out(world: Topology, units: Units, slot: int) -> float:
    body, course, traits = units.bodies[slot], units.courses[slot], units.traits[slot]
    dx, dy = course.subgoal_x - body.x, course.subgoal_y - body.y
    reach = units.gaits[slot].pace ** 2 / (2 * traits.acceleration)  # it can stop within this
    if course.guide == ROUTE:
        return _along_route(course, traits, dx, dy, reach)
    return _along_flow(world, course, traits, dx, dy, reach) if course.guide == FLOW else math.inf


@kernel
def _along_route(course: Course, traits: Traits, dx: float, dy: float, reach: float) -> float:
    x, y, gone, least = course.subgoal_x, course.subgoal_y, 0.0, math.inf
    for leg in range(course.leg, course.legs):
        end = course.route[leg]
        to_x, to_y = end.x - x, end.y - y
        if to_x != 0 or to_y != 0:
            if end.by_link or gone > min(least, reach):
                break
            least = min(least, gone + _of_bend(traits, dx, dy, to_x, to_y))
            x, y, dx, dy, gone = end.x, end.y, to_x, to_y, gone + length(to_x, to_y)
    return least


@kernel
def _along_flow(
    world: Topology, course: Course, traits: Traits, dx: float, dy: float, reach: float
) -> float:
    """A flow zigzags, so only its first few steps together, or a sharp one, show a bend."""
    node, x, y, gone, least = course.node, course.subgoal_x, course.subgoal_y, 0.0, math.inf
    for step in range(LOOKAHEAD if cost_to_go(world, course.flow, node) < math.inf else 0):
        after = downhill(world, course.flow, node)
        if after == node or is_link(world, course.ground, node, after):
            break
        to_x, to_y, _ = place_near(world, course.ground, after, x, y)
        step_x, step_y = to_x - x, to_y - y
        if step < _SMOOTHED:
            least = _of_bend(traits, dx, dy, to_x - course.subgoal_x, to_y - course.subgoal_y)
        elif gone > min(least, reach):
            break
        elif dx * step_x + dy * step_y < _SHARP * length(dx, dy) * length(step_x, step_y):
            return min(least, gone + _of_bend(traits, dx, dy, step_x, step_y))
        node, x, y, gone = after, to_x, to_y, gone + length(step_x, step_y)
    return least


@kernel
def _of_bend(traits: Traits, dx: float, dy: float, to_x: float, to_y: float) -> float:
    swing, scale = _SWING * traits.ground.side, length(dx, dy) * length(to_x, to_y)
    cosine = (dx * to_x + dy * to_y) / scale if scale else 1.0
    if cosine >= 1:
        return math.inf
    circling = traits.turn_rate * swing / (1 - cosine)  # the speed whose circle swings out so far
    return min(swing / (1 - max(cosine, 0.0) ** 2), circling**2 / (2 * traits.acceleration))
