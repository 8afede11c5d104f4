"""What a unit's limits make of the velocity that it wants: turning, gathering speed and braking."""

import math

from pathplugin.crowd.bends import braking_room
from pathplugin.crowd.ground import length
from pathplugin.crowd.records import (
    NO_QUARRY,
    STEP,
    Body,
    Gait,
    Traits,
    Units,
)
from pathplugin.jit import kernel, nan_free_kernel

# Among others, a unit with no limits of its own keeps to these, so that it does not twitch:
_JOSTLED_ACCELERATION = 4.5  # of its pace, a second
_JOSTLED_TURN_RATE = 8.0
_TIGHTEST = 0.5  # radii: it does not slow down for a smaller circle than this


@kernel
def turned(
    units: Units, slot: int, way_x: float, way_y: float, speed: float, away: float, piece: float
) -> tuple[float, float, float]:
    """Turn towards a direction. A unit with a turn rate goes only where it faces."""
    gait, rate = units.gaits[slot], units.traits[slot].turn_rate
    if rate == math.inf:
        turn(gait, way_x, way_y, _JOSTLED_TURN_RATE * piece if gait.jostled else math.inf)
        return way_x, way_y, speed
    turn(gait, way_x, way_y, rate * piece)
    ahead = gait.facing_x * way_x + gait.facing_y * way_y
    aside = abs(gait.facing_x * way_y - gait.facing_y * way_x) if ahead > 0 else 1.0
    # It slows down for a sharp turn, and enough that its circle passes well inside its subgoal.
    steerage = min(speed, _TIGHTEST * rate * units.bodies[slot].radius)
    speed = min(max(speed * (0.3 + 0.7 * ahead), steerage), 0.25 * rate * away / max(aside, 1e-9))
    return gait.facing_x, gait.facing_y, speed


@kernel
def turn(gait: Gait, way_x: float, way_y: float, angle: float) -> None:
    """Face a direction, or turn towards it by an angle."""
    x, y = gait.facing_x, gait.facing_y
    ahead = x * way_x + y * way_y
    # The series for the cosine settles most cases without a call.
    if not angle < math.pi or ahead >= 1 - angle**2 / 2 + angle**4 / 24 or ahead >= math.cos(angle):
        gait.facing_x, gait.facing_y = way_x, way_y
        return
    sine, cosine = math.sin(angle if x * way_y >= y * way_x else -angle), math.cos(angle)
    gait.facing_x, gait.facing_y = x * cosine - y * sine, x * sine + y * cosine


@nan_free_kernel
def accelerate(body: Body, gait: Gait, traits: Traits, piece: float) -> None:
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
def braking_speed(units: Units, slot: int, away: float, room: float) -> float:
    """The speed from which a unit can still take its bends, and stop at the end of its way."""
    acceleration, course = units.traits[slot].acceleration, units.courses[slot]
    if acceleration == math.inf:
        return math.inf
    speed = _stops_within(acceleration, room if room < away else away + course.left)
    quarry = units.tasks[slot].quarry
    if quarry != NO_QUARRY:
        speed += length(units.bodies[quarry].velocity_x, units.bodies[quarry].velocity_y)
    return min(speed, _stops_within(acceleration, braking_room(units, slot, away)))


@kernel
def _stops_within(acceleration: float, distance: float) -> float:
    speed = math.sqrt(2 * acceleration * distance)
    return max(speed - acceleration * STEP / 2, speed / 2)


@kernel
def wish(units: Units, slot: int, way_x: float, way_y: float, speed: float, room: float) -> None:
    """Ask the game for a velocity that does not overshoot in a frame like the last."""
    gait = units.gaits[slot]
    speed = min(speed, max(room / max(units.frame, STEP), gait.pace / 20))
    gait.wish_x, gait.wish_y = way_x * speed, way_y * speed
