"""Moving one unit towards its subgoal, as its own limits allow.

Time is cut into pieces that end at the subgoal or after half a cell. So nothing overshoots, or
skips a wall or a patch of mud, however fast it is.
"""

import math

from pathplugin.crowd.bends import note_bends
from pathplugin.crowd.crossings import cross, mind_seams
from pathplugin.crowd.ground import cost_under, is_level, least_cost, length
from pathplugin.crowd.guidance import reach_subgoal
from pathplugin.crowd.motion import accelerate, braking_speed, turn, turned, wish
from pathplugin.crowd.ranges import has_range, is_content, way_into_range
from pathplugin.crowd.records import (
    FINISH,
    RETURNING,
    WAIT,
    Units,
)
from pathplugin.crowd.routes import is_next_subgoal_hidden
from pathplugin.crowd.walls import keep_out, skirt
from pathplugin.jit import kernel, routine
from pathplugin.topology.base import Topology

_MOST_PIECES = 200_000
_KNOCK_TIME = 0.25  # seconds in which a knock fades to 1/e


@kernel
def walk(world: Topology, units: Units, slot: int, seconds: float, is_plain: bool) -> None:
    """`is_plain` keeps the unit to the very lines of its way, whatever its limits."""
    body = units.bodies[slot]
    for _ in range(_MOST_PIECES):
        mind_seams(units, slot)
        if body.aloft:
            seconds -= cross(world, units, slot, seconds)
        elif body.state >= RETURNING:
            seconds -= _stride(world, units, slot, seconds, is_plain)
        else:
            return
        if seconds <= 1e-12:
            return


@kernel
def pace_of(world: Topology, units: Units, slot: int) -> float:
    """One that others have held up may outpace its formation."""
    body, gait, traits = units.bodies[slot], units.gaits[slot], units.traits[slot]
    is_late = gait.urgency > 0 and gait.jostled
    speed = traits.speed if is_late else min(traits.speed, units.tasks[slot].speed_limit)
    if not world.HAS_CELLS:
        return speed
    if is_level(world, traits.ground):
        return speed / least_cost(world, traits.ground)
    return speed / cost_under(world, traits.ground, body.x, body.y)


@kernel
def _stride(world: Topology, units: Units, slot: int, seconds: float, is_plain: bool) -> float:
    """One piece. Returns the time taken."""
    body, gait, course = units.bodies[slot], units.gaits[slot], units.courses[slot]
    is_ranged = has_range(units.tasks[slot])
    if (is_ranged and is_content(world, units, slot)) or course.then == WAIT:
        body.way_x = body.way_y = gait.wish_x = gait.wish_y = 0.0
        return seconds
    dx, dy, dz = course.subgoal_x - body.x, course.subgoal_y - body.y, course.subgoal_z - gait.z
    away = math.sqrt(dx * dx + dy * dy + dz * dz)
    if _has_reached_subgoal(world, units, slot, away):
        return _pass_subgoal(world, units, slot, seconds)
    scale = 1 / away
    body.way_x, body.way_y, gait.pace = dx * scale, dy * scale, pace_of(world, units, slot)
    room = min(away, way_into_range(units, slot, dz * scale)) if is_ranged else away
    if not world.HAS_CELLS:
        taken = _glide(units, slot, seconds, away, room)
    else:
        taken = _walk_over_cells(world, units, slot, seconds, away, room, is_plain)
    if is_ranged and is_content(world, units, slot):
        return seconds
    if body.x == course.subgoal_x and body.y == course.subgoal_y and gait.z == course.subgoal_z:
        return max(taken, _pass_subgoal(world, units, slot, seconds))
    return taken


@routine
def _pass_subgoal(world: Topology, units: Units, slot: int, seconds: float) -> float:
    course = units.courses[slot]
    before = course.subgoal_x, course.subgoal_y, course.leg, course.node, course.then
    reach_subgoal(world, units, slot)
    note_bends(world, units, slot)
    is_held_up = before == (
        course.subgoal_x,
        course.subgoal_y,
        course.leg,
        course.node,
        course.then,
    )
    return seconds if is_held_up else 0.0


@kernel
def _has_reached_subgoal(world: Topology, units: Units, slot: int, away: float) -> bool:
    """A gate that is wider than a body's clearance may reach across a wall."""
    body, gate = units.bodies[slot], _gate(units, slot)
    if away == 0 or away > gate or gate <= units.footings[slot].room:
        return away <= gate
    return not is_next_subgoal_hidden(world, units.courses[slot], body.x, body.y)


@kernel
def _gate(units: Units, slot: int) -> float:
    """How near to its subgoal a unit has reached it."""
    body, course = units.bodies[slot], units.courses[slot]
    if body.driven:
        return max(body.radius / 4, course.ground.side / 20)
    if course.then == FINISH:
        return 0.0
    # Walls may keep a body a hair off a waypoint, and other bodies much further.
    footing = units.footings[slot]
    hair = 1e-4 * footing.room if footing.leeway < 1e-4 * footing.room else 0.0
    return body.radius if units.gaits[slot].jostled else 1e-9 * course.ground.side + hair


@routine
def _glide(units: Units, slot: int, seconds: float, away: float, room: float) -> float:
    """A piece along a graph's edge."""
    body, gait, course, traits = (
        units.bodies[slot], units.gaits[slot], units.courses[slot], units.traits[slot]
    )  # fmt: skip
    speed = min(gait.pace, braking_speed(units, slot, away, room))
    flat = length(body.way_x, body.way_y)
    if flat > 0:
        before = length(body.velocity_x, body.velocity_y) / flat
        speed = min(speed, before + traits.acceleration * seconds)
    stride = min(speed * seconds, room)
    if flat > 0:
        turn(gait, body.way_x / flat, body.way_y / flat, traits.turn_rate * stride / speed)
    if body.driven:
        wish(units, slot, body.way_x, body.way_y, speed, room)
        return seconds
    gait.wish_x = body.velocity_x = body.way_x * speed
    gait.wish_y = body.velocity_y = body.way_y * speed
    back = 1 - stride / away
    body.x = course.subgoal_x + (body.x - course.subgoal_x) * back
    body.y = course.subgoal_y + (body.y - course.subgoal_y) * back
    gait.z = course.subgoal_z + (gait.z - course.subgoal_z) * back
    return stride / speed


@kernel
def _walk_over_cells(
    world: Topology,
    units: Units,
    slot: int,
    seconds: float,
    away: float,
    room: float,
    is_plain: bool,
) -> float:
    body, gait, course, traits = (
        units.bodies[slot], units.gaits[slot], units.courses[slot], units.traits[slot]
    )  # fmt: skip
    way_x, way_y, speed = _steered(units, slot, away)
    piece = seconds if speed * seconds < traits.ground.side / 2 else traits.ground.side / 2 / speed
    is_free = is_plain or (
        not gait.jostled and min(traits.turn_rate, traits.acceleration) == math.inf
    )
    if is_free:
        piece = min(piece, room / speed)
        turn(gait, way_x, way_y, traits.turn_rate * piece)
    else:
        speed = min(speed, braking_speed(units, slot, away, room))
        way_x, way_y, speed = turned(units, slot, way_x, way_y, speed, away, piece)
    if body.driven:
        wish(units, slot, way_x, way_y, speed, room)
        return seconds
    gait.wish_x, gait.wish_y = way_x * speed, way_y * speed
    if is_free:
        body.velocity_x, body.velocity_y = gait.wish_x, gait.wish_y
    else:
        accelerate(body, gait, traits, piece)
    course.strayed |= not is_free or way_x != body.way_x
    return _advance(world, units, slot, piece, seconds, away, room)


@kernel
def _steered(units: Units, slot: int, away: float) -> tuple[float, float, float]:
    """The direction and speed that other bodies and the nearest wall leave a unit."""
    body, gait, footing = units.bodies[slot], units.gaits[slot], units.footings[slot]
    way_x, way_y = body.way_x, body.way_y
    if gait.veer != 0 and away > body.radius:
        scale = 1 / math.sqrt(1 + gait.veer * gait.veer)
        way_x, way_y = (way_x - gait.veer * way_y) * scale, (way_y + gait.veer * way_x) * scale
    if footing.wall_x < math.inf:
        way_x, way_y = skirt(body, footing, way_x, way_y, away)
    return way_x, way_y, gait.pace * gait.throttle


@kernel
def _advance(
    world: Topology, units: Units, slot: int, piece: float, seconds: float, away: float, room: float
) -> float:
    """Move at the body's velocity, but not past its subgoal or further into range than it must."""
    body, course = units.bodies[slot], units.courses[slot]
    x, y = body.x, body.y
    dx, dy = body.velocity_x * piece, body.velocity_y * piece
    ahead = dx * body.way_x + dy * body.way_y
    if room == away and (ahead >= away * (1 - 1e-9) or away < 1e-4 * course.ground.side):
        body.x, body.y = course.subgoal_x, course.subgoal_y
    else:
        part = room / ahead if ahead > room else 1.0
        body.x, body.y = x + dx * part, y + dy * part
    if not keep_out(world, units, slot):
        return piece
    course.strayed = True
    is_at_subgoal = (
        length(course.subgoal_x - body.x, course.subgoal_y - body.y)
        < 0.01 * units.footings[slot].room
    )
    if is_at_subgoal and course.then == FINISH:  # a wall keeps it a hair off
        course.subgoal_x, course.subgoal_y = body.x, body.y
    is_stuck = length(body.x - x, body.y - y) < 0.1 * length(dx, dy)
    return seconds if is_stuck else piece


@routine
def drift(world: Topology, units: Units, slot: int, seconds: float) -> None:
    """Move a unit by what is left of a knock."""
    body, gait = units.bodies[slot], units.gaits[slot]
    fade = math.exp(-seconds / _KNOCK_TIME)
    if not (body.aloft or body.driven):
        body.x += gait.knock_x * _KNOCK_TIME * (1 - fade)
        body.y += gait.knock_y * _KNOCK_TIME * (1 - fade)
        keep_out(world, units, slot)
        units.courses[slot].strayed = True
    is_spent = length(gait.knock_x, gait.knock_y) * fade < units.traits[slot].ground.side / 50
    gait.knock_x, gait.knock_y = (
        (0.0, 0.0) if is_spent else (gait.knock_x * fade, gait.knock_y * fade)
    )
