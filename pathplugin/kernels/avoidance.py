"""Keeping walkers with a radius apart.

Each is copied into a `Body`, and the bodies are sorted into the buckets of a hashed grid. A walker
then does three things. It veers away from whoever it is closing on, to its right if they are
oncoming, which sorts crowds into lanes. It gives up the part of its step that would overlap a
neighbour, though it may lean a little on one with less clout. And it is pushed out of any overlap
that remains.

Clout is priority, and then direction, so that walkers going one way tend to agree on who yields.
A walker that is leant on borrows the leaner's clout, and so can push those behind it back in turn
(after Okumura et al., "Priority inheritance with backtracking", 2019).
"""

import math

from pathplugin.kernels.compiler import kernel, routine
from pathplugin.kernels.placement import clamped_floor
from pathplugin.kernels.structs import Int32, Span, Struct, struct
from pathplugin.kernels.walkers import (
    Walker,
    cell_side,
    distance,
    from_goal,
    is_in_berth,
    slide,
    walker_at,
)

MOST_CONTACTS = 12
LOOK_AHEAD = 3.0  # radii
MOST_NEIGHBOURS = 6 * 256  # in six runs at most, so that a heap of walkers is not quadratic
_ROW_STRIDE = 1237
_SLOP = 0.02  # of two radii: overlap this slight is left alone, so that crowds come to rest
_KEEP_RIGHT = 1.2
_LEAN = 0.5  # of its speed
_DEEPEST_LEAN, _DEEPEST_PUSH = 0.92, 0.85  # the least distance left, in two radii
_HANDED_ON = 1 - 1e-5  # of borrowed clout, so that it never comes back to outrank its lender
_BORROWED_FOR = 0.15  # seconds
_RIGHT_OF_WAY_X, _RIGHT_OF_WAY_Y = math.cos(0.5), math.sin(0.5)  # along no row or diagonal
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_RING = 1.3  # in two radii: walkers can lock into a ring this far round their goal
_PATIENCE = 8.0  # seconds, after which walkers that cannot pass each other start to squeeze by


@struct
class Body(Struct):
    x: float
    y: float
    velocity_x: float
    velocity_y: float
    radius: float
    walker: int  # its address
    index: Int32  # among all walkers
    bucket: Int32


@struct
class Contact(Struct):
    normal_x: float
    normal_y: float
    room: float  # how far the walker may still step towards it
    give: float  # how far it may be pushed towards it


@struct
class Surroundings(Struct):
    unsorted: Span[Body]
    bodies: Span[Body]
    body_count: int
    starts: Span[Int32]  # of each bucket in `bodies`: a power of two of them, and one more
    per_length: float  # buckets

    # What the last `look_around` found.
    neighbours: Span[Int32]
    veer: float  # to the left, as the tangent of an angle
    contacts: Span[Contact]
    contact_count: int
    joins_crowd: bool  # it touches a walker that has settled nearer to the same goal
    is_beaten_to_it: bool  # at its goal, it has run into another that is bound there too


@routine
def sort_bodies(around: Surroundings, widest: float) -> None:
    """Sort `unsorted` into `bodies`."""
    around.per_length = 1 / ((2 + LOOK_AHEAD) * widest)
    starts = around.starts
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for index in range(around.body_count):
        body = around.unsorted[index]
        body.bucket = _bucket(around, body.x, body.y, 0)
        starts[body.bucket] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    for index in range(around.body_count):
        starts[around.unsorted[index].bucket] -= 1
        copy_body(around.unsorted[index], around.bodies[starts[around.unsorted[index].bucket]])


@kernel
def copy_body(body: Body, copy: Body) -> None:
    copy.x, copy.y, copy.radius = body.x, body.y, body.radius
    copy.velocity_x, copy.velocity_y = body.velocity_x, body.velocity_y
    copy.walker, copy.index = body.walker, body.index


@kernel
def copy_walker(body: Body) -> None:
    walker = walker_at(body.walker)
    body.x, body.y, body.radius = walker.x, walker.y, walker.radius
    body.velocity_x, body.velocity_y = walker.velocity_x, walker.velocity_y


@kernel
def _bucket(around: Surroundings, x: float, y: float, rows_down: int) -> int:
    column, row = (
        clamped_floor(x * around.per_length),
        clamped_floor(y * around.per_length) + rows_down,
    )
    return (row * _ROW_STRIDE + column) & (len(around.starts) - 2)


@kernel
def clear_surroundings(around: Surroundings) -> None:
    around.veer, around.contact_count = 0.0, 0
    around.joins_crowd = around.is_beaten_to_it = False


@routine
def look_around(around: Surroundings, index: int, step: float) -> None:
    """Weigh up a body's neighbours, and push it out of them."""
    body = around.bodies[index]
    walker = walker_at(body.walker)
    clear_surroundings(around)
    push_x = push_y = 0.0
    for listed in range(_list_neighbours(around, index, LOOK_AHEAD * body.radius * (step > 0))):
        other = around.bodies[around.neighbours[listed]]
        dx, dy, touch = other.x - body.x, other.y - body.y, body.radius + other.radius
        apart = distance(dx, dy)
        if apart < 1e-9 * touch:
            (normal_x, normal_y), apart = _way_apart(body, other), 1e-9 * touch
        else:
            normal_x, normal_y = dx / apart, dy / apart
        if step > 0:
            _veer_from(around, walker, other, normal_x, normal_y, apart)
        if apart < touch + step:
            depth = _meet(around, walker, other, normal_x, normal_y, apart, step)
            push_x, push_y = push_x - normal_x * depth, push_y - normal_y * depth
    if push_x != 0 or push_y != 0:
        margin = min(body.radius, 0.4 * cell_side(walker.layer))
        scale = min(0.5 * margin / distance(push_x, push_y), 1.0)
        push_x, push_y = fit_step(around, push_x * scale, push_y * scale, True)
        if push_x != 0 or push_y != 0:
            slide(walker, push_x, push_y, margin)
            for contact in range(around.contact_count):
                near = around.contacts[contact]
                gained = (walker.x - body.x) * near.normal_x + (walker.y - body.y) * near.normal_y
                near.room = max(near.room - max(gained, 0.0), 0.0)


@routine
def _way_apart(body: Body, other: Body) -> tuple[float, float]:
    """Bodies on one spot act as if they stood round a tiny circle, so that each has a way out."""
    one, another = _GOLDEN_ANGLE * body.index, _GOLDEN_ANGLE * other.index
    dx, dy = math.cos(another) - math.cos(one), math.sin(another) - math.sin(one)
    return dx / distance(dx, dy), dy / distance(dx, dy)


@kernel
def _list_neighbours(around: Surroundings, index: int, sight: float) -> int:
    """List the bodies within sight of one, and return how many."""
    body, starts, buckets, count = around.bodies[index], around.starts, len(around.starts) - 1, 0
    for rows_down in range(-1, 2):
        # Three buckets side by side are one run of bodies, unless they wrap round the table's end.
        left = (_bucket(around, body.x, body.y, rows_down) - 1) & (buckets - 1)
        count = _list_run(around, index, sight, starts[left], starts[min(left + 3, buckets)], count)
        if left + 3 > buckets:
            count = _list_run(around, index, sight, 0, starts[left + 3 - buckets], count)
    return count


@kernel
def _list_run(
    around: Surroundings, index: int, sight: float, first: int, last: int, count: int
) -> int:
    body = around.bodies[index]
    for neighbour in range(first, min(last, first + MOST_NEIGHBOURS // 6)):
        other = around.bodies[neighbour]
        dx, dy, reach = other.x - body.x, other.y - body.y, body.radius + other.radius + sight
        around.neighbours[count] = neighbour
        count += (dx * dx + dy * dy < reach * reach) & (neighbour != index)
    return count


@kernel
def _veer_from(
    around: Surroundings, walker: Walker, other: Body, normal_x: float, normal_y: float,
    apart: float,
) -> None:  # fmt: skip
    way_x, way_y = walker.way_x, walker.way_y
    touch, ahead = walker.radius + other.radius, way_x * normal_x + way_y * normal_y
    receding = (other.velocity_x * normal_x + other.velocity_y * normal_y) / walker.speed
    to_left = (way_x * normal_y - way_y * normal_x) * apart / touch
    to_goal = distance(walker.goal_x - walker.x, walker.goal_y - walker.y)
    is_in_the_way = (ahead > max(receding, 0.0)) & (abs(to_left) <= 1.1) & (apart <= to_goal)
    oncoming = other.velocity_x * way_x + other.velocity_y * way_y < 0
    nearness = 1 - max(apart - touch, 0.0) / (LOOK_AHEAD * walker.radius)
    urgency = min(ahead - receding, 1.5) * nearness * is_in_the_way
    around.veer += math.copysign(urgency, -(to_left + _KEEP_RIGHT * oncoming))


@kernel
def _meet(
    around: Surroundings, walker: Walker, body: Body, normal_x: float, normal_y: float,
    apart: float, step: float,
) -> float:  # fmt: skip
    """Note a contact. Returns how far the walker must give way."""
    other, touch = walker_at(body.walker), walker.radius + body.radius
    shares_goal = distance(other.goal_x - walker.goal_x, other.goal_y - walker.goal_y) < touch
    in_my_crowd = other.settled and shares_goal
    around.joins_crowd |= in_my_crowd
    if shares_goal and walker.way_x * normal_x + walker.way_y * normal_y > 0:
        around.is_beaten_to_it |= from_goal(walker) < _RING * touch
    opposed = walker.way_x * other.way_x + walker.way_y * other.way_y
    outranks = walker.clout > other.clout
    if not in_my_crowd:
        touch *= _squeeze(walker if outranks else other, other if outranks else walker, opposed)
    if around.contact_count < MOST_CONTACTS:
        contact = around.contacts[around.contact_count]
        around.contact_count += 1
        leans = not is_in_berth(walker) if in_my_crowd else opposed < 0 or walker.stalled > 0
        leans = leans and outranks
        contact.normal_x, contact.normal_y = normal_x, normal_y
        contact.room, contact.give = (
            max(apart - touch, 0.0),
            max(apart - touch * _DEEPEST_PUSH, 0.0),
        )
        if leans:
            contact.room = max(min(apart - touch * _DEEPEST_LEAN, contact.room + _LEAN * step), 0.0)
    depth = touch * (1 - _SLOP) - apart
    if depth <= 0:
        return 0.0
    if not outranks and other.clout * _HANDED_ON > walker.clout:
        walker.borrowed_clout, walker.borrowed_for = other.clout * _HANDED_ON, _BORROWED_FOR
    share = 0.5 if walker.clout == other.clout or outranks else 1.0
    return (
        0.0 if outranks and apart >= touch * _DEEPEST_LEAN else (depth + _SLOP * touch / 2) * share
    )


@kernel
def _squeeze(stronger: Walker, weaker: Walker, opposed: float) -> float:
    """The last resort, where there is no room to pass: how much of their size two walkers keep."""
    waited = stronger.stalled if opposed <= 0 and stronger.borrowed_for <= 0 else 0.0
    if weaker.next == weaker.length:
        waited = max(waited, stronger.hemmed)
    elif opposed <= 0 or stronger.met_wall or weaker.met_wall:
        waited = max(waited, max(stronger.hemmed, weaker.hemmed) / 4)
    return max(min(2 - waited / _PATIENCE, 1.0), 0.0)


@kernel
def update_clout(walker: Walker, seconds: float) -> None:
    heading = _RIGHT_OF_WAY_X * walker.way_x + _RIGHT_OF_WAY_Y * walker.way_y
    walker.clout = walker.priority * (1 + 0.01 * heading) if walker.next < walker.length else 0.0
    walker.borrowed_for -= seconds
    if walker.borrowed_for > 0 and walker.borrowed_clout > walker.clout:
        walker.clout = walker.borrowed_clout
    else:
        walker.borrowed_for = 0.0


@routine
def fit_step(around: Surroundings, dx: float, dy: float, pushed: bool) -> tuple[float, float]:
    """As much of a step as the contacts leave room for, sliding round them."""
    for index in range(around.contact_count):
        contact = around.contacts[index]
        room = contact.give if pushed else contact.room
        excess = max(dx * contact.normal_x + dy * contact.normal_y - room, 0.0)
        dx, dy = dx - excess * contact.normal_x, dy - excess * contact.normal_y
    for index in range(around.contact_count):  # sliding round one may have led into another
        contact = around.contacts[index]
        towards = dx * contact.normal_x + dy * contact.normal_y
        room = contact.give if pushed else contact.room
        if towards > room + 1e-3 * distance(dx, dy):
            dx, dy = dx * room / towards, dy * room / towards
    return dx, dy
