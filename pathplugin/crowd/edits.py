"""Finding the units that an edit concerns: those beside it, and those whose way it spoils."""

import math
from typing import NamedTuple

from pathplugin.crowd.crossings import find_footing
from pathplugin.crowd.flows import cost_to_go, downhill, flow_slot, start_node
from pathplugin.crowd.ground import (
    NO_NODE,
    Ground,
    cell_cost_at,
    length,
    place_of,
    step_cost,
    way_cost,
)
from pathplugin.crowd.plotting import leg_cost
from pathplugin.crowd.records import (
    ARRIVED,
    BEELINE,
    FLOW,
    GONE,
    MOMENT,
    ROUTE,
    STALE,
    TRAVELLING,
    UNDECIDED,
    Course,
    Units,
    alert,
    wake,
)
from pathplugin.crowd.seams import Seams, apart, copy_near
from pathplugin.jit import Int32, Span, entry, kernel, routine
from pathplugin.topology.base import Topology

_SOUND, _DEARER, _SHUT = range(3)
_NO_DEARER = 1 + 1e-9
_FAR_SHORTER = 0.7
_PRESSING_ON = 1.0  # with more urgency, a unit keeps its flow, as a new one might turn it round


class Area(NamedTuple):
    left: float
    right: float
    low: float
    high: float


EVERYWHERE = Area(-math.inf, math.inf, -math.inf, math.inf)


@entry
def area_of(
    world: Topology, ground: Ground, nodes: Span[Int32]
) -> tuple[float, float, float, float]:
    """The `Area` round some nodes, and the cells that they cover."""
    left, right, low, high = math.inf, -math.inf, math.inf, -math.inf
    for index in range(len(nodes)):
        x, y, _ = place_of(world, ground, nodes[index])
        left, right, low, high = min(left, x), max(right, x), min(low, y), max(high, y)
    spare = ground.fringe
    return left - spare, right + spare, low - spare, high + spare


@kernel
def _meets(
    seams: Seams, area: Area, x: float, y: float, to_x: float, to_y: float, reach: float
) -> bool:
    if seams.exist and area.right < math.inf:
        to_x, to_y = copy_near(seams, to_x, to_y, x, y)
        half_x, half_y = (to_x - x) / 2, (to_y - y) / 2
        middle_x, middle_y = (area.left + area.right) / 2, (area.low + area.high) / 2
        is_storeys_tall = area.high - area.low > seams.storey / 2
        x, y = copy_near(seams, x + half_x, y + half_y, middle_x, middle_y)
        x, y, to_x, to_y = x - half_x, y - half_y, x + half_x, y + half_y
        reach += seams.period_y if is_storeys_tall else 0.0
    is_beside = max(x, to_x) + reach < area.left or min(x, to_x) - reach > area.right
    return not (is_beside or max(y, to_y) + reach < area.low or min(y, to_y) - reach > area.high)


@entry
def note_walls(world: Topology, units: Units, area: Area) -> None:
    """Walls have come or gone in an area."""
    for slot in range(units.count):
        body, traits = units.bodies[slot], units.traits[slot]
        if body.state == GONE or body.driven:
            continue
        if not _meets(
            traits.ground.seams,
            area,
            body.x,
            body.y,
            body.x,
            body.y,
            traits.clearance + 2 * traits.ground.side,
        ):
            continue
        is_escaping = body.aloft and units.crossings[slot].from_node == NO_NODE
        if is_escaping and cell_cost_at(world, traits.ground, body.x, body.y) < math.inf:
            body.aloft, units.shuffled, units.courses[slot].strayed = False, True, True
        if not body.aloft:
            find_footing(world, units, slot)
        if body.aloft or units.footings[slot].room < traits.clearance:
            wake(units, slot)


@entry
def check_ways(
    world: Topology, units: Units, slots: Span[Int32], ground: Ground, area: Area,
    has_opened: bool,
) -> None:  # fmt: skip
    """Flag those of some units whose way an edit has spoilt, or who may now have a better one."""
    for index in range(len(slots)):
        if units.bodies[slots[index]].state == TRAVELLING:
            course = units.courses[slots[index]]
            if course.guide == FLOW:
                course.flow.checks += 1
    for index in range(len(slots)):
        slot = slots[index]
        body, course, task = units.bodies[slot], units.courses[slot], units.tasks[slot]
        if body.state != TRAVELLING or course.ground.habitat != ground.habitat:
            continue
        harm = _SOUND
        if course.guide == ROUTE:
            harm = _check_route(world, course, body.x, body.y, area)
        elif course.guide == FLOW:
            course.due |= _meets(
                ground.seams, area, body.x, body.y, course.subgoal_x, course.subgoal_y, 0.0
            )
            harm = _check_flow(world, course, start_node(world, units, slot, course.ground), area)
            if harm == _DEARER and units.gaits[slot].urgency > _PRESSING_ON:
                harm = _SOUND
        elif course.ending == ARRIVED:
            harm = _check_beeline(world, course, body.x, body.y, area)
        if harm == _SHUT and task.cut_from == 0:
            task.cut_from, task.hope = _way_left(units, slot), MOMENT
        if harm != _SOUND:
            course.ending = UNDECIDED
        if harm != _SOUND or (has_opened and _may_gain(world, units, slot, area)):
            task.asking = True
            alert(units, slot, STALE)


@kernel
def _way_left(units: Units, slot: int) -> float:
    body, course = units.bodies[slot], units.courses[slot]
    return course.left + length(course.subgoal_x - body.x, course.subgoal_y - body.y)


@kernel
def _may_gain(world: Topology, units: Units, slot: int, area: Area) -> bool:
    """Whether an opening could shorten a detour, or get a unit nearer to its goal."""
    course, task = units.courses[slot], units.tasks[slot]
    reach = units.traits[slot].clearance  # within it, only the wall by the goal keeps the unit off
    if task.cut_from > 0 and units.bodies[slot].left > 2 * (reach + course.ground.side):
        return True
    if task.hope > -MOMENT and _is_short_cut(units, slot, area):  # it set out while that was shut
        return True
    x, y = course.end_x, course.end_y
    goal_x, goal_y = copy_near(course.ground.seams, task.goal_x, task.goal_y, x, y)
    is_by_goal = length(goal_x - x, goal_y - y) <= reach and world.HAS_CELLS
    return course.ending > ARRIVED and (
        not is_by_goal or _meets(course.ground.seams, area, x, y, goal_x, goal_y, reach)
    )


@kernel
def _is_short_cut(units: Units, slot: int, area: Area) -> bool:
    """Whether a way through an area might be far shorter than a unit's own."""
    body, task, course = units.bodies[slot], units.tasks[slot], units.courses[slot]
    seams, left = course.ground.seams, _way_left(units, slot)
    x, y = min(max(body.x, area.left), area.right), min(max(body.y, area.low), area.high)
    least = apart(seams, body.x, body.y, x, y) + apart(seams, x, y, task.goal_x, task.goal_y)
    return course.guide != BEELINE and least < _FAR_SHORTER * left


@routine
def _check_route(world: Topology, course: Course, x: float, y: float, area: Area) -> int:
    harm = _SOUND
    for leg in range(course.leg, course.legs):
        end = course.route[leg]
        is_under_way = leg == course.leg and not world.HAS_CELLS  # an edge is walked to its end
        if (
            leg > 0
            and not is_under_way
            and _meets(course.ground.seams, area, x, y, end.x, end.y, 0.0)
        ):
            cost = leg_cost(world, course.ground, course.route[leg - 1], end)
            harm, end.cost = max(harm, _harm(end.cost, cost)), cost
        x, y = end.x, end.y
    return harm


@kernel
def _check_beeline(world: Topology, course: Course, x: float, y: float, area: Area) -> int:
    to_x, to_y = course.subgoal_x, course.subgoal_y
    is_near = _meets(course.ground.seams, area, x, y, to_x, to_y, 0.0)
    is_shut = is_near and way_cost(world, course.ground, x, y, to_x, to_y) == math.inf
    course.due |= is_shut
    return _SHUT if is_shut else _SOUND


@kernel
def _harm(before: float, after: float) -> int:
    return _SOUND if after <= before * _NO_DEARER else _SHUT if after == math.inf else _DEARER


@routine
def _check_flow(world: Topology, course: Course, first: int, area: Area) -> int:
    """Ways merge, so each node keeps the harm that lies beyond it for the units that come after."""
    flow, ground, node, harm = course.flow, course.ground, first, _SOUND
    if cost_to_go(world, flow, first) == math.inf:
        return _SOUND
    stamp = flow.checks % (1 << 28) + 1
    while harm == _SOUND:
        mark, after = flow.checked[flow_slot(world, flow, node)], downhill(world, flow, node)
        if mark >> 2 == stamp or after == node:
            harm = mark & 3 if mark >> 2 == stamp else _SOUND
            break
        x, y, _ = place_of(world, ground, node)
        if _meets(course.ground.seams, area, x, y, x, y, ground.side / 2):
            here = cost_to_go(world, flow, node)
            now = cost_to_go(world, flow, after) + step_cost(world, ground, node, after)
            harm = _harm(here, now)
        node = after
    while first != node:
        flow.checked[flow_slot(world, flow, first)] = stamp << 2 | harm
        first = downhill(world, flow, first)
    return harm
