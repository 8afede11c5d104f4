"""Parting the bodies that overlap, by moving them (position-based dynamics, Müller et al. 2007).

Each step picks the contacts out of the listed pairs, and decides once what share of an overlap
each of the two takes. It then goes over them `_PASSES` times. Bodies that cannot be nudged have
the last word among bodies, as walls have after them.
"""

import math

from pathplugin.crowd.dwelling import precedence
from pathplugin.crowd.ground import length
from pathplugin.crowd.moods import STANDING, feel, is_by_wall, is_standing
from pathplugin.crowd.neighbours import Neighbours, Pair
from pathplugin.crowd.records import (
    HOLDING,
    RESTING,
    RETURNING,
    SQUEEZE_AFTER,
    TRAVELLING,
    Body,
    Footing,
    Units,
    wake,
)
from pathplugin.crowd.seams import Seams, shorter
from pathplugin.crowd.slipping import slip, stiffness
from pathplugin.crowd.turns import ALONG, accord, are_fellows
from pathplugin.jit import Int32, Span, Struct, kernel, routine, struct

_PASSES = 10
# As shares of the distance at which two bodies touch:
_NEAR, _TOUCHING, _CRUSHED, _DEEPEST = 1.2, 1.05, 0.92, 0.7
_SLOP, _SLIPPING, _LONGEST_PUSH = 0.006, 0.85, 0.3
# A body's weight, as a multiple of its mass:
_AT_REST, _STRAIN, _MOST_STRAIN = 0.15, 0.15, 2.0  # strain is for each radius from its post
_SHOVE = 12.0  # gained for each second stalled
_SECOND = 0.1  # of that, for one that is behind another
_WEDGED = 1.0  # seconds stalled
_IN_TURN = 2.5  # as a lead in urgency
_SIDESTEP, _YIELDING_SIDESTEP = 1.0, 0.3  # of a nudge


@struct
class Contact(Struct):
    one: Int32  # slots
    other: Int32
    reach: float
    share: float  # of the overlap, that `one` takes
    stiffness: float  # see slipping.py
    is_solid: bool
    is_standoff: bool  # each takes back its own advance, so neither pushes the other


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
        feel(units, pair.one, pair.other)
        feel(units, pair.other, pair.one)
    contact.one, contact.other, contact.reach = pair.one, pair.other, pair.reach
    is_fixed, other_is_fixed = _is_fixed(one, other), _is_fixed(other, one)
    contact.is_solid = is_fixed or other_is_fixed or one.team != other.team
    contact.is_standoff = contact.is_solid and not (is_fixed or other_is_fixed)
    contact.share, contact.stiffness = 1.0 * other_is_fixed, 0.0
    if contact.is_solid:
        return not (is_fixed and other_is_fixed)
    if _is_halted(units, pair.one) and _is_halted(units, pair.other):
        contact.share = min(max(_share_of_advance(one, other, dx, dy), 0.01), 0.99)
        return True
    mine, theirs = _weight(units, pair.one, other), _weight(units, pair.other, one)
    urgency, their_urgency = units.gaits[pair.one].urgency, units.gaits[pair.other].urgency
    lead = (urgency - their_urgency) * (not are_fellows(one, other))
    both_travel, has_turn = one.state == other.state == TRAVELLING, units.moods[pair.one].turn > 0
    if both_travel and has_turn != (units.moods[pair.other].turn > 0):  # there is no room to slip
        lead = _IN_TURN if has_turn else -_IN_TURN
    elif both_travel and accord(one, other) < ALONG:
        urgency = max(urgency, their_urgency)
        side = (units.moods[pair.other].yielding > 0) - (units.moods[pair.one].yielding > 0)
        lead, contact.stiffness = lead + side * min(urgency, 1.0), stiffness(urgency)
    contact.share = theirs / (mine * precedence(lead) + theirs)
    return not (_squeezes(units, pair.one) or _squeezes(units, pair.other))


@kernel
def _is_fixed(body: Body, against: Body) -> bool:
    return body.state == HOLDING or body.driven or (body.team != against.team and not body.awake)


@kernel
def _is_halted(units: Units, slot: int) -> bool:
    """Its crowd is caught between walls and foes, so to press on would only crush the front."""
    moods = units.moods[slot]
    return moods.barred > 0 and moods.queueing > 0 and is_standing(units.bodies[slot])


@kernel
def _share_of_advance(one: Body, other: Body, dx: float, dy: float) -> float:
    mine, theirs = _advance(one, dx, dy), _advance(other, -dx, -dy)
    return mine / (mine + theirs)


@kernel
def _advance(body: Body, dx: float, dy: float) -> float:
    advance = (body.x - body.last_x) * dx + (body.y - body.last_y) * dy
    return max(advance, 0.0) + body.radius**2 * (1e-6 if body.state >= RETURNING else 1e-12)


@kernel
def _weight(units: Units, slot: int, against: Body) -> float:
    body, traits = units.bodies[slot], units.traits[slot]
    if units.moods[slot].barred and body.stalled > STANDING:  # to shove would only crush its own
        return traits.mass
    if body.state != TRAVELLING:
        task = units.tasks[slot]  # it resists more, the further it is from its post
        strain = min(
            length(task.goal_x - body.x, task.goal_y - body.y) * _STRAIN / body.radius, _MOST_STRAIN
        )
        shove = _SHOVE * body.stalled * (against.state != TRAVELLING)
        return traits.mass * (_AT_REST + strain) * (1 + shove)
    # Of two who go the same way, only the first shoves, or they would wedge each other in a gap.
    is_second = (
        accord(body, against) > -0.5
        and against.state == TRAVELLING
        and against.left < body.left
        and against.stalled > _WEDGED
    )
    push = 0.0 if units.moods[slot].yielding else body.stalled * (_SECOND if is_second else 1.0)
    priority = traits.priority if against.state == TRAVELLING else 1.0
    return traits.mass * priority * (1 + _SHOVE * push)


@kernel
def _squeezes(units: Units, slot: int) -> bool:
    """Two of a team that have no room to pass slip through each other in the end."""
    is_stuck = units.bodies[slot].state == TRAVELLING and units.tasks[slot].futile > SQUEEZE_AFTER
    return is_stuck and not units.moods[slot].barred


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
    if contact.is_standoff:  # anew in each pass, as those behind may have pushed either on
        contact.share = _share_of_advance(one, other, dx, dy)
    dx, dy, share = dx / gap, dy / gap, contact.share
    x, y, other_x, other_y = -dx, -dy, dx, dy
    if contact.stiffness > 0 and gap > _SLIPPING * reach:
        x, y, other_x, other_y = slip(one, other, dx, dy, share, contact.stiffness)
    mine, theirs = depth * share, depth * (1 - share)
    if share > 0:
        _nudge(units, contact.one, contact.other, x * mine, y * mine)
    if share < 1:
        _nudge(units, contact.other, contact.one, other_x * theirs, other_y * theirs)
    return True


@kernel
def _nudge(units: Units, slot: int, by_slot: int, dx: float, dy: float) -> None:
    body, by, footing = units.bodies[slot], units.bodies[by_slot], units.footings[slot]
    is_resting = body.state == RESTING
    if is_resting or (units.moods[slot].yielding > 0 and accord(body, by) < -0.5):
        # It steps aside, so as not to be carried along; and a mover does so away from a wall.
        ahead = max(dx * by.way_x + dy * by.way_y, 0.0)
        ahead *= _SIDESTEP if is_resting else _YIELDING_SIDESTEP
        out_x, out_y = dx, dy
        if is_by_wall(body, footing) and not is_resting:
            out_x, out_y = body.x - footing.wall_x, body.y - footing.wall_y
        aside = math.copysign(ahead, out_y * by.way_x - out_x * by.way_y)
        dx, dy = dx - by.way_y * aside, dy + by.way_x * aside
        wake(units, slot)
    body.x, body.y = body.x + dx, body.y + dy
    if footing.wall_x < math.inf:
        _lean_on_wall(body, footing)


@kernel
def _lean_on_wall(body: Body, footing: Footing) -> None:
    """Walls push back at once, so the next pass allows for them: the nearest as if it were flat."""
    dx, dy = body.x - footing.other_x, body.y - footing.other_y
    if 0 < dx * dx + dy * dy < footing.room**2:
        part = footing.room / length(dx, dy)
        body.x, body.y = footing.other_x + dx * part, footing.other_y + dy * part
    dx, dy = footing.anchor_x - footing.wall_x, footing.anchor_y - footing.wall_y
    gap = max(length(dx, dy), 1e-300)
    room = max(footing.room, 1e-5 * body.radius)  # on a thin wall, rounding would choose its side
    depth = room - ((body.x - footing.wall_x) * dx + (body.y - footing.wall_y) * dy) / gap
    if depth > 0 and footing.leeway < body.radius / 2:
        body.x, body.y = body.x + dx * depth / gap, body.y + dy * depth / gap
