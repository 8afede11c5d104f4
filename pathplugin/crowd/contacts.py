"""Parting the bodies that overlap, by moving them (position-based dynamics, Müller et al. 2007).

Each step picks the contacts out of the listed pairs, and decides once what share of an overlap
each of the two takes. It then goes over them `_PASSES` times. Bodies that cannot be nudged have
the last word among bodies, as walls have after them.

Three moods (see `Moods`) spread through touching bodies, one step weaker at each. So the back of
a crowd knows what its front has met.
"""

import math

from pathplugin.crowd.ground import length
from pathplugin.crowd.neighbours import Neighbours, Pair
from pathplugin.crowd.records import (
    ARRIVED_FELLOW,
    BLOCKED,
    BLOCKED_FELLOW,
    FELLOW,
    HOLDING,
    MOMENT,
    MOVER,
    PERIOD,
    RESTER,
    RESTING,
    RETURNING,
    SQUEEZE_AFTER,
    STEP,
    TRAVELLING,
    Body,
    Footing,
    Units,
    wake,
)
from pathplugin.crowd.seams import Seams, shorter
from pathplugin.jit import Int32, Span, Struct, kernel, routine, struct

_PASSES = 10
# As shares of the distance at which two bodies touch:
_NEAR, _TOUCHING, _CRUSHED, _DEEPEST = 1.2, 1.05, 0.92, 0.7
_SLOP, _LONGEST_PUSH = 0.006, 0.3
_MOOD_STEPS = 40
# A body's weight, as a multiple of its mass:
_AT_REST, _STRAIN, _MOST_STRAIN = 0.15, 0.15, 2.0  # strain is for each radius from its post
_SHOVE = 12.0  # gained for each second stalled
_HASTE = 2.5  # the exponent gained for each second of delay
_SECOND = 0.1  # of that, for one that is behind another
_STANDING, _WEDGED = 0.3, 1.0  # seconds stalled
_SIDESTEP, _YIELDING_SIDESTEP = 1.0, 0.6  # of a nudge
_AXIS_X, _AXIS_Y = 0.82, 0.57  # few corridors run at right angles to it


@struct
class Contact(Struct):
    one: Int32  # slots
    other: Int32
    reach: float
    share: float  # of the overlap, that `one` takes
    is_solid: bool


@routine
def part_bodies(units: Units, near: Neighbours, contacts: Span[Contact]) -> None:
    count, seams = 0, near.seams
    for index in range(near.pair_count):
        pair = near.pairs[index]
        one, other = units.bodies[pair.one], units.bodies[pair.other]
        if pair.is_fast:
            _stop_passing_through(seams, one, other, pair.reach)
        dx, dy = shorter(seams, other.x - one.x, other.y - one.y)
        is_near = dx * dx + dy * dy < (_NEAR * pair.reach) ** 2 and count < len(contacts)
        if is_near and _meet(units, pair, contacts[count], dx, dy):
            _relieve(units, seams, contacts[count])
            count += 1
    for _ in range(_PASSES):
        moved = False
        for index in range(count):
            moved |= _part(units, seams, contacts[index])
        if not moved:
            return
    for index in range(count):
        if contacts[index].is_solid:
            _part(units, seams, contacts[index])


@routine
def _stop_passing_through(seams: Seams, one: Body, other: Body, reach: float) -> None:
    """Take two bodies back to the moment in this step at which they were deep in each other."""
    x, y = other.last_x - one.last_x, other.last_y - one.last_y
    dx, dy = other.x - one.x - x, other.y - one.y - y
    x, y = shorter(seams, x, y)
    speed, closing = dx * dx + dy * dy, -(x * dx + y * dy)
    outside = x * x + y * y - (_DEEPEST * reach) ** 2
    if outside <= 0 or closing <= 0 or closing * closing <= speed * outside:
        return
    part = (closing - math.sqrt(closing * closing - speed * outside)) / speed
    if part < 1 and not (one.aloft or other.aloft):
        for body in (one, other):
            body.x = body.last_x + (body.x - body.last_x) * part
            body.y = body.last_y + (body.y - body.last_y) * part


@kernel
def _relieve(units: Units, seams: Seams, contact: Contact) -> None:
    """Two that the last step could not part have nowhere to go, so neither shoves."""
    one, other = units.bodies[contact.one], units.bodies[contact.other]
    dx, dy = shorter(seams, other.last_x - one.last_x, other.last_y - one.last_y)
    if dx * dx + dy * dy < (_CRUSHED * contact.reach) ** 2:
        mine, theirs = units.traits[contact.one].mass, units.traits[contact.other].mass
        contact.share = contact.share if contact.is_solid else theirs / (mine + theirs)
        _walk_no_further(one, dx, dy)
        _walk_no_further(other, -dx, -dy)


@kernel
def _walk_no_further(body: Body, dx: float, dy: float) -> None:
    if (body.x - body.last_x) * dx + (body.y - body.last_y) * dy > 0:
        body.x, body.y = body.last_x, body.last_y


@kernel
def _meet(units: Units, pair: Pair, contact: Contact, dx: float, dy: float) -> bool:
    """Fill in the contact between two near bodies. Returns whether they are to be parted."""
    one, other = units.bodies[pair.one], units.bodies[pair.other]
    if not (one.awake or other.awake) or one.aloft or other.aloft:
        return False
    if dx * dx + dy * dy < (_TOUCHING * pair.reach) ** 2:
        _feel(units, pair.one, pair.other)
        _feel(units, pair.other, pair.one)
    contact.one, contact.other, contact.reach = pair.one, pair.other, pair.reach
    is_fixed, other_is_fixed = _is_fixed(one, other), _is_fixed(other, one)
    contact.is_solid = is_fixed or other_is_fixed or one.team != other.team
    if is_fixed or other_is_fixed:
        contact.share = 1.0 * other_is_fixed
        return is_fixed != other_is_fixed
    if one.team != other.team:  # each takes back its own advance, so neither pushes the other
        mine, theirs = _advance(one, dx, dy), _advance(other, -dx, -dy)
        contact.share = mine / (mine + theirs)
        return True
    mine, theirs = _weight(units, pair.one, other), _weight(units, pair.other, one)
    contact.share = theirs / (mine + theirs)
    return not (_squeezes(units, pair.one) or _squeezes(units, pair.other))


@kernel
def is_solid(body: Body, team: int) -> bool:
    """Whether a team's units cannot nudge a body."""
    return body.state == HOLDING or body.driven or body.team != team


@kernel
def is_standing(body: Body) -> bool:
    return body.state != TRAVELLING or body.stalled > _STANDING


@kernel
def _is_fixed(body: Body, against: Body) -> bool:
    return body.state == HOLDING or body.driven or (body.team != against.team and not body.awake)


@kernel
def _advance(body: Body, dx: float, dy: float) -> float:
    advance = (body.x - body.last_x) * dx + (body.y - body.last_y) * dy
    return max(advance, 0.0) + body.radius**2 * (1e-6 if body.state >= RETURNING else 1e-12)


@kernel
def _facing(one: Body, other: Body) -> float:
    """1 for two that go the same way, -1 for two that meet head on, and 0 if one stands."""
    return one.way_x * other.way_x + one.way_y * other.way_y


@kernel
def _weight(units: Units, slot: int, against: Body) -> float:
    body, traits = units.bodies[slot], units.traits[slot]
    if units.moods[slot].barred and body.stalled > _STANDING:  # to shove would only crush its own
        return traits.mass
    if body.state != TRAVELLING:
        task = units.tasks[slot]  # it resists more, the further it is from its post
        strain = min(
            length(task.goal_x - body.x, task.goal_y - body.y) * _STRAIN / body.radius, _MOST_STRAIN
        )
        return traits.mass * (_AT_REST + strain) * (1 + _SHOVE * body.stalled)
    # Of two who go the same way, only the first shoves, or they would wedge each other in a gap.
    is_second = (
        _facing(body, against) > -0.5
        and against.state == TRAVELLING
        and against.left < body.left
        and against.stalled > _WEDGED
    )
    push = 0.0 if units.moods[slot].yielding else body.stalled * (_SECOND if is_second else 1.0)
    priority = traits.priority if against.state == TRAVELLING else 1.0
    delay = units.gaits[slot].delay
    haste = math.exp(_HASTE * delay) if delay else 1.0
    return traits.mass * priority * (1 + _SHOVE * push) * haste


@kernel
def _squeezes(units: Units, slot: int) -> bool:
    """Two of a team that have no room to pass slip through each other in the end."""
    is_stuck = units.bodies[slot].state == TRAVELLING and units.tasks[slot].futile > SQUEEZE_AFTER
    return is_stuck and not units.moods[slot].barred


@kernel
def _feel(units: Units, slot: int, other_slot: int) -> None:
    """Note what a body touches, and catch its moods."""
    body, other = units.bodies[slot], units.bodies[other_slot]
    moods, theirs = units.moods[slot], units.moods[other_slot]
    is_fellow, travels = body.party == other.party != 0, other.state == TRAVELLING
    body.touches |= MOVER if travels else RESTER
    if is_fellow:
        body.touches |= FELLOW if travels else _news_from(units, slot, other_slot)
    if is_solid(other, body.team):
        if is_standing(other):
            moods.barred = _MOOD_STEPS
        return
    if not other.awake:
        return
    moods.barred = max(moods.barred, theirs.barred - 1)
    if is_fellow:
        moods.settling = max(moods.settling, _MOOD_STEPS if travels else theirs.settling - 1)
    if travels and body.state == TRAVELLING:  # a jam is not stuck while any of it moves
        task = units.tasks[slot]
        task.futile = min(task.futile, max(units.tasks[other_slot].futile + PERIOD * STEP, MOMENT))
    facing = _facing(body, other)
    if facing > 0.3:
        moods.yielding = max(moods.yielding, theirs.yielding - 1)
    elif facing < -0.5 and not is_fellow and _gives_way(units, slot, other_slot):
        moods.yielding = _MOOD_STEPS


@kernel
def _news_from(units: Units, slot: int, fellow_slot: int) -> int:
    """What it means to touch one that had the same goal, and has stopped."""
    task = units.tasks[fellow_slot]
    if task.verdict != BLOCKED:
        is_back = units.bodies[slot].state == RETURNING
        return ARRIVED_FELLOW * (is_back or task.verdict == units.courses[slot].ending)
    is_alike = units.bodies[slot].radius >= units.bodies[fellow_slot].radius
    return BLOCKED_FELLOW * (is_alike and (units.steps - task.ended_at) * STEP < MOMENT)


@kernel
def _gives_way(units: Units, slot: int, other_slot: int) -> bool:
    """One direction must win a jam along its whole front, so this depends on nothing else."""
    mine, theirs = units.traits[slot].priority, units.traits[other_slot].priority
    if mine != theirs:
        return mine < theirs
    body, other = units.bodies[slot], units.bodies[other_slot]
    return (other.way_x - body.way_x) * _AXIS_X + (other.way_y - body.way_y) * _AXIS_Y > 0


@kernel
def _part(units: Units, seams: Seams, contact: Contact) -> bool:
    """Returns whether the two overlapped."""
    one, other = units.bodies[contact.one], units.bodies[contact.other]
    (dx, dy), reach = shorter(seams, other.x - one.x, other.y - one.y), contact.reach
    if dx * dx + dy * dy >= ((1 - _SLOP) * reach) ** 2:
        return False
    gap = length(dx, dy)
    depth = min((1 - _SLOP / 2) * reach - gap, _LONGEST_PUSH * reach)
    if gap < 1e-9 * reach:  # on one spot: the golden angle spreads a heap evenly
        angle = 2.39996 * (contact.one + 2 * contact.other)
        dx, dy, gap = math.cos(angle), math.sin(angle), 1.0
    dx, dy = dx * depth / gap, dy * depth / gap
    if contact.share > 0:
        _nudge(units, contact.one, other, -dx * contact.share, -dy * contact.share)
    if contact.share < 1:
        _nudge(units, contact.other, one, dx * (1 - contact.share), dy * (1 - contact.share))
    return True


@kernel
def _nudge(units: Units, slot: int, by: Body, dx: float, dy: float) -> None:
    body = units.bodies[slot]
    is_yielding = units.moods[slot].yielding > 0 and _facing(body, by) < -0.5
    if body.state == RESTING or is_yielding:  # it steps aside, so as not to be carried along
        ahead = (_YIELDING_SIDESTEP if is_yielding else _SIDESTEP) * max(
            dx * by.way_x + dy * by.way_y, 0.0
        )
        aside = math.copysign(ahead, dy * by.way_x - dx * by.way_y)
        dx, dy = dx - by.way_y * aside, dy + by.way_x * aside
        wake(units, slot)
    body.x, body.y = body.x + dx, body.y + dy
    if units.footings[slot].wall_x < math.inf:
        _lean_on_wall(body, units.footings[slot])


@kernel
def _lean_on_wall(body: Body, footing: Footing) -> None:
    """The nearest wall pushes back at once, as if it were flat, so the next pass allows for it."""
    dx, dy = footing.anchor_x - footing.wall_x, footing.anchor_y - footing.wall_y
    gap = max(length(dx, dy), 1e-300)
    depth = footing.room - ((body.x - footing.wall_x) * dx + (body.y - footing.wall_y) * dy) / gap
    if depth > 0 and footing.leeway < body.radius / 2:
        body.x, body.y = body.x + dx * depth / gap, body.y + dy * depth / gap
