"""Moving every walker along its route.

Time is cut twice: into substeps short enough that no two bodies can skip past each other, and,
for each walker, into pieces that end at a waypoint or after half a cell. So nothing overshoots or
jumps a wall, however long a frame is.
"""

import ctypes
import math

from pathplugin.kernels.avoidance import (
    Surroundings,
    clear_surroundings,
    copy_body,
    copy_walker,
    fit_step,
    look_around,
    sort_bodies,
    update_clout,
)
from pathplugin.kernels.compiler import entry, kernel, routine
from pathplugin.kernels.layer import GRAPH, edge_cost
from pathplugin.kernels.placement import cell_under
from pathplugin.kernels.structs import Int32, Span, prefetch, prefetch_item
from pathplugin.kernels.walkers import (
    ARRIVED,
    CAREFUL_CORNERS,
    LOST,
    TOOK_LINK,
    Walker,
    cell_side,
    cost_at,
    distance,
    from_goal,
    is_clear,
    is_in_berth,
    nearest_on_leg,
    slide,
    walker_at,
)

EXPORTED = 7  # numbers for each walker: x, y, z, facing, velocity
_WALKER_BYTES, _CACHE_LINE, _AHEAD = ctypes.sizeof(Walker), 64, 8
_BODY_BYTES = Walker.turn_rate.offset  # type: ignore[attr-defined]  # what a body copies
_MOST_SUBSTEPS = 16
_MOST_PIECES = 200_000
_WATCH = 0.2  # seconds between judgements of progress
_SLOWEST_PROGRESS = 0.15  # of its pace
_LOST_AFTER, _CLOSE_ENOUGH_AFTER, _JAMS_CLEAR_AFTER = 0.5, 2.0, 16.0  # seconds stalled
_TRAPPED_AFTER = 100.0  # seconds hemmed in
_WIDEST_CUT = 2.5  # cells
_SURVEYED = 12.0  # cells of the next leg that must be clear before a corner is cut
_SHARPEST_VEER = 2.0
_TRY = 3.0  # seconds


@entry
def move_all(
    around: Surroundings, walkers: Span[int], seconds: float, eventful: Span[Int32]
) -> int:
    """Move the walkers at these addresses. List those that have events, and return how many."""
    widest = quickest = 0.0
    count = around.body_count = 0
    for index in range(len(walkers)):
        _prefetch_walker(walkers[min(index + 2 * _AHEAD, len(walkers) - 1)], _BODY_BYTES)
        walker = walker_at(walkers[index])
        if walker.radius > 0 and seconds > 0:
            widest, quickest = (
                max(widest, walker.radius),
                max(quickest, walker.speed / walker.radius),
            )
            body = around.unsorted[around.body_count]
            body.walker, body.index = walkers[index], index
            copy_walker(body)
            around.body_count += 1
        else:
            clear_surroundings(around)
            _move(around, walker, seconds)
            eventful[count] = index
            count += walker.events != 0
    substeps = int(min(seconds * quickest, _MOST_SUBSTEPS - 1.0)) + 1 if widest > 0 else 0
    for substep in range(substeps):
        sort_bodies(around, widest)
        for index in range(around.body_count):
            _prefetch_ahead_of(around, index)
            body = around.bodies[index]
            _move_body(around, index, seconds / substeps)
            if substep < substeps - 1:
                copy_body(body, around.unsorted[index])
            else:
                eventful[count] = body.index
                count += walker_at(body.walker).events != 0
    return count


@kernel
def _prefetch_walker(address: int, size: int) -> None:
    for offset in range(0, size + _CACHE_LINE - 1, _CACHE_LINE):
        prefetch(walker_at(address + offset))


@kernel
def _prefetch_ahead_of(around: Surroundings, index: int) -> None:
    """A large crowd outgrows the cache. Fetch walkers, and then what they point to, in advance."""
    last = around.body_count - 1
    _prefetch_walker(around.bodies[min(index + _AHEAD, last)].walker, _WALKER_BYTES)
    walker = walker_at(around.bodies[min(index + _AHEAD // 2, last)].walker)
    prefetch_item(walker.route, walker.next)
    prefetch_item(walker.route, walker.next + 1)
    column, row = cell_under(walker.layer, walker.x, walker.y)
    prefetch_item(walker.layer.costs, row * walker.layer.width + column)


@entry
def export_all(walkers: Span[int], table: Span[float]) -> None:
    for index in range(len(walkers)):
        walker, at = walker_at(walkers[index]), index * EXPORTED
        table[at], table[at + 1], table[at + 2] = walker.x, walker.y, walker.z
        table[at + 3], table[at + 4] = walker.facing_x, walker.facing_y
        table[at + 5], table[at + 6] = walker.velocity_x, walker.velocity_y


@kernel
def _move_body(around: Surroundings, index: int, seconds: float) -> None:
    walker = walker_at(around.bodies[index].walker)
    walker.way_x = walker.way_y = step = 0.0
    ground = _ground_cost(walker)
    if walker.next < walker.length:
        waypoint = walker.route[walker.next]
        away = max(distance(waypoint.x - walker.x, waypoint.y - walker.y), 1e-300)
        walker.way_x, walker.way_y = (waypoint.x - walker.x) / away, (waypoint.y - walker.y) / away
        step = min(_pace(walker, ground) * seconds, walker.radius)
    update_clout(walker, seconds)
    is_trapped = ground == math.inf or walker.hemmed > _TRAPPED_AFTER
    if is_trapped and step > 0:  # others must not keep it there
        clear_surroundings(around)
    else:
        look_around(around, index, step)
    _move(around, walker, seconds)
    copy_walker(around.bodies[index])


@routine
def _move(around: Surroundings, walker: Walker, seconds: float) -> None:
    walker.velocity_x = walker.velocity_y = 0.0
    if walker.next == walker.length or seconds == 0:
        return
    x, y, left = walker.x, walker.y, seconds
    for _ in range(_MOST_PIECES):
        if _is_near_enough(around, walker):
            _finish(walker)
            return
        left -= _glide(walker, left) if walker.layer.shape == GRAPH else _walk(around, walker, left)
        if left <= 0 or walker.next == walker.length:
            break
        if distance(walker.x - x, walker.y - y) > walker.radius:  # what it saw is behind it
            around.veer, around.contact_count = 0.0, 0
    if walker.next < walker.length:
        if not walker.events & TOOK_LINK:
            walker.velocity_x, walker.velocity_y = (
                (walker.x - x) / seconds,
                (walker.y - y) / seconds,
            )
        _watch_progress(around, walker, seconds)


@kernel
def _is_near_enough(around: Surroundings, walker: Walker) -> bool:
    if around.is_beaten_to_it and walker.next + 1 == walker.length:
        return walker.ends_order
    return walker.near_enough > 0 and walker.ends_order and from_goal(walker) <= walker.near_enough


@kernel
def _ground_cost(walker: Walker) -> float:
    column, row = cell_under(walker.layer, walker.x, walker.y)
    return cost_at(walker.layer, column, row)


@kernel
def _pace(walker: Walker, ground_cost: float) -> float:
    return walker.speed / (ground_cost if ground_cost < math.inf else walker.layer.typical_cost)


@kernel
def _glide(walker: Walker, seconds: float) -> float:
    """Move along a graph's edge. Returns the time taken."""
    waypoint = walker.route[walker.next]
    dx, dy, dz = waypoint.x - walker.x, waypoint.y - walker.y, waypoint.z - walker.z
    flat, away = distance(dx, dy), math.sqrt(dx * dx + dy * dy + dz * dz)
    if flat > 0:
        _turn(walker, dx / flat, dy / flat, seconds)
    if away <= walker.speed * seconds:
        walker.x, walker.y, walker.z = waypoint.x, waypoint.y, waypoint.z
        _pass_waypoint(walker)
        return away / walker.speed
    part = walker.speed * seconds / away
    walker.x, walker.y, walker.z = walker.x + dx * part, walker.y + dy * part, walker.z + dz * part
    return seconds


@kernel
def _walk(around: Surroundings, walker: Walker, seconds: float) -> float:
    """Move for one piece over a grid. Returns the time taken."""
    waypoint, side, pace = (
        walker.route[walker.next],
        cell_side(walker.layer),
        _pace(walker, _ground_cost(walker)),
    )
    dx, dy = waypoint.x - walker.x, waypoint.y - walker.y
    away = distance(dx, dy)
    if away <= 1e-9 * side or _may_move_on(walker, away, pace, around.contact_count > 0):
        _pass_waypoint(walker)
        return 0.0
    piece = min(seconds, min(0.5 * side, away) / pace)
    veer = 0.0 if walker.careful else _veer(around, walker, dx, dy, pace)
    scale = 1 / (away * math.sqrt(1 + veer * veer))
    way_x, way_y = (dx - veer * dy) * scale, (dy + veer * dx) * scale
    _turn(walker, way_x, way_y, piece)
    step, aligned = pace * piece, (walker.facing_x * dx + walker.facing_y * dy) / away
    if walker.careful:  # no curve fits through a diagonal gap: turn on the spot, then go straight
        if walker.facing_x * way_x + walker.facing_y * way_y < 0.95:
            return piece
    elif walker.turn_rate < math.inf:
        # Slow down for a turn, and to the speed at which its circle still meets the waypoint.
        off = abs(walker.facing_x * dy - walker.facing_y * dx) / away if aligned > 0 else 1.0
        circling = 0.4 * walker.turn_rate * away / max(off, 1e-9)
        step = min(step * (0.6 + 0.4 * aligned), circling * piece)
        way_x, way_y = walker.facing_x, walker.facing_y
    lands = pace * piece >= away * (1 - 1e-9) and (aligned > 0.7 or away < 0.01 * side)
    if not lands:
        dx, dy = way_x * step, way_y * step
    fitted_x, fitted_y = fit_step(around, dx, dy, False)
    if fitted_x == 0 and fitted_y == 0:
        return seconds
    if not slide(walker, fitted_x, fitted_y, 0.0):
        walker.met_wall = True
        return seconds if walker.turn_rate == math.inf else piece
    if lands and fitted_x == dx and fitted_y == dy:
        walker.x, walker.y = waypoint.x, waypoint.y
        _pass_waypoint(walker)
    elif lands:
        return seconds
    return piece


@kernel
def _veer(around: Surroundings, walker: Walker, dx: float, dy: float, pace: float) -> float:
    """How far to the left of its waypoint a walker steers, as the tangent of an angle."""
    # Hemmed in, it alternates between going round and going straight: either may be the way out.
    goes_round = int(walker.hemmed / _TRY) & 1 == 0
    veer = max(min(around.veer, _SHARPEST_VEER), -_SHARPEST_VEER) * goes_round
    if walker.layer.min_cost == walker.layer.max_cost:
        return veer
    # Crossing its leg flips the veer back to it, which would undo a turn about, again and again.
    faces_it = walker.facing_x * dx + walker.facing_y * dy > 0
    if faces_it and distance(dx, dy) > cell_side(walker.layer):
        veer += _veer_back_to_leg(walker, walker.speed / pace)
    return veer


@routine
def _veer_back_to_leg(walker: Walker, cost: float) -> float:
    """Routes graze dear terrain: one that has strayed into it heads out, and does not plod on."""
    start, end = walker.route[max(walker.next - 1, 0)], walker.route[walker.next]
    x, y = nearest_on_leg(walker, start, end)
    column, row = cell_under(walker.layer, x, y)
    if walker.next == 0 or cost <= cost_at(walker.layer, column, row) * 1.001:
        return 0.0
    is_to_left = (end.x - walker.x) * (y - walker.y) > (end.y - walker.y) * (x - walker.x)
    return 1.0 if is_to_left else -1.0


@kernel
def _turn(walker: Walker, way_x: float, way_y: float, seconds: float) -> None:
    x, y, angle = walker.facing_x, walker.facing_y, walker.turn_rate * seconds
    if not angle < math.pi or x * way_x + y * way_y >= math.cos(angle):
        walker.facing_x, walker.facing_y = way_x, way_y
        return
    sine, cosine = math.sin(angle if x * way_y >= y * way_x else -angle), math.cos(angle)
    walker.facing_x, walker.facing_y = x * cosine - y * sine, x * sine + y * cosine


@kernel
def _may_move_on(walker: Walker, away: float, pace: float, is_crowded: bool) -> bool:
    """A walker that curves, or jostles with others, need not touch the corners of its route."""
    if walker.next + 1 == walker.length:
        return False
    side, after = cell_side(walker.layer), walker.route[walker.next + 1]
    if after.by_link:
        return away < min(walker.radius, 0.5 * side)
    if walker.careful and not (is_crowded and walker.stalled > 0):
        return False
    jostle = walker.radius * (6 if walker.stalled > 0 else 3)
    if away >= max(jostle, min(0.7 * pace / walker.turn_rate, _WIDEST_CUT * side)):
        return False
    dx, dy = after.x - walker.x, after.y - walker.y
    part = min((away + _SURVEYED * side) / max(distance(dx, dy), 1e-300), 1.0)
    return is_clear(walker.layer, walker.x, walker.y, walker.x + dx * part, walker.y + dy * part)


@routine
def _pass_waypoint(walker: Walker) -> None:
    layer, here = walker.layer, walker.route[walker.next]
    walker.next, walker.careful = walker.next + 1, max(walker.careful - 1, 0)
    walker.was_from_waypoint = math.inf
    if walker.next == walker.length:
        _finish(walker)
        return
    after = walker.route[walker.next]
    if (after.by_link or layer.shape == GRAPH) and edge_cost(
        layer, here.node, after.node
    ) == math.inf:
        walker.length = walker.next
        walker.events |= LOST
    elif after.by_link:
        walker.x, walker.y = after.x, after.y
        walker.events |= TOOK_LINK


@kernel
def _finish(walker: Walker) -> None:
    walker.length, walker.stalled, walker.hemmed = walker.next, 0.0, 0.0
    walker.velocity_x = walker.velocity_y = 0.0
    if walker.ends_order:
        walker.events |= ARRIVED
        walker.settled, walker.mishaps = True, 0


@kernel
def _watch_progress(around: Surroundings, walker: Walker, seconds: float) -> None:
    """Notice a walker that gets nowhere: it has lost its way, or is as near as others let it be."""
    walker.watched += seconds
    if walker.watched < _WATCH or walker.layer.shape == GRAPH:
        return
    waypoint = walker.route[walker.next]
    away = distance(waypoint.x - walker.x, waypoint.y - walker.y)
    progresses = (
        walker.was_from_waypoint - away
        >= _SLOWEST_PROGRESS * _pace(walker, _ground_cost(walker)) * walker.watched
    )
    walker.stalled = 0.0 if progresses else walker.stalled + walker.watched
    walker.hemmed += walker.watched
    roams = distance(walker.x - walker.spot_x, walker.y - walker.spot_y)
    if roams > 2 * max(cell_side(walker.layer), 2 * walker.radius):
        walker.hemmed, walker.spot_x, walker.spot_y = 0.0, walker.x, walker.y
    is_near = walker.next + 1 == walker.length and away < 3 * walker.radius
    joins_crowd, waited = around.joins_crowd, max(walker.stalled, walker.hemmed / 4)
    is_kept_off = joins_crowd or (is_near and around.contact_count > 0)
    gives_up = is_kept_off and waited > _CLOSE_ENOUGH_AFTER
    if walker.ends_order and not progresses and (gives_up or (joins_crowd and is_in_berth(walker))):
        _finish(walker)
    elif walker.met_wall and _has_lost_its_way(walker, around.contact_count > 0):
        walker.mishaps += walker.careful < CAREFUL_CORNERS
        walker.events, walker.careful = walker.events | LOST, CAREFUL_CORNERS * walker.mishaps
    walker.watched, walker.was_from_waypoint, walker.met_wall = 0.0, away, False


@kernel
def _has_lost_its_way(walker: Walker, is_crowded: bool) -> bool:
    """For a walker that has met a wall."""
    waypoint = walker.route[walker.next]
    if walker.stalled <= _LOST_AFTER:
        return False
    if not is_clear(walker.layer, walker.x, walker.y, waypoint.x, waypoint.y):
        return True
    # A line that looks clear may still graze a corner, so it is only trusted for a while.
    if is_crowded:
        return walker.stalled >= _JAMS_CLEAR_AFTER and not walker.careful
    return walker.stalled >= _CLOSE_ENOUGH_AFTER
