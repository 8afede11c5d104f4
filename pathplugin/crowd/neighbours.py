"""Finding the bodies near a point, and the pairs that may touch before the next sort.

Every few steps, a snapshot of each body is sorted into square buckets. The buckets wrap round
in both directions, so their number follows the crowd's size and not the world's. Bucket `b` holds
`entries[starts[b] : starts[b + 1]]`, and the buckets of a row lie side by side.

A body's *extent* is its radius and as far as it can go in a period. Buckets suit the usual extent.
A larger body lists its own pairs, so one giant or one bullet makes no other body look further.
"""

import math

from pathplugin.crowd.records import GONE, PERIOD, STEP, Body, Units
from pathplugin.crowd.seams import Seams, climb, shorter, way_inside
from pathplugin.jit import Int32, Span, Struct, kernel, nan_free_kernel, routine, struct

_USUAL_TRAVEL, _FARTHEST = 1.5, 60.0  # radii that a body goes in a period
_MOST_PAIRS = 64  # for a usual body: only a heap of them has more


@struct
class Snapshot(Struct):
    x: float
    y: float
    extent: float
    layer: Int32
    slot: Int32
    velocity_x: float
    velocity_y: float
    way_x: float
    way_y: float
    radius: float
    top_speed: float
    party: int
    paired: bool  # all its pairs are listed


@struct
class Pair(Struct):
    one: Int32  # slots
    other: Int32
    reach: float  # the distance at which they touch
    is_fast: bool  # they could pass through each other within a step


@struct
class Threat(Struct):
    """A body that a unit may hit, with x along that unit's way, and y to the left of it."""

    x: float
    y: float
    velocity_x: float
    velocity_y: float
    reach: float
    slot: int
    respect: float  # negative until it is needed


@struct
class Spot(Struct):
    x: float
    y: float


@struct
class Neighbours(Struct):
    entries: Span[Snapshot]
    count: int
    starts: Span[Int32]
    side: int  # buckets in a row: a power of two
    per_length: float  # buckets
    usual_extent: float
    widest: float  # radius
    period: int  # steps between two sorts: fewer in a fast crowd
    sorted_at: int  # the step
    found: Span[Int32]  # indices into `entries`, from the last `find`
    pairs: Span[Pair]
    pair_count: int
    threats: Span[Threat]  # scratch, for steering.py
    tracks: Span[Spot]  # for dwelling.py
    seams: Seams


@nan_free_kernel
def _extent(near: Neighbours, body: Body) -> float:
    return body.radius + min(body.top_speed * near.period * STEP, _FARTHEST * body.radius)


@kernel
def _collides(body: Body) -> bool:
    return body.state != GONE and body.radius > 0 and not body.aloft


@kernel
def _line(near: Neighbours, coordinate: float) -> int:
    return math.floor(coordinate * near.per_length)


@routine
def sort_bodies(units: Units, near: Neighbours) -> None:
    """Also lists the units that are awake anew, in the order in which they lie in memory."""
    if units.shuffled:
        _size_buckets(units, near)
    starts, buckets = near.starts, near.side * near.side
    for bucket in range(buckets + 1):
        starts[bucket] = 0
    units.awake_count, units.shuffled = 0, False
    for slot in range(units.count):
        body = units.bodies[slot]
        body.awake &= body.state != GONE
        units.awake[units.awake_count] = slot
        units.awake_count += body.awake
        body.entry = -1
        if _collides(body):
            body.entry = (_line(near, body.y) * near.side + _line(near, body.x)) & (buckets - 1)
            starts[body.entry] += 1
    for bucket in range(buckets):
        starts[bucket + 1] += starts[bucket]
    near.count, near.pair_count, near.sorted_at = starts[buckets], 0, units.steps
    large = 0
    for slot in range(units.count):
        body = units.bodies[slot]
        if body.entry >= 0:
            starts[body.entry] -= 1
            body.entry = starts[body.entry]
            _take_snapshot(near, body, slot)
            large += _extent(near, body) > near.usual_extent
    for index in range(near.count if large else 0):
        if near.entries[index].extent > near.usual_extent:
            list_pairs(near, index)


@kernel
def _take_snapshot(near: Neighbours, body: Body, slot: int) -> None:
    entry = near.entries[body.entry]
    entry.x, entry.y, entry.extent, entry.radius = body.x, body.y, _extent(near, body), body.radius
    entry.velocity_x, entry.velocity_y = body.velocity_x, body.velocity_y
    entry.way_x, entry.way_y = body.way_x, body.way_y
    entry.layer, entry.slot, entry.paired = body.layer, slot, False
    entry.party, entry.top_speed = body.party, body.top_speed


@kernel
def _measure_crowd(units: Units, near: Neighbours) -> None:
    """The period is the mean of what suits each body, so that one bullet counts for little."""
    total, count, near.widest = 0.0, 0, 0.0
    for slot in range(units.count):
        body = units.bodies[slot]
        if _collides(body):
            near.widest = max(near.widest, body.radius)
            total += min(_USUAL_TRAVEL * body.radius / (body.top_speed * STEP), PERIOD)
            count += 1
    near.period = max(int(total / max(count, 1) + 0.5), 1)


@routine
def _size_buckets(units: Units, near: Neighbours) -> None:
    """The usual extent is the largest that is not far above the mean of those like it."""
    _measure_crowd(units, near)
    limit, largest = math.inf, 0.0
    for _ in range(3):
        total, count, largest = 0.0, 0, 0.0
        for slot in range(units.count):
            extent = _extent(near, units.bodies[slot])
            if _collides(units.bodies[slot]) and extent <= limit:
                total, count, largest = total + extent, count + 1, max(largest, extent)
        limit = 2 * total / max(count, 1)
    near.usual_extent, near.per_length = largest, 0.4 / largest if largest else 0.0


@kernel
def find(near: Neighbours, x: float, y: float, reach: float, layer: int, most: int) -> int:
    """List a layer's entries within reach of a point, and count them. Gives up beyond `most`."""
    if near.seams.exist:
        return _find_across_seams(near, x, y, reach, layer, most)
    return _find_more(near, x, y, reach, layer, most, 0, False)


@routine
def _find_across_seams(
    near: Neighbours, x: float, y: float, reach: float, layer: int, most: int
) -> int:
    """Look round each copy of the point that reaches the grid, or a body that has just left it."""
    seams, count, spare = near.seams, 0, reach + near.usual_extent
    dx, dy = way_inside(seams, x, y)
    x, y = x + dx, y + dy
    across, down = x - seams.low_x, y - seams.low_y - climb(seams, y - seams.low_y)
    for lap_x in (0.0, -seams.period_x, seams.period_x):
        for lap_y in (0.0, -seams.period_y, seams.period_y):
            is_near = lap_x == 0 or -spare < across + lap_x < seams.period_x + spare
            if is_near and (lap_y == 0 or -spare < down + lap_y < seams.period_y + spare):
                count = _find_more(near, x + lap_x, y + lap_y, reach, layer, most, count, True)
    return count


@kernel
def _find_more(
    near: Neighbours, x: float, y: float, reach: float, layer: int, most: int, count: int,
    wraps: bool,
) -> int:  # fmt: skip
    side, mask = near.side, near.side * near.side - 1
    left, top = _line(near, x - reach), _line(near, y - reach)
    columns = min(_line(near, x + reach) - left + 1, side)
    for row in range(top, min(_line(near, y + reach) + 1, top + side)):
        first, last = (row * side + left) & mask, (row * side + left + columns - 1) & mask
        start, stop = near.starts[first], near.starts[last + 1] + near.count * (last < first)
        for at in range(start, min(stop, start + 4 * most)):
            index = at - near.count if at >= near.count else at
            entry = near.entries[index]
            near.found[count] = index
            is_near = (entry.x - x) ** 2 + (entry.y - y) ** 2 < reach * reach
            if wraps:  # only the nearest copy of the point lists an entry
                is_near &= -1 <= 2 * (entry.x - x) / near.seams.period_x < 1
                is_near &= -1 <= 2 * (entry.y - y) / near.seams.period_y < 1 and count < near.count
            count += is_near & (entry.layer == layer)
    return count


@routine
def list_pairs(near: Neighbours, index: int) -> None:
    """A usual body takes the pairs that none has yet; a large one, those with smaller bodies."""
    entry, usual = near.entries[index], near.usual_extent
    is_large = entry.extent > usual
    reach = entry.extent + max(entry.extent, usual)
    count = find(
        near, entry.x, entry.y, reach, entry.layer, near.count if is_large else _MOST_PAIRS
    )
    entry.paired = True
    room = len(near.pairs) - 1
    room = room if is_large else min(room, near.pair_count + _MOST_PAIRS)
    for at in range(count):
        other, pair = near.entries[near.found[at]], near.pairs[near.pair_count]
        span, touch = entry.extent + other.extent, entry.radius + other.radius
        pair.one, pair.other, pair.reach = entry.slot, other.slot, touch
        pair.is_fast = span - touch > 0.5 * near.period * touch
        is_mine = not other.paired
        if is_large:
            is_mine = other.extent < entry.extent or (other.extent == entry.extent and is_mine)
        dx, dy = shorter(near.seams, other.x - entry.x, other.y - entry.y)
        may_touch = dx * dx + dy * dy < span * span
        near.pair_count += is_mine & may_touch & (near.pair_count < room)
