"""One update of a whole crowd, in fixed steps, so that it moves alike at any frame rate.

A step goes over the units that are awake three times: each walks, then the bodies that overlap
are parted, and then each takes its velocity from what happened. Every `PERIOD` steps, and not all
on the same one, a unit also looks round: it checks its subgoal and its progress, and steers.
"""

import math

from pathplugin.crowd.arrival import judge, watch_progress
from pathplugin.crowd.bends import note_bends
from pathplugin.crowd.contacts import Contact, part_bodies
from pathplugin.crowd.crossings import find_footing
from pathplugin.crowd.dwelling import note_dwelling
from pathplugin.crowd.ground import length
from pathplugin.crowd.guidance import look_ahead
from pathplugin.crowd.neighbours import Neighbours, list_pairs, sort_bodies
from pathplugin.crowd.places import is_walled_in, open_place
from pathplugin.crowd.records import LONGEST_STALL, PERIOD, RETURNING, STEP, WAIT, Units
from pathplugin.crowd.resting import keep_post
from pathplugin.crowd.steering import steer
from pathplugin.crowd.turns import note_pinch
from pathplugin.crowd.walking import drift, pace_of, walk
from pathplugin.crowd.walls import cuts_corner, edge_out, keep_out
from pathplugin.jit import Int32, Span, entry, kernel, nan_free_kernel, routine
from pathplugin.topology.base import Topology

LONGEST_UPDATE = 0.25  # seconds that are stepped; any more move units without avoidance
_USUAL_PACE, _FASTEST = 7.0, 4.0  # radii a second; and as a tempo
_ON_TIME = 1e-9
_HELD_UP = 0.4  # of its pace
_PLACE_WORK = 4000.0  # in a step, as `open_place` measures it


@entry
def advance(
    world: Topology,
    units: Units,
    near: Neighbours,
    contacts: Span[Contact],
    seconds: float,
    ready: Span[Int32],
) -> int:
    """Move the crowd on. List the slots whose events Python is to hear of, and count them."""
    units.frame = min(seconds, LONGEST_UPDATE) if seconds > 0 else units.frame
    units.ahead -= min(seconds, LONGEST_UPDATE)
    if seconds > 0:
        _track_driven(units, seconds)
    while units.ahead < -_ON_TIME:
        units.ahead, units.steps = units.ahead + STEP, units.steps + 1
        if units.awake_count:
            _step(world, units, near, contacts)
    units.ahead -= max(seconds - LONGEST_UPDATE, 0.0)
    if units.ahead < -_ON_TIME:
        _coast(world, units, -units.ahead)
    if units.ahead < _ON_TIME:
        units.ahead = 0.0
    return _list_events(world, units, ready)


@kernel
def _track_driven(units: Units, seconds: float) -> None:
    """A driven unit's velocity is how far the game has moved it since the last update."""
    for index in range(units.awake_count if units.has_driven else 0):
        body, footing = units.bodies[units.awake[index]], units.footings[units.awake[index]]
        if body.driven:
            body.velocity_x = (body.x - footing.anchor_x) / seconds
            body.velocity_y = (body.y - footing.anchor_y) / seconds
            footing.anchor_x, footing.anchor_y = body.x, body.y


@kernel
def _step(world: Topology, units: Units, near: Neighbours, contacts: Span[Contact]) -> None:
    if units.shuffled or units.steps - near.sorted_at >= near.period:
        sort_bodies(units, near)
    units.spare = _PLACE_WORK
    for index in range(units.awake_count):
        slot = units.awake[index]
        entry = units.bodies[slot].entry
        if entry >= 0 and not near.entries[entry].paired:
            list_pairs(near, entry)
        _prepare(world, units, slot)
        if (slot + units.steps) % PERIOD == 0 or units.courses[slot].due:
            _look_round(world, units, near, slot)
        _move(world, units, slot, STEP, False)
    part_bodies(units, near, contacts)
    count = 0
    for index in range(units.awake_count):
        slot = units.awake[index]
        _conclude(world, units, slot)
        body = units.bodies[slot]
        if cuts_corner(world, units, slot):  # the game would see it there, and could stop it there
            body.last_x, body.last_y = body.x, body.y
        units.awake[count] = slot
        count += body.awake
    units.awake_count = count


@kernel
def _prepare(world: Topology, units: Units, slot: int) -> None:
    body = units.bodies[slot]
    if units.footings[slot].leeway < 0 and not body.aloft:
        find_footing(world, units, slot)


@kernel
def _move(world: Topology, units: Units, slot: int, seconds: float, is_plain: bool) -> None:
    body, gait, footing = units.bodies[slot], units.gaits[slot], units.footings[slot]
    body.last_x, body.last_y, gait.last_z = body.x, body.y, gait.z
    gait.last_facing_x, gait.last_facing_y = gait.facing_x, gait.facing_y
    if footing.room < units.traits[slot].clearance and not body.aloft:
        edge_out(world, body, footing, units.traits[slot], seconds)
        if body.state < RETURNING:
            units.tasks[slot].goal_x, units.tasks[slot].goal_y = body.x, body.y
    if gait.knock_x != 0 or gait.knock_y != 0:
        drift(world, units, slot, seconds)
    walk(world, units, slot, seconds, is_plain)


@routine
def _look_round(world: Topology, units: Units, near: Neighbours, slot: int) -> None:
    body, gait, course = units.bodies[slot], units.gaits[slot], units.courses[slot]
    if body.aloft:
        return
    if body.state < RETURNING:
        course.due = False
        gait.drowsy = keep_post(units, slot)
    if units.spare > 0 and is_walled_in(world, units, slot):
        units.spare -= open_place(world, units, slot)
    if body.state >= RETURNING:
        gait.pace = pace_of(world, units, slot)
        gait.tempo = min(gait.pace / (_USUAL_PACE * body.radius), _FASTEST) if body.radius else 1.0
        note_dwelling(units, near, slot)
        note_pinch(world, units, slot)
        look_ahead(world, units, slot)
        note_bends(world, units, slot)
        away = length(course.subgoal_x - body.x, course.subgoal_y - body.y)
        body.left = away + course.left
        if course.then != WAIT and away > 0 and body.entry >= 0:
            body.way_x, body.way_y = (
                (course.subgoal_x - body.x) / away,
                (course.subgoal_y - body.y) / away,
            )
            steer(units, near, slot)
        watch_progress(world, units, near, slot, body.left)
    body.top_speed = gait.pace + length(gait.knock_x, gait.knock_y)
    body.touches = 0


@nan_free_kernel
def _conclude(world: Topology, units: Units, slot: int) -> None:
    """Let the walls have the last word, and take the velocity from what happened."""
    body, gait, moods = units.bodies[slot], units.gaits[slot], units.moods[slot]
    moods.barred = max(moods.barred - 1, 0)
    moods.yielding = max(moods.yielding - 1, 0)
    moods.queueing = max(moods.queueing - 1, 0)
    moods.settling = max(moods.settling - 1, 0)
    moods.heeding = max(moods.heeding - 1, 0)
    moods.turn *= moods.heeding > 0
    footing = units.footings[slot]
    is_nudged = (footing.x != body.x or footing.y != body.y) and body.entry >= 0
    if is_nudged and not (body.aloft or body.driven):
        keep_out(world, units, slot)
        gait.jostled = units.courses[slot].strayed = True
    if gait.drowsy:
        body.awake, gait.drowsy = body.x != body.last_x or body.y != body.last_y, False
    if body.driven:
        return
    dx, dy = (body.x - body.last_x) / STEP, (body.y - body.last_y) / STEP
    if not body.aloft:
        dx, dy = dx - gait.knock_x, dy - gait.knock_y
    squared, pace = dx * dx + dy * dy, gait.pace
    if body.state < RETURNING:
        body.velocity_x = body.velocity_y = 0.0
        return
    # Its velocity is still near that of the last step, and so cancels any rattling in a corner.
    headway = min(squared, ((dx + body.velocity_x) ** 2 + (dy + body.velocity_y) ** 2) / 4)
    if gait.jostled or body.aloft or footing.leeway == 0 or (body.way_x == 0 and body.way_y == 0):
        part = pace / math.sqrt(squared) if squared > pace * pace and not body.aloft else 1.0
        body.velocity_x, body.velocity_y = dx * part, dy * part
    wished = gait.wish_x**2 + gait.wish_y**2
    is_held_up = headway < _HELD_UP**2 * wished and (gait.jostled or footing.leeway == 0)
    change = STEP * max(gait.tempo, 1.0)
    body.stalled = min(max(body.stalled + (change if is_held_up else -change), 0.0), LONGEST_STALL)


@routine
def _coast(world: Topology, units: Units, seconds: float) -> None:
    """Move every unit along its way, as if it were alone."""
    for index in range(units.awake_count):
        slot = units.awake[index]
        body, gait = units.bodies[slot], units.gaits[slot]
        gait.veer, gait.throttle, gait.jostled = 0.0, 1.0, False
        _prepare(world, units, slot)
        if body.state >= RETURNING and not body.aloft:
            look_ahead(world, units, slot)
        units.tasks[slot].hope -= seconds
        _move(world, units, slot, seconds, True)
        body.last_x, body.last_y, gait.last_z = body.x, body.y, gait.z
    units.shuffled = True


@kernel
def _list_events(world: Topology, units: Units, ready: Span[Int32]) -> int:
    kept = count = 0
    for index in range(units.eventful_count):
        slot = units.eventful[index]
        ready[count] = slot
        count += judge(world, units, slot)
        units.tasks[slot].listed = units.tasks[slot].events != 0
        units.eventful[kept] = slot
        kept += units.tasks[slot].listed
    units.eventful_count = kept
    return count
