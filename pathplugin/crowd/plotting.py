"""Making a route of a search's path, and putting a unit on it from wherever it has got to."""

import math

from pathplugin.crowd.ground import (
    Ground,
    is_level,
    is_link,
    is_open,
    length,
    place_near,
    sees,
    step_cost,
    way_cost,
)
from pathplugin.crowd.lines import WATCHED, last_stretch
from pathplugin.crowd.records import (
    ARRIVED,
    ROUTE,
    UNDECIDED,
    WAIT,
    Course,
    Units,
    Waypoint,
    standpoint,
    wake,
)
from pathplugin.crowd.routes import on_leg, price_along, rejoin, seek_waypoint
from pathplugin.jit import Int32, Span, entry, kernel, routine
from pathplugin.topology.base import Topology

# A unit has gone too far to get on a path, and now waits; is on it; or keeps to its old one.
MISSED, JOINED, KEPT = range(3)
_MOST_DETOURS = 6
_WORTH_TURNING = 1.25  # its route's price, over a new one's
_RESOLVE = 0.3  # more for each unit of urgency: to turn round would keep it in one place


@entry
def follow_route(
    world: Topology, units: Units, slot: int, ground: Ground, nodes: Span[Int32], kept: Span[Int32],
    route: Span[Waypoint], ending: int,
) -> int:  # fmt: skip
    """Put a unit on a path, and say what came of that.

    `kept` are the indices of the path's waypoints, and `route` has room for one more. `ending` is
    the search's own verdict.
    """
    course = units.courses[slot]
    is_same_ground, course.ground = course.ground.ways == ground.ways, ground
    read_path(world, units, slot, ground, nodes, kept, route)
    legs, ending = _plot(world, units, slot, ground, route, ending)
    if ending == ARRIVED and is_same_ground and _holds_course(world, units, slot, route, legs):
        course.ending = ending
        return KEPT
    take_way(units, slot, ground, ending, route[0].left)
    course.guide, course.route, course.legs = ROUTE, route, legs
    course.ending, course.end_x, course.end_y = ending, route[legs - 1].x, route[legs - 1].y
    course.due, course.strayed = False, True
    if _join_edges(world, course) if not world.HAS_CELLS else _join_lines(world, units, slot):
        return JOINED
    course.then, course.ending, course.legs = WAIT, UNDECIDED, 0
    return MISSED


@routine
def _holds_course(
    world: Topology, units: Units, slot: int, route: Span[Waypoint], legs: int
) -> bool:
    """Whether a new route would turn a unit round, and save it little.

    As dear ground drifts, two ways round it can be the cheapest by turns.
    """
    body, course, end = units.bodies[slot], units.courses[slot], route[legs - 1]
    is_under_way = course.guide == ROUTE and course.then != WAIT and not body.aloft
    if not (world.HAS_CELLS and is_under_way) or is_level(world, course.ground):
        return False
    if course.ending != UNDECIDED or course.end_x != end.x or course.end_y != end.y:
        return False
    price, ahead = 0.0, legs - 1
    for leg in range(legs - 1, 0, -1):
        price += route[leg].cost * (_leg_length(route[leg - 1], route[leg]) or course.ground.side)
        ahead = leg if route[0].left - route[leg].left > WATCHED * course.ground.side else ahead
    dx, dy = route[ahead].x - body.x, route[ahead].y - body.y
    if dx * body.way_x + dy * body.way_y > 0.5 * length(dx, dy):
        return False
    onward = price_along(world, course, body.x, body.y, course.legs - 1, end.x, end.y)
    return onward < (_WORTH_TURNING + _RESOLVE * units.gaits[slot].urgency) * price


@kernel
def take_way(units: Units, slot: int, ground: Ground, ending: int, left: float) -> None:
    """A unit is about to be put on a new way, of some length."""
    course, task = units.courses[slot], units.tasks[slot]
    # One that had only lost its way is held to its best, or it could go round in circles for ever.
    if course.ending == UNDECIDED:
        task.best, task.detours = math.inf, 0
    elif len(ground.barriers) and task.detours < _MOST_DETOURS:
        task.best, task.detours = math.inf, task.detours + 1
    if ending == ARRIVED and left <= task.cut_from + ground.side:
        task.cut_from = 0.0
    wake(units, slot)


@kernel
def read_path(
    world: Topology, units: Units, slot: int, ground: Ground, nodes: Span[Int32], kept: Span[Int32],
    route: Span[Waypoint],
) -> None:  # fmt: skip
    x, y = standpoint(units, slot)
    for index in range(len(kept)):
        waypoint, node = route[index], world.read_node(nodes, kept[index])
        waypoint.x, waypoint.y, waypoint.z = place_near(world, ground, node, x, y)
        x, y = waypoint.x, waypoint.y
        follows = index > 0 and kept[index] == kept[index - 1] + 1
        waypoint.node = node
        waypoint.by_link = follows and is_link(world, ground, route[index - 1].node, node)
    if len(kept) == 1 and not is_open(world, ground, route[0].node):  # it is where it does not fit
        route[0].x, route[0].y = standpoint(units, slot)


@routine
def _plot(
    world: Topology, units: Units, slot: int, ground: Ground, route: Span[Waypoint], ending: int
) -> tuple[int, int]:
    """Returns the number of waypoints, and the verdict at the last."""
    count = len(route) - 1
    if ending != UNDECIDED and world.HAS_CELLS:
        x, y, verdict = last_stretch(world, units, slot, route[count - 1].x, route[count - 1].y)
        count = _end_at(world, ground, route, count, x, y, units.courses[slot].smooth)
        ending = verdict if verdict == ARRIVED else max(ending, verdict)
    route[count - 1].left = 0.0
    for index in range(count - 1, 0, -1):
        route[index - 1].left = route[index].left + _leg_length(route[index - 1], route[index])
        route[index].cost = leg_cost(world, ground, route[index - 1], route[index])
    return count, ending


@kernel
def leg_cost(world: Topology, ground: Ground, start: Waypoint, end: Waypoint) -> float:
    if end.by_link or not world.HAS_CELLS:
        return step_cost(world, ground, start.node, end.node)
    return way_cost(world, ground, start.x, start.y, end.x, end.y)


@kernel
def _leg_length(start: Waypoint, end: Waypoint) -> float:
    return 0.0 if end.by_link else length(length(end.x - start.x, end.y - start.y), end.z - start.z)


@routine
def _end_at(
    world: Topology,
    ground: Ground,
    route: Span[Waypoint],
    count: int,
    x: float,
    y: float,
    smooth: bool,
) -> int:
    """Move the last waypoint to a point, or else add one there. Returns their new number."""
    before, last = route[max(count - 2, 0)], route[count - 1]
    if last.x == x and last.y == y:
        return count
    is_near = length(x - last.x, y - last.y) < ground.side
    cost = way_cost(world, ground, before.x, before.y, x, y)
    is_as_good = (
        cost < math.inf if is_near else smooth and cost < math.inf and is_level(world, ground)
    )
    count += count == 1 or last.by_link or not is_as_good
    end = route[count - 1]
    end.x, end.y, end.z, end.node, end.by_link = x, y, 0.0, last.node, False
    return count


@kernel
def _join_edges(world: Topology, course: Course) -> bool:
    """On a graph, a unit goes on along its edge, or turns round if the route leads back."""
    ahead, behind = course.node, course.other_node
    may_turn = behind != ahead and step_cost(world, course.ground, ahead, behind) < math.inf
    for leg in range(course.legs - 1, -1, -1):
        node = course.route[leg].node
        if node == ahead or (node == behind and may_turn):
            course.other_node = behind if node == ahead else ahead
            seek_waypoint(course, leg)
            return True
    return False


@routine
def _join_lines(world: Topology, units: Units, slot: int) -> bool:
    course, route = units.courses[slot], units.courses[slot].route
    x, y = standpoint(units, slot)
    is_at_start = length(route[0].x - x, route[0].y - y) < course.ground.side
    nearest, best = math.inf, 0
    for leg in range(1, min(course.legs, 2) if is_at_start else course.legs):
        if route[leg].by_link:
            break
        foot_x, foot_y = on_leg(route, leg, x, y, 0.0)
        if length(foot_x - x, foot_y - y) < nearest:
            nearest, best = length(foot_x - x, foot_y - y), leg
    if best and rejoin(world, course, best, x, y):
        return True
    seek_waypoint(course, 0)
    return sees(world, course.ground, x, y, route[0].x, route[0].y)
