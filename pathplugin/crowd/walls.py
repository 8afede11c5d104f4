"""Keeping bodies out of walls.

A unit measures the walls round it only when it has used up the leeway that its last measurement
gave it (see `Footing`), so in the open they cost next to nothing. Its centre never enters a wall.
"""

import math

from pathplugin.crowd.ground import (
    DEAREST_FLOOR,
    Ground,
    can_hop,
    clear_part,
    length,
    nearest_ledge,
    nearest_wall,
)
from pathplugin.crowd.records import RETURNING, WAIT, Body, Footing, Traits, Units
from pathplugin.jit import kernel, routine
from pathplugin.topology.base import Topology

_SNUG = 1 - 1e-9  # of its clearance: a body that fills a gap exactly still fits
_WEDGED = 0.995  # of its clearance: with less, it is caught between walls
_ON_WALL = 1e-7  # cells: any nearer, and rounding hides which way a wall faces
_PUSHES = 4


@routine
def push_out(
    world: Topology, ground: Ground, x: float, y: float, clearance: float
) -> tuple[float, float, bool]:
    """Move a point on open ground out to its clearance. Also returns whether there is room."""
    for _ in range(_PUSHES):
        gap, wall_x, wall_y = nearest_wall(world, ground, x, y, clearance)
        if gap >= clearance * _SNUG:
            return x, y, True
        if gap < _ON_WALL * ground.side:  # any way that leads off it will do
            x, y = _step_off(world, ground, x, y)
            continue
        part = min(clearance - gap, ground.side / 2) / gap
        to_x, to_y = x + (x - wall_x) * part, y + (y - wall_y) * part
        if not can_hop(world, ground, x, y, to_x, to_y, False):
            return x, y, False
        x, y = to_x, to_y
    return x, y, nearest_wall(world, ground, x, y, clearance)[0] >= clearance * _WEDGED


@kernel
def is_cut_off(
    world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float
) -> bool:
    """Whether no search would get from one point to another, although a body can."""
    return False


@routine
def _step_off(world: Topology, ground: Ground, x: float, y: float) -> tuple[float, float]:
    for turn in range(8):
        angle, hair = (turn + 0.5) * math.pi / 4, 1e-6 * ground.side
        to_x, to_y = x + hair * math.cos(angle), y + hair * math.sin(angle)
        if can_hop(world, ground, x, y, to_x, to_y, False):
            return to_x, to_y
    return x, y


@routine
def slide(
    world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float, clearance: float
) -> tuple[float, float]:
    """Where a body ends up that moves between two points, and along any wall in its way."""
    pieces = int(min(2 * length(to_x - x, to_y - y) / ground.side, 1e4)) + 1
    dx, dy, is_free = (to_x - x) / pieces, (to_y - y) / pieces, True
    for piece in range(pieces):
        # Rounding decides the side of a thin wall, so it must end at the very point that it checks.
        free_x, free_y = (to_x, to_y) if is_free and piece == pieces - 1 else (x + dx, y + dy)
        next_x, next_y = free_x, free_y
        if not can_hop(world, ground, x, y, next_x, next_y, clearance == 0):
            next_x, next_y = _along_wall(world, ground, x, y, dx, dy, clearance == 0)
        if clearance > 0:
            next_x, next_y, fits = push_out(world, ground, next_x, next_y, clearance)
            if not fits or is_cut_off(world, ground, x, y, next_x, next_y):
                return x, y
        is_free = is_free and next_x == free_x and next_y == free_y
        x, y = next_x, next_y
    return x, y


@routine
def _along_wall(
    world: Topology, ground: Ground, x: float, y: float, dx: float, dy: float, is_point: bool
) -> tuple[float, float]:
    """For a move that would take a centre into a wall."""
    if nearest_wall(world, ground, x, y, _ON_WALL * ground.side)[1] < math.inf:
        x, y = _step_off(world, ground, x, y)
    wall = nearest_wall(world, ground, x, y, ground.side)
    ledge = nearest_ledge(world, x, y, wall[0])
    gap, wall_x, wall_y = ledge if ledge[1] < math.inf else wall
    if 0 < gap < ground.side:
        normal_x, normal_y = (wall_x - x) / gap, (wall_y - y) / gap
        excess = max(dx * normal_x + dy * normal_y - gap / 2, 0.0)
        to_x, to_y = x + dx - excess * normal_x, y + dy - excess * normal_y
        if can_hop(world, ground, x, y, to_x, to_y, is_point):
            return to_x, to_y
    part = clear_part(world, ground, x, y, x + dx, y + dy, DEAREST_FLOOR) / 2
    return x + dx * part, y + dy * part  # so the wall that is in its way becomes the nearest


@routine
def measure(world: Topology, footing: Footing, ground: Ground) -> float:
    """Find the walls round a unit's footing. Returns the distance to them."""
    reach = footing.room + ground.side
    gap, wall_x, wall_y = nearest_wall(world, ground, footing.x, footing.y, reach)
    # Along one wall, the nearest point moves no further than the unit does.
    moved = length(footing.x - footing.anchor_x, footing.y - footing.anchor_y)
    if length(wall_x - footing.wall_x, wall_y - footing.wall_y) > moved + _ON_WALL * ground.side:
        footing.other_x, footing.other_y = footing.wall_x, footing.wall_y
    if length(footing.other_x - footing.x, footing.other_y - footing.y) > reach:
        footing.other_x = footing.other_y = math.inf
    footing.anchor_x, footing.anchor_y = footing.x, footing.y
    footing.wall_x, footing.wall_y = wall_x, wall_y
    leeway = max(gap * _SNUG - footing.room, 0.0)
    footing.leeway = nearest_ledge(world, footing.x, footing.y, leeway)[0]
    return gap


@kernel
def keep_out(world: Topology, units: Units, slot: int) -> bool:
    """Let the walls correct a body's move from its footing. Returns whether they did."""
    body, footing = units.bodies[slot], units.footings[slot]
    dx, dy = body.x - footing.anchor_x, body.y - footing.anchor_y
    if dx * dx + dy * dy < footing.leeway * footing.leeway:
        footing.x, footing.y = body.x, body.y
        return False
    return _meet_walls(world, units, slot)


@kernel
def cuts_corner(world: Topology, units: Units, slot: int) -> bool:
    """Whether a step has taken a body round a wall, so that the line between its ends meets it."""
    body, footing, ground = units.bodies[slot], units.footings[slot], units.traits[slot].ground
    x, y = body.last_x, body.last_y
    is_on_way = not (units.courses[slot].strayed or units.gaits[slot].jostled)
    return (
        (body.x - x) ** 2 + (body.y - y) ** 2 > footing.room**2
        and length(x - footing.anchor_x, y - footing.anchor_y) >= footing.leeway
        and not (body.aloft or can_hop(world, ground, x, y, body.x, body.y, is_on_way))
    )


@routine
def _meet_walls(world: Topology, units: Units, slot: int) -> bool:
    body, footing, ground = units.bodies[slot], units.footings[slot], units.traits[slot].ground
    x, y, moved = footing.x, footing.y, length(body.x - footing.x, body.y - footing.y)
    footing.x, footing.y = body.x, body.y
    is_by_ledge = nearest_ledge(world, x, y, moved + ground.side / 100)[1] < math.inf
    is_clear = measure(world, footing, ground) > max(footing.room * _SNUG, moved)
    if is_clear and not (is_by_ledge or is_cut_off(world, ground, x, y, body.x, body.y)):
        return False
    footing.x, footing.y = slide(world, ground, x, y, body.x, body.y, footing.room)
    if is_by_ledge and _would_fall(world, units, slot, x, y):
        footing.x, footing.y = _along_wall(world, ground, x, y, body.x - x, body.y - y, False)
        footing.x, footing.y, fits = push_out(world, ground, footing.x, footing.y, footing.room)
        if not fits or _would_fall(world, units, slot, x, y):
            footing.x, footing.y = x, y
    if footing.x == body.x and footing.y == body.y:
        return False
    body.x, body.y = footing.x, footing.y
    measure(world, footing, ground)
    return True


@routine
def _would_fall(world: Topology, units: Units, slot: int, x: float, y: float) -> bool:
    """Whether a move from a point to its footing leads off a ledge, where no way or knock does."""
    footing, course, gait = units.footings[slot], units.courses[slot], units.gaits[slot]
    ground, is_knocked = units.traits[slot].ground, gait.knock_x != 0 or gait.knock_y != 0
    if is_knocked or clear_part(world, ground, footing.x, footing.y, x, y, DEAREST_FLOOR) == 1:
        return False
    has_subgoal = units.bodies[slot].state >= RETURNING and course.then != WAIT
    return (
        not has_subgoal
        or clear_part(world, ground, course.subgoal_x, course.subgoal_y, x, y, DEAREST_FLOOR) == 1
    )


@routine
def edge_out(world: Topology, body: Body, footing: Footing, traits: Traits, seconds: float) -> None:
    """Give a body that overlaps a wall more of its clearance, at its own speed, if it can be."""
    room = min(footing.room + min(traits.speed * seconds, traits.ground.side), traits.clearance)
    x, y, fits = push_out(world, traits.ground, body.x, body.y, room)
    if fits:
        body.x, body.y, footing.x, footing.y, footing.room = x, y, x, y, room
        measure(world, footing, traits.ground)


@kernel
def skirt(
    body: Body, footing: Footing, way_x: float, way_y: float, away: float
) -> tuple[float, float]:
    """Turn a direction just enough to pass the nearest wall, if that comes before the subgoal.

    Routes are lines that may graze a corner, so this is what takes a body round it.
    """
    dx, dy, room = footing.wall_x - body.x, footing.wall_y - body.y, footing.room
    along, across = dx * way_x + dy * way_y, dy * way_x - dx * way_y
    if not (0 < along < away and abs(across) < room * _SNUG):
        return way_x, way_y
    squared = dx * dx + dy * dy
    sine = min(room / math.sqrt(squared), 1.0)
    cosine = math.sqrt((1 - sine * sine) / squared)
    sine = math.copysign(sine, dx * body.way_y - dy * body.way_x) / math.sqrt(squared)
    return dx * cosine - dy * sine, dy * cosine + dx * sine
