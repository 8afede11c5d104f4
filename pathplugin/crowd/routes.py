"""Following a route: the waypoints of one unit's own path.

The unit's aim is a point of the leg that ends at `route[leg]`. A unit alone goes from waypoint to
waypoint. One that has strayed keeps its aim in sight by moving it back and forth along the route.
"""

import math

from pathplugin.crowd.ground import (
    DEAREST_FLOOR,
    Ground,
    cell_cost_at,
    clear_part,
    cost_under,
    is_level,
    is_link,
    is_open,
    is_overlaid,
    least_cost,
    length,
    place_near,
    sees,
    step_cost,
    way_cost,
)
from pathplugin.crowd.records import (
    ARRIVED,
    CLOSEST,
    FINISH,
    LINK,
    ROUTE,
    TURN,
    UNDECIDED,
    WAIT,
    Course,
    Task,
    Units,
    Waypoint,
    standpoint,
    wake,
)
from pathplugin.crowd.seams import apart, climb, copy_near
from pathplugin.crowd.walls import slide
from pathplugin.jit import Int32, Span, entry, kernel, routine
from pathplugin.topology.base import Topology

# In cells:
_WATCHED = 4.0  # of the line to its aim, that a unit keeps in sight
_SURVEYED = 16.0  # of the line to a new aim, that must be clear
_SAME_PLACE = 1e-5
_NO_DEARER = 1 + 1e-6
_TOLERABLE = 4.0  # times the least cost
_MOST_DETOURS = 6


@kernel
def way_cost_near(
    world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float
) -> float:
    """As `way_cost`, but the line may graze a corner, as `skirt` takes a body round that."""
    return way_cost(world, ground, x, y, to_x, to_y)


@kernel
def mean_cost(
    world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float, cells: float
) -> float:
    """Of the first so many cells of a line; infinite if they cannot be walked."""
    if climb(ground.seams, to_y - y) != 0:
        return math.inf
    part = min(cells * ground.side / max(length(to_x - x, to_y - y), 1e-300), 1.0)
    return way_cost_near(world, ground, x, y, x + (to_x - x) * part, y + (to_y - y) * part)


@kernel
def has_aim_in_sight(world: Topology, course: Course, x: float, y: float) -> bool:
    return mean_cost(world, course.ground, x, y, course.aim_x, course.aim_y, _WATCHED) < math.inf


@routine
def last_stretch(
    world: Topology, units: Units, slot: int, x: float, y: float
) -> tuple[float, float, int]:
    """From a search's last node: how near the body gets to the goal itself, and the verdict."""
    task, traits = units.tasks[slot], units.traits[slot]
    ground, own = traits.ground, units.courses[slot].ground
    goal_x, goal_y = copy_near(ground.seams, task.goal_x, task.goal_y, x, y)
    away = length(goal_x - x, goal_y - y)
    if away <= task.within and (not task.in_sight or sees(world, ground, x, y, goal_x, goal_y)):
        is_clear = way_cost(world, ground, x, y, goal_x, goal_y) < math.inf
        is_clear &= not _is_avoided(world, own, ground, x, y, goal_x, goal_y)
        return (goal_x, goal_y, ARRIVED) if is_clear else (x, y, ARRIVED)
    if away - task.within > 2 * ground.side + traits.clearance:
        return x, y, CLOSEST
    part = 1 - task.within * (1 - _SAME_PLACE) / max(away, task.within, 1e-300)
    to_x, to_y = x + (goal_x - x) * part, y + (goal_y - y) * part
    if cell_cost_at(world, ground, to_x, to_y) == math.inf or not sees(
        world, ground, x, y, to_x, to_y
    ):
        return x, y, CLOSEST
    if _is_avoided(world, own, ground, x, y, to_x, to_y):
        return x, y, CLOSEST
    end_x, end_y = slide(world, ground, x, y, to_x, to_y, traits.clearance)
    if length(end_x - to_x, end_y - to_y) > _SAME_PLACE * ground.side:
        end_x, end_y = slide(world, ground, end_x, end_y, to_x, to_y, traits.clearance)
    is_there = length(end_x - to_x, end_y - to_y) <= _SAME_PLACE * ground.side
    return end_x, end_y, ARRIVED if is_there else CLOSEST


@kernel
def _is_avoided(
    world: Topology, own: Ground, ground: Ground, x: float, y: float, to_x: float, to_y: float
) -> bool:
    """Whether a line is barred by an order's overlay alone."""
    is_barred = is_overlaid(world, own) and way_cost(world, own, x, y, to_x, to_y) == math.inf
    return is_barred and way_cost(world, ground, x, y, to_x, to_y) < math.inf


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


@entry
def follow_route(
    world: Topology, units: Units, slot: int, ground: Ground, nodes: Span[Int32], kept: Span[Int32],
    route: Span[Waypoint], ending: int,
) -> bool:  # fmt: skip
    """Put a unit on a path. Returns False if it has gone too far to get on, and now waits.

    `kept` are the indices of the path's waypoints, and `route` has room for one more. `ending` is
    the search's own verdict.
    """
    course = units.courses[slot]
    course.ground = ground
    read_path(world, units, slot, ground, nodes, kept, route)
    legs, ending = _plot(world, units, slot, ground, route, ending)
    take_way(units, slot, ground, ending, route[0].left)
    course.guide, course.route, course.legs = ROUTE, route, legs
    course.ending, course.end_x, course.end_y = ending, route[legs - 1].x, route[legs - 1].y
    course.due, course.strayed = False, True
    if _join_edges(world, course) if not world.HAS_CELLS else _join_lines(world, units, slot):
        return True
    course.then, course.ending, course.legs = WAIT, UNDECIDED, 0
    return False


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
def _join_edges(world: Topology, course: Course) -> bool:
    """On a graph, a unit goes on along its edge, or turns round if the route leads back."""
    ahead, behind = course.node, course.other_node
    may_turn = behind != ahead and step_cost(world, course.ground, ahead, behind) < math.inf
    for leg in range(course.legs - 1, -1, -1):
        node = course.route[leg].node
        if node == ahead or (node == behind and may_turn):
            course.other_node = behind if node == ahead else ahead
            aim_at_waypoint(course, leg)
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
        foot_x, foot_y = _on_leg(route, leg, x, y, 0.0)
        if length(foot_x - x, foot_y - y) < nearest:
            nearest, best = length(foot_x - x, foot_y - y), leg
    if best and _rejoin(world, course, best, x, y):
        return True
    aim_at_waypoint(course, 0)
    return sees(world, course.ground, x, y, route[0].x, route[0].y)


@routine
def aim_at_waypoint(course: Course, leg: int) -> None:
    waypoint = course.route[leg]
    course.aim_x, course.aim_y, course.aim_z = waypoint.x, waypoint.y, waypoint.z
    course.leg, course.node, course.left = leg, waypoint.node, waypoint.left
    course.then = FINISH if leg + 1 == course.legs else TURN
    if course.then == TURN and course.route[leg + 1].by_link:
        course.then, course.other_node = LINK, course.route[leg + 1].node


@kernel
def _aim_along(course: Course, leg: int, x: float, y: float) -> None:
    end = course.route[leg]
    aim_at_waypoint(course, leg)
    if x != end.x or y != end.y:
        course.aim_x, course.aim_y, course.then = x, y, TURN
        course.left += length(end.x - x, end.y - y)


@kernel
def _is_at_waypoint(course: Course) -> bool:
    end = course.route[course.leg]
    return course.aim_x == end.x and course.aim_y == end.y


@routine
def go_on(course: Course) -> None:
    """Take the next aim, having reached this one."""
    aim_at_waypoint(course, course.leg + _is_at_waypoint(course))


@routine
def is_next_aim_hidden(world: Topology, course: Course, x: float, y: float) -> bool:
    """Whether a wall lies between a point and the aim that `go_on` would take."""
    if course.guide != ROUTE or course.then != TURN:
        return False
    end = course.route[course.leg + _is_at_waypoint(course)]
    return clear_part(world, course.ground, x, y, end.x, end.y, DEAREST_FLOOR) < 1


@routine
def _on_leg(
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
    """Aim at the farthest of a few points of a leg that is in sight, and worth the straight line.

    They lie at least `least` cells along from the unit.
    """
    ground, further = course.ground, 64.0
    foot_x, foot_y = _on_leg(course.route, leg, x, y, 0.0)
    while further >= least:
        to_x, to_y = _on_leg(course.route, leg, x, y, ground.side * _cells_along(further))
        cost = mean_cost(world, ground, x, y, to_x, to_y, _SURVEYED)
        if cost < math.inf and (
            is_level(world, ground)
            or further < 1
            or cost <= mean_cost(world, ground, foot_x, foot_y, to_x, to_y, _SURVEYED) * 1.1
        ):
            _aim_along(course, leg, to_x, to_y)
            return True
        further = 4.0 if further > 4 else further / 2.5
    return False


@kernel
def _cells_along(further: float) -> float:
    return math.inf if further > 4 else further


@routine
def _rejoin(world: Topology, course: Course, leg: int, x: float, y: float) -> bool:
    """Find an aim in sight on a leg, or on those before it that end close by."""
    while not _try_leg(world, course, leg, x, y, 0.2):
        if leg == 0 or course.route[leg].by_link:
            return False
        leg -= 1
        if length(course.route[leg].x - x, course.route[leg].y - y) > _WATCHED * course.ground.side:
            return False
    return True


@routine
def look_along_route(world: Topology, course: Course, x: float, y: float, slack: float) -> bool:
    """Keep a unit that has strayed on its route. Returns False if it has lost it.

    Within `slack` of a waypoint it may cut the corner.
    """
    if not has_aim_in_sight(world, course, x, y) or _has_strayed_into_mud(world, course, x, y):
        return _rejoin(world, course, course.leg, x, y) or _is_at_hand(world, course, x, y)
    if not _is_at_waypoint(course):
        _try_leg(world, course, course.leg, x, y, 1.0)
    while course.then == TURN and length(course.aim_x - x, course.aim_y - y) < slack:
        if not (_is_at_waypoint(course) and _try_leg(world, course, course.leg + 1, x, y, 0.5)):
            break
    return True


@routine
def may_cut(world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether a line can be walked, over ground that is worth crossing to get out of a crush."""
    dearest = _TOLERABLE * least_cost(world, ground)
    return (
        mean_cost(world, ground, x, y, to_x, to_y, _SURVEYED) <= dearest
        and clear_part(world, ground, x, y, to_x, to_y, dearest) == 1
    )


@routine
def pursue_route(world: Topology, course: Course, x: float, y: float, reach: float) -> bool:
    """Aim at the route some way ahead, if the unit may cut across to there."""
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
        to_x, to_y = _on_leg(route, leg, x, y, max(ahead - behind, 0.0))
        if may_cut(world, course.ground, x, y, to_x, to_y):
            _aim_along(course, leg, to_x, to_y)
            return True
    return False


@kernel
def _is_at_hand(world: Topology, course: Course, x: float, y: float) -> bool:
    """A wide body in a tight spot sees no open node, but can still get to its route's start."""
    return course.leg == 0 and sees(world, course.ground, x, y, course.aim_x, course.aim_y)


@kernel
def _has_strayed_into_mud(world: Topology, course: Course, x: float, y: float) -> bool:
    if is_level(world, course.ground):
        return False
    foot_x, foot_y = _on_leg(course.route, course.leg, x, y, 0.0)
    return (
        cost_under(world, course.ground, x, y)
        > cost_under(world, course.ground, foot_x, foot_y) * _NO_DEARER
    )


@kernel
def has_drifted(world: Topology, course: Course, task: Task, x: float, y: float) -> bool:
    """Whether a quarry has gone so far from a way's end that a new search will pay."""
    drift = apart(course.ground.seams, course.end_x, course.end_y, task.goal_x, task.goal_y)
    drift -= task.within
    return drift > max(length(task.goal_x - x, task.goal_y - y) / 3, course.ground.side)
