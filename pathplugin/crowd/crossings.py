"""Moves that heed no wall or body: over a link, and out of a building (see `Crossing`).

A crossing always runs to its end, whatever orders the unit gets meanwhile. On stairs, the unit
stays on its floor until then. A seam takes no crossing: the unit and its way are moved by one lap.
"""

import math

from pathplugin.crowd.ground import (
    NO_NODE,
    cell_cost_at,
    length,
    nearest_floor,
    place_near,
)
from pathplugin.crowd.records import HOLDING, LOST, ROUTE, TRAVELLING, WAIT, Units, alert
from pathplugin.crowd.seams import climb, copy_near, way_inside
from pathplugin.crowd.walls import measure
from pathplugin.jit import kernel, routine
from pathplugin.topology.base import Topology


@kernel
def _take_off(units: Units, slot: int, x: float, y: float, duration: float) -> None:
    body, crossing = units.bodies[slot], units.crossings[slot]
    crossing.from_x, crossing.from_y, crossing.to_x, crossing.to_y = body.x, body.y, x, y
    crossing.elapsed, crossing.duration = 0.0, duration
    crossing.from_node = crossing.to_node = NO_NODE
    body.aloft = True


@routine
def take_link(world: Topology, units: Units, slot: int, node: int, target: int) -> bool:
    """Returns False if the unit must wait, as Python has yet to hear of so many links."""
    if units.links.count == len(units.links.taken):
        return False
    ground, taken = units.traits[slot].ground, units.links.taken[units.links.count]
    taken.slot, taken.from_node, taken.to_node = slot, node, target
    units.links.count += 1
    course = units.courses[slot]
    x, y = course.subgoal_x, course.subgoal_y
    if course.guide == ROUTE:
        x, y = course.route[course.leg + 1].x, course.route[course.leg + 1].y
    x, y, _ = place_near(world, ground, target, x, y)
    _take_off(units, slot, x, y, _duration(units, node, target))
    units.crossings[slot].from_node, units.crossings[slot].to_node = node, target
    if units.crossings[slot].duration == 0:
        cross(world, units, slot, 0.0)
    return True


@kernel
def _duration(units: Units, node: int, target: int) -> float:
    for index in range(len(units.links.timed)):
        link = units.links.timed[index]
        if link.from_node == node and link.to_node == target:
            return link.duration
    return 0.0


@routine
def cross(world: Topology, units: Units, slot: int, seconds: float) -> float:
    """Carry on with a crossing. Returns the time taken."""
    body, crossing, task = units.bodies[slot], units.crossings[slot], units.tasks[slot]
    left = crossing.duration - crossing.elapsed
    rise = climb(units.traits[slot].ground.seams, crossing.to_y - crossing.from_y)
    if seconds < left - 1e-9:
        crossing.elapsed += seconds
        part = crossing.elapsed / crossing.duration
        body.x = crossing.from_x + (crossing.to_x - crossing.from_x) * part
        body.y = crossing.from_y + (crossing.to_y - rise - crossing.from_y) * part
        return seconds
    body.x, body.y, body.aloft = crossing.to_x, crossing.to_y, False
    body.last_y += rise
    if crossing.duration == 0:
        body.last_x, body.last_y = body.x, body.y
    if body.state != TRAVELLING:
        task.goal_x, task.goal_y = body.x, body.y
    units.shuffled |= body.radius > 0
    find_footing(world, units, slot)
    return min(left, seconds)


@routine
def find_footing(world: Topology, units: Units, slot: int) -> None:
    """Measure the walls anew, after an edit or a jump. A unit that is in one starts to walk out."""
    body, footing, traits = units.bodies[slot], units.footings[slot], units.traits[slot]
    footing.x, footing.y, footing.room = body.x, body.y, traits.clearance
    footing.wall_x = footing.wall_y = footing.other_x = footing.other_y = math.inf
    if not world.HAS_CELLS or body.driven or body.state == HOLDING:
        footing.anchor_x, footing.anchor_y, footing.leeway = body.x, body.y, math.inf
        return
    gap = measure(world, footing, traits.ground)
    if gap < footing.room * (1 - 1e-6):
        footing.room = gap
    if cell_cost_at(world, traits.ground, body.x, body.y) == math.inf:
        x, y = nearest_floor(world, traits.ground, body.x, body.y)
        if x < math.inf:
            _take_off(units, slot, x, y, length(x - body.x, y - body.y) / traits.speed)
            if body.state == TRAVELLING:
                units.courses[slot].then = WAIT
                alert(units, slot, LOST)


@kernel
def mind_seams(units: Units, slot: int) -> None:
    """Keep a unit inside a grid that wraps, and its goal at the copy that is nearest to it."""
    seams, body, task = units.traits[slot].ground.seams, units.bodies[slot], units.tasks[slot]
    if seams.exist:
        dx, dy = way_inside(seams, body.x, body.y)
        if dx != 0 or dy != 0:
            _carry(units, slot, dx, dy)
        task.goal_x, task.goal_y = copy_near(seams, task.goal_x, task.goal_y, body.x, body.y)


@routine
def _carry(units: Units, slot: int, dx: float, dy: float) -> None:
    """Move a unit, and every point that it knows of."""
    body, footing = units.bodies[slot], units.footings[slot]
    course, crossing = units.courses[slot], units.crossings[slot]
    body.x, body.y = body.x + dx, body.y + dy
    body.last_x, body.last_y = body.last_x + dx, body.last_y + dy
    footing.x, footing.y = footing.x + dx, footing.y + dy
    footing.anchor_x, footing.anchor_y = footing.anchor_x + dx, footing.anchor_y + dy
    footing.wall_x, footing.wall_y = footing.wall_x + dx, footing.wall_y + dy
    footing.other_x, footing.other_y = footing.other_x + dx, footing.other_y + dy
    course.subgoal_x, course.subgoal_y = course.subgoal_x + dx, course.subgoal_y + dy
    course.end_x, course.end_y = course.end_x + dx, course.end_y + dy
    crossing.from_x, crossing.from_y = crossing.from_x + dx, crossing.from_y + dy
    crossing.to_x, crossing.to_y = crossing.to_x + dx, crossing.to_y + dy
    for leg in range(course.legs if course.guide == ROUTE else 0):
        waypoint = course.route[leg]
        waypoint.x, waypoint.y = waypoint.x + dx, waypoint.y + dy
