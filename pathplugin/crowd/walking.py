"""Moving one unit towards its aim, as its own limits allow.

Time is cut into pieces that end at the aim or after half a cell. So nothing overshoots, or skips
a wall or a patch of mud, however fast it is.
"""

import math

from pathplugin.crowd.arrival import has_range, range_of
from pathplugin.crowd.crossings import cross, mind_seams
from pathplugin.crowd.ground import cost_under, is_level, least_cost, length, sees
from pathplugin.crowd.guidance import chase, reach_aim
from pathplugin.crowd.records import (
    FELLOW,
    FINISH,
    IN_RANGE,
    NO_QUARRY,
    RETURNING,
    STEP,
    WAIT,
    Body,
    Gait,
    Traits,
    Units,
    alert,
)
from pathplugin.crowd.routes import is_next_aim_hidden
from pathplugin.crowd.seams import copy_near
from pathplugin.crowd.walls import keep_out, skirt
from pathplugin.jit import kernel, routine
from pathplugin.topology.base import Topology

_MOST_PIECES = 200_000
# Among others, a unit with no limits of its own keeps to these, so that it does not twitch:
_JOSTLED_ACCELERATION = 4.5  # of its pace, a second
_JOSTLED_TURN_RATE = 8.0
_INSIDE = 1 - 1e-7  # of a range, whatever the rounding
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
    body, traits = units.bodies[slot], units.traits[slot]
    speed = min(traits.speed, units.tasks[slot].speed_limit)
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
    if (is_ranged and _is_content(world, units, slot)) or course.then == WAIT:
        body.way_x = body.way_y = gait.wish_x = gait.wish_y = 0.0
        return seconds
    dx, dy, dz = course.aim_x - body.x, course.aim_y - body.y, course.aim_z - gait.z
    away = math.sqrt(dx * dx + dy * dy + dz * dz)
    if _has_reached_aim(world, units, slot, away):
        return _pass_aim(world, units, slot, seconds)
    scale = 1 / away
    body.way_x, body.way_y, gait.pace = dx * scale, dy * scale, pace_of(world, units, slot)
    room = min(away, _way_into_range(units, slot, dz * scale)) if is_ranged else away
    if not world.HAS_CELLS:
        taken = _glide(units, slot, seconds, away, room)
    else:
        taken = _walk_over_cells(world, units, slot, seconds, away, room, is_plain)
    if is_ranged and _is_content(world, units, slot):
        return seconds
    if body.x == course.aim_x and body.y == course.aim_y and gait.z == course.aim_z:
        return max(taken, _pass_aim(world, units, slot, seconds))
    return taken


@routine
def _pass_aim(world: Topology, units: Units, slot: int, seconds: float) -> float:
    course = units.courses[slot]
    before = course.aim_x, course.aim_y, course.leg, course.node, course.then
    reach_aim(world, units, slot)
    is_held_up = before == (course.aim_x, course.aim_y, course.leg, course.node, course.then)
    return seconds if is_held_up else 0.0


@kernel
def _has_reached_aim(world: Topology, units: Units, slot: int, away: float) -> bool:
    """A gate that is wider than a body's clearance may reach across a wall."""
    body, gate = units.bodies[slot], _gate(units, slot)
    if away == 0 or away > gate or gate <= units.footings[slot].room:
        return away <= gate
    return not is_next_aim_hidden(world, units.courses[slot], body.x, body.y)


@kernel
def _gate(units: Units, slot: int) -> float:
    """How near to its aim a unit has reached it."""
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
def _is_content(world: Topology, units: Units, slot: int) -> bool:
    """Whether a unit with a range is in it; or, for a follower, behind others that are."""
    body, task = units.bodies[slot], units.tasks[slot]
    if task.quarry != NO_QUARRY:
        quarry = units.bodies[task.quarry]
        x, y = copy_near(units.traits[slot].ground.seams, quarry.x, quarry.y, body.x, body.y)
        task.goal_x, task.goal_y, task.goal_z = x, y, units.gaits[task.quarry].z
        chase(units.courses[slot], x, y)
    dx, dy, dz = task.goal_x - body.x, task.goal_y - body.y, task.goal_z - units.gaits[slot].z
    away = length(length(dx, dy), dz)
    if away > range_of(units, slot):
        return task.endless and _waits_its_turn(units, slot)
    if task.in_sight and not sees(
        world, units.traits[slot].ground, body.x, body.y, task.goal_x, task.goal_y
    ):
        return False
    if task.endless:
        task.futile, task.best = 0.0, math.inf
    else:  # it may yet be nudged out again before that is judged
        alert(units, slot, IN_RANGE)
    return away <= _stop_at(units, slot) * (2 - _INSIDE) or body.driven


@kernel
def _waits_its_turn(units: Units, slot: int) -> bool:
    """A follower that others keep out of range stops pushing, until its quarry moves on."""
    task, quarry = units.tasks[slot], units.bodies[units.tasks[slot].quarry]
    if quarry.way_x != 0 or quarry.way_y != 0 or units.moods[slot].barred:
        task.has_given_way = False
    elif units.bodies[slot].touches & FELLOW and units.bodies[slot].stalled > 0.2:
        task.has_given_way = True
    task.futile *= not task.has_given_way
    return task.has_given_way


@kernel
def _stop_at(units: Units, slot: int) -> float:
    """A little inside its range: by as much as its quarry can get away before that is judged."""
    task, reach = units.tasks[slot], range_of(units, slot) * _INSIDE**4
    if task.quarry == NO_QUARRY:
        return reach
    quarry = units.bodies[task.quarry]
    return max(reach - 2 * STEP * length(quarry.velocity_x, quarry.velocity_y), reach / 2)


@routine
def _way_into_range(units: Units, slot: int, way_z: float) -> float:
    """How far a unit must go straight on to be in range; infinite if it would miss, or is in it."""
    body, task = units.bodies[slot], units.tasks[slot]
    dx, dy, dz = task.goal_x - body.x, task.goal_y - body.y, task.goal_z - units.gaits[slot].z
    along = dx * body.way_x + dy * body.way_y + dz * way_z
    outside = dx * dx + dy * dy + dz * dz - _stop_at(units, slot) ** 2
    if outside <= 0 or along <= 0 or along * along < outside:
        return math.inf
    return max(along - math.sqrt(along * along - outside), 1e-9 * along)


@routine
def _glide(units: Units, slot: int, seconds: float, away: float, room: float) -> float:
    """A piece along a graph's edge."""
    body, gait, course, traits = (
        units.bodies[slot], units.gaits[slot], units.courses[slot], units.traits[slot]
    )  # fmt: skip
    speed = min(gait.pace, _braking_speed(units, slot, away, room))
    flat = length(body.way_x, body.way_y)
    if flat > 0:
        before = length(body.velocity_x, body.velocity_y) / flat
        speed = min(speed, before + traits.acceleration * seconds)
    stride = min(speed * seconds, room)
    if flat > 0:
        _turn(gait, body.way_x / flat, body.way_y / flat, traits.turn_rate * stride / speed)
    if body.driven:
        _wish(units, slot, body.way_x, body.way_y, speed, room)
        return seconds
    gait.wish_x = body.velocity_x = body.way_x * speed
    gait.wish_y = body.velocity_y = body.way_y * speed
    back = 1 - stride / away
    body.x = course.aim_x + (body.x - course.aim_x) * back
    body.y = course.aim_y + (body.y - course.aim_y) * back
    gait.z = course.aim_z + (gait.z - course.aim_z) * back
    return stride / speed


@kernel
def _braking_speed(units: Units, slot: int, away: float, room: float) -> float:
    """The speed from which a unit can still stop at the end of its way."""
    acceleration, task = units.traits[slot].acceleration, units.tasks[slot]
    if acceleration == math.inf:
        return math.inf
    speed = math.sqrt(2 * acceleration * (room if room < away else away + units.courses[slot].left))
    speed = max(speed - acceleration * STEP / 2, speed / 2)
    if task.quarry == NO_QUARRY:
        return speed
    return speed + length(
        units.bodies[task.quarry].velocity_x, units.bodies[task.quarry].velocity_y
    )


@kernel
def _wish(units: Units, slot: int, way_x: float, way_y: float, speed: float, room: float) -> None:
    """Ask the game for a velocity that does not overshoot in a frame like the last."""
    gait = units.gaits[slot]
    speed = min(speed, max(room / max(units.frame, STEP), gait.pace / 20))
    gait.wish_x, gait.wish_y = way_x * speed, way_y * speed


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
        _turn(gait, way_x, way_y, traits.turn_rate * piece)
    else:
        speed = min(speed, _braking_speed(units, slot, away, room))
        way_x, way_y, speed = _turned(units, slot, way_x, way_y, speed, away, piece)
    if body.driven:
        _wish(units, slot, way_x, way_y, speed, room)
        return seconds
    gait.wish_x, gait.wish_y = way_x * speed, way_y * speed
    if is_free:
        body.velocity_x, body.velocity_y = gait.wish_x, gait.wish_y
    else:
        _accelerate(body, gait, traits, piece)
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
def _turned(
    units: Units, slot: int, way_x: float, way_y: float, speed: float, away: float, piece: float
) -> tuple[float, float, float]:
    """Turn towards a direction. A unit with a turn rate goes only where it faces."""
    gait, rate = units.gaits[slot], units.traits[slot].turn_rate
    if rate == math.inf:
        _turn(gait, way_x, way_y, _JOSTLED_TURN_RATE * piece if gait.jostled else math.inf)
        return way_x, way_y, speed
    _turn(gait, way_x, way_y, rate * piece)
    ahead = gait.facing_x * way_x + gait.facing_y * way_y
    aside = abs(gait.facing_x * way_y - gait.facing_y * way_x) if ahead > 0 else 1.0
    # It slows down for a sharp turn, and enough that its circle passes well inside its aim.
    speed = min(speed * max(0.3 + 0.7 * ahead, 0.0), 0.25 * rate * away / max(aside, 1e-9))
    return gait.facing_x, gait.facing_y, speed


@kernel
def _turn(gait: Gait, way_x: float, way_y: float, angle: float) -> None:
    """Face a direction, or turn towards it by an angle."""
    x, y = gait.facing_x, gait.facing_y
    ahead = x * way_x + y * way_y
    # The series for the cosine settles most cases without a call.
    if not angle < math.pi or ahead >= 1 - angle**2 / 2 + angle**4 / 24 or ahead >= math.cos(angle):
        gait.facing_x, gait.facing_y = way_x, way_y
        return
    sine, cosine = math.sin(angle if x * way_y >= y * way_x else -angle), math.cos(angle)
    gait.facing_x, gait.facing_y = x * cosine - y * sine, x * sine + y * cosine


@kernel
def _accelerate(body: Body, gait: Gait, traits: Traits, piece: float) -> None:
    acceleration = traits.acceleration
    if acceleration == math.inf and gait.jostled:
        acceleration = _JOSTLED_ACCELERATION * max(gait.tempo, 1.0) * gait.pace
    dx, dy = gait.wish_x - body.velocity_x, gait.wish_y - body.velocity_y
    part = min(acceleration * piece / max(length(dx, dy), 1e-300), 1.0)
    body.velocity_x, body.velocity_y = body.velocity_x + dx * part, body.velocity_y + dy * part
    is_alone = gait.veer == 0 and gait.throttle == 1 and not body.touches
    is_facing = gait.facing_x * body.way_x + gait.facing_y * body.way_y > 0.99
    gait.jostled &= not (is_alone and part == 1 and is_facing)


@kernel
def _advance(
    world: Topology, units: Units, slot: int, piece: float, seconds: float, away: float, room: float
) -> float:
    """Move at the body's velocity, but not past its aim or further into range than it must."""
    body, course = units.bodies[slot], units.courses[slot]
    x, y = body.x, body.y
    dx, dy = body.velocity_x * piece, body.velocity_y * piece
    ahead = dx * body.way_x + dy * body.way_y
    if room == away and (ahead >= away * (1 - 1e-9) or away < 1e-4 * course.ground.side):
        body.x, body.y = course.aim_x, course.aim_y
    else:
        part = room / ahead if ahead > room else 1.0
        body.x, body.y = x + dx * part, y + dy * part
    if not keep_out(world, units, slot):
        return piece
    course.strayed = True
    is_at_aim = (
        length(course.aim_x - body.x, course.aim_y - body.y) < 0.01 * units.footings[slot].room
    )
    if is_at_aim and course.then == FINISH:  # a wall keeps it a hair off
        course.aim_x, course.aim_y = body.x, body.y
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
