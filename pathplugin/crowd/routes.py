"""Following a route: the waypoints of one unit's own path.

The unit's subgoal is a point of the leg that ends at `route[leg]`. A unit alone goes from waypoint
to waypoint. One that has strayed keeps its subgoal in sight by moving it to and fro on the route.
"""

import math

from pathplugin.crowd.ground import (
    DEAREST_FLOOR,
    clear_part,
    cost_under,
    is_level,
    length,
    sees,
)
from pathplugin.crowd.lines import (
    SURVEYED,
    WATCHED,
    has_subgoal_in_sight,
    line_price,
    may_cut,
    mean_cost,
)
from pathplugin.crowd.records import (
    FINISH,
    LINK,
    ROUTE,
    TURN,
    Course,
    Waypoint,
)
from pathplugin.jit import Span, kernel, routine
from pathplugin.topology.base import Topology

_NO_DEARER = 1 + 1e-6
_DEAREST_CUT = 1.5  # times the price of the route that it leaves out


@routine
def seek_waypoint(course: Course, leg: int) -> None:
    waypoint = course.route[leg]
    course.subgoal_x, course.subgoal_y, course.subgoal_z = waypoint.x, waypoint.y, waypoint.z
    course.leg, course.node, course.left = leg, waypoint.node, waypoint.left
    course.then = FINISH if leg + 1 == course.legs else TURN
    if course.then == TURN and course.route[leg + 1].by_link:
        course.then, course.other_node = LINK, course.route[leg + 1].node


@kernel
def _seek_along(course: Course, leg: int, x: float, y: float) -> None:
    end = course.route[leg]
    seek_waypoint(course, leg)
    if x != end.x or y != end.y:
        course.subgoal_x, course.subgoal_y, course.then = x, y, TURN
        course.left += length(end.x - x, end.y - y)


@kernel
def _is_at_waypoint(course: Course) -> bool:
    end = course.route[course.leg]
    return course.subgoal_x == end.x and course.subgoal_y == end.y


@routine
def go_on(course: Course) -> None:
    """Take the next subgoal, having reached this one."""
    seek_waypoint(course, course.leg + _is_at_waypoint(course))


@routine
def is_next_subgoal_hidden(world: Topology, course: Course, x: float, y: float) -> bool:
    """Whether a wall lies between a point and the subgoal that `go_on` would take."""
    if course.guide != ROUTE or course.then != TURN:
        return False
    end = course.route[course.leg + _is_at_waypoint(course)]
    return clear_part(world, course.ground, x, y, end.x, end.y, DEAREST_FLOOR) < 1


@routine
def on_leg(
    route: Span[Waypoint], leg: int, x: float, y: float, further: float
) -> tuple[float, float]:
    """The point of a leg that lies so much further along than the one nearest to a point."""
    start, end = route[max(leg - 1, 0)], route[leg]
    dx, dy = end.x - start.x, end.y - start.y
    whole = length(dx, dy)
    along = max(((x - start.x) * dx + (y - start.y) * dy) / max(whole, 1e-300), 0.0) + further
    if along >= whole or end.by_link:
        return end.x, end.y
    return start.x + dx * along / whole, start.y + dy * along / whole


@routine
def _try_leg(world: Topology, course: Course, leg: int, x: float, y: float, least: float) -> bool:
    """Seek the farthest of a few points of a leg that is in sight, and worth the straight line.

    They lie at least `least` cells along from the unit.
    """
    ground, further = course.ground, math.inf
    foot_x, foot_y = on_leg(course.route, leg, x, y, 0.0)
    while further >= least:
        to_x, to_y = on_leg(course.route, leg, x, y, ground.side * further)
        cost = mean_cost(world, ground, x, y, to_x, to_y, SURVEYED)
        if cost < math.inf and (
            is_level(world, ground)
            or further < 1
            or cost <= mean_cost(world, ground, foot_x, foot_y, to_x, to_y, SURVEYED) * 1.1
        ):
            _seek_along(course, leg, to_x, to_y)
            return True
        further = min(further / 2.5, WATCHED)
    return False


@routine
def rejoin(world: Topology, course: Course, leg: int, x: float, y: float) -> bool:
    """Find a subgoal in sight on a leg, or on those before it that end close by."""
    while not _try_leg(world, course, leg, x, y, 0.2):
        if leg == 0 or course.route[leg].by_link:
            return False
        leg -= 1
        if length(course.route[leg].x - x, course.route[leg].y - y) > WATCHED * course.ground.side:
            return False
    return True


@routine
def look_along_route(world: Topology, course: Course, x: float, y: float, slack: float) -> bool:
    """Keep a unit that has strayed on its route. Returns False if it has lost it.

    Within `slack` of a waypoint it may cut the corner.
    """
    if not has_subgoal_in_sight(world, course, x, y) or _has_strayed_into_mud(world, course, x, y):
        return rejoin(world, course, course.leg, x, y) or _is_at_hand(world, course, x, y)
    if not _is_at_waypoint(course):
        _try_leg(world, course, course.leg, x, y, 1.0)
    while course.then == TURN and length(course.subgoal_x - x, course.subgoal_y - y) < slack:
        if not (_is_at_waypoint(course) and _try_leg(world, course, course.leg + 1, x, y, 0.5)):
            break
    return True


@routine
def price_along(
    world: Topology, course: Course, x: float, y: float, last: int, to_x: float, to_y: float
) -> float:
    """From a point by way of its subgoal, and along its route to a point of some leg."""
    price = line_price(world, course.ground, x, y, course.subgoal_x, course.subgoal_y)
    x, y = course.subgoal_x, course.subgoal_y
    for leg in range(course.leg, last + 1):
        end = course.route[leg]
        end_x, end_y = (to_x, to_y) if leg == last else (end.x, end.y)
        price += end.cost * (course.ground.side if end.by_link else length(end_x - x, end_y - y))
        x, y = end_x, end_y
    return price


@routine
def pursue_route(world: Topology, course: Course, x: float, y: float, reach: float) -> bool:
    """Seek the route some way ahead, if the unit may cut across to there."""
    route = course.route
    for ahead in (reach, reach / 2, reach / 4):
        leg = course.leg
        while leg + 1 < course.legs and not route[leg + 1].by_link:
            if length(route[leg].x - x, route[leg].y - y) >= ahead:
                break
            leg += 1
        start = route[max(leg - 1, 0)]
        dx, dy = route[leg].x - start.x, route[leg].y - start.y
        behind = max((start.x - x) * dx + (start.y - y) * dy, 0.0) / max(length(dx, dy), 1e-300)
        to_x, to_y = on_leg(route, leg, x, y, max(ahead - behind, 0.0))
        most = _DEAREST_CUT * price_along(world, course, x, y, leg, to_x, to_y)
        is_worth_it = line_price(world, course.ground, x, y, to_x, to_y) <= most
        if is_worth_it and may_cut(world, course.ground, x, y, to_x, to_y):
            _seek_along(course, leg, to_x, to_y)
            return True
    return False


@kernel
def _is_at_hand(world: Topology, course: Course, x: float, y: float) -> bool:
    """A wide body in a tight spot sees no open node, but can still get to its route's start."""
    return course.leg == 0 and sees(world, course.ground, x, y, course.subgoal_x, course.subgoal_y)


@kernel
def _has_strayed_into_mud(world: Topology, course: Course, x: float, y: float) -> bool:
    if is_level(world, course.ground):
        return False
    foot_x, foot_y = on_leg(course.route, course.leg, x, y, 0.0)
    return (
        cost_under(world, course.ground, x, y)
        > cost_under(world, course.ground, foot_x, foot_y) * _NO_DEARER
    )
