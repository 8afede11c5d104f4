"""What the game reads of units, as they are by its clock."""

import math

from pathplugin.crowd.flows import cost_to_go, downhill
from pathplugin.crowd.ground import is_link, place_of
from pathplugin.crowd.records import (
    FINISH,
    FLOW,
    ROUTE,
    STEP,
    TRAVELLING,
    WAIT,
    Units,
    shown,
)
from pathplugin.crowd.seams import Seams, for_game, shorter
from pathplugin.jit import Int32, Span, entry, kernel, routine
from pathplugin.topology.base import Topology


@kernel
def _heading(units: Units, slot: int) -> float:
    gait, back = units.gaits[slot], units.ahead / STEP
    x, y, last_x, last_y = gait.facing_x, gait.facing_y, gait.last_facing_x, gait.last_facing_y
    if back > 0 and x * last_x + y * last_y > 0:
        x, y = x + (last_x - x) * back, y + (last_y - y) * back
    return math.atan2(y, x)


@kernel
def _velocity(units: Units, slot: int, is_desired: bool) -> tuple[float, float]:
    body, gait = units.bodies[slot], units.gaits[slot]
    if is_desired:
        return gait.wish_x + gait.knock_x, gait.wish_y + gait.knock_y
    if body.driven:
        return body.velocity_x, body.velocity_y
    return body.velocity_x + gait.knock_x, body.velocity_y + gait.knock_y


@entry
def position_of(units: Units, slot: int) -> tuple[float, float, float]:
    return for_game(units.traits[slot].ground.seams, shown(units, slot))


@entry
def find_place(units: Units, slot: int) -> tuple[float, float, float]:
    """A unit's position in the crowd's own plane (see seams.py)."""
    return shown(units, slot)


@entry
def heading_of(units: Units, slot: int) -> float:
    return _heading(units, slot)


@entry
def velocity_of(units: Units, slot: int, is_desired: bool) -> tuple[float, float]:
    return _velocity(units, slot, is_desired)


@entry
def list_positions(units: Units, slots: Span[Int32], axes: int, points: Span[float]) -> None:
    for index in range(len(slots)):
        seams, place = units.traits[slots[0]].ground.seams, shown(units, slots[index])
        points[axes * index], points[axes * index + 1], z = for_game(seams, place)
        if axes == 3:
            points[3 * index + 2] = z


@entry
def list_headings(units: Units, slots: Span[Int32], angles: Span[float]) -> None:
    for index in range(len(slots)):
        angles[index] = _heading(units, slots[index])


@entry
def list_velocities(units: Units, slots: Span[Int32], is_desired: bool, rows: Span[float]) -> None:
    for index in range(len(slots)):
        rows[2 * index], rows[2 * index + 1] = _velocity(units, slots[index], is_desired)


@entry
def list_near(
    units: Units, slots: Span[Int32], x: float, y: float, z: float, distance: float,
    found: Span[Int32], squares: Span[float],
) -> int:  # fmt: skip
    """List the units near a point with their squared distances, and count them."""
    count = 0
    for index in range(len(slots)):
        here_x, here_y, here_z = shown(units, slots[index])
        dx, dy = shorter(units.traits[slots[0]].ground.seams, here_x - x, here_y - y)
        squares[count] = dx * dx + dy * dy + (here_z - z) ** 2
        found[count] = slots[index]
        count += squares[count] <= distance * distance * (1 + 1e-12)
    return count


@entry
def list_ways(
    world: Topology, units: Units, slots: Span[Int32], points: Span[float], walked: Span[bool]
) -> int:
    """Count each unit's position and the points that it has yet to pass, and write those that fit.

    `walked` says of each point whether the unit walks to it from the one before.
    """
    count = 0
    for index in range(len(slots)):
        slot, course = slots[index], units.courses[slots[index]]
        if units.bodies[slot].state != TRAVELLING or course.then == WAIT:
            continue
        seams = course.ground.seams
        count = _write(seams, points, walked, count, shown(units, slot), False)
        if course.guide == ROUTE:
            for leg in range(course.leg, course.legs):
                end = course.route[leg]
                is_walked = leg == course.leg or not end.by_link
                count = _write(seams, points, walked, count, (end.x, end.y, end.z), is_walked)
        else:
            count = _write(
                seams,
                points,
                walked,
                count,
                (course.subgoal_x, course.subgoal_y, course.subgoal_z),
                True,
            )
            if course.guide == FLOW and course.then != FINISH:
                count = _write_flow(world, units, slot, points, walked, count)
    return count


@routine
def _write_flow(
    world: Topology, units: Units, slot: int, points: Span[float], walked: Span[bool], count: int
) -> int:
    """The nodes at which the field's way turns."""
    course = units.courses[slot]
    ground, flow, node, last_step = course.ground, course.flow, course.node, 0
    seams = ground.seams  # where there are any, a long leg would seem to go the other way round
    while cost_to_go(world, flow, node) < math.inf and downhill(world, flow, node) != node:
        after = downhill(world, flow, node)
        by_link = is_link(world, ground, node, after)
        goes_on = world.HAS_CELLS and after - node == last_step and not (by_link or seams.exist)
        count = _write(
            seams, points, walked, count - goes_on, place_of(world, ground, after), not by_link
        )
        node, last_step = after, 0 if by_link else after - node
    if world.HAS_CELLS:
        count = _write(seams, points, walked, count, (course.end_x, course.end_y, 0.0), True)
    return count


@kernel
def _write(
    seams: Seams, points: Span[float], walked: Span[bool], count: int,
    point: tuple[float, float, float], is_walked: bool,
) -> int:  # fmt: skip
    if count < len(walked):
        points[3 * count], points[3 * count + 1], points[3 * count + 2] = for_game(seams, point)
        walked[count] = is_walked
    return count + 1
