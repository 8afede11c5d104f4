"""What the game does to units, each as one call that no exception can cut in half."""

import math
from typing import NamedTuple

from pathplugin.crowd.crossings import mind_seams
from pathplugin.crowd.flows import start_node
from pathplugin.crowd.ground import NO_NODE, Ground, can_hop, length, node_at
from pathplugin.crowd.places import is_walled_in, open_place
from pathplugin.crowd.ranges import has_range, range_of
from pathplugin.crowd.records import (
    ARRIVED,
    BEELINE,
    GONE,
    HOLDING,
    IN_RANGE,
    NO_QUARRY,
    RETURNING,
    STALE,
    TRAVELLING,
    UNDECIDED,
    WAIT,
    Units,
    alert,
    shown,
    wake,
)
from pathplugin.crowd.resting import stand
from pathplugin.crowd.seams import copy_near
from pathplugin.jit import Int32, Span, entry, kernel
from pathplugin.topology.base import Topology


class Numbers(NamedTuple):
    """A unit's settings, with none left to default."""

    speed: float
    acceleration: float
    turn_rate: float
    clearance: float
    mass: float
    priority: float
    radius: float
    team: int
    layer: int
    driven: bool


class Terms(NamedTuple):
    """What an order says, besides where to go."""

    within: float
    speed_limit: float
    quarry: int
    party: int
    in_sight: bool
    endless: bool
    in_formation: bool
    smooth: bool


@entry
def configure(world: Topology, units: Units, slot: int, ground: Ground, numbers: Numbers) -> None:
    body, traits, course = units.bodies[slot], units.traits[slot], units.courses[slot]
    radius = numbers.radius if world.HAS_CELLS else 0.0
    is_changed = body.radius != radius or body.layer != numbers.layer
    if is_changed or traits.clearance != numbers.clearance or body.driven != numbers.driven:
        units.footings[slot].leeway, course.strayed = -1.0, True
    if body.state == GONE or traits.ground.ways != ground.ways:
        traits.ground = course.ground = ground
        units.footings[slot].leeway = -1.0
        _start_afresh(units, slot)
    units.shuffled |= is_changed or numbers.speed > 1.2 * traits.speed
    traits.speed, traits.acceleration = numbers.speed, numbers.acceleration
    traits.turn_rate, traits.clearance = numbers.turn_rate, numbers.clearance
    traits.mass, traits.priority = numbers.mass, numbers.priority
    body.radius, body.team, body.layer = radius, numbers.team, numbers.layer
    body.driven, body.top_speed = numbers.driven, max(body.top_speed, numbers.speed)
    units.has_driven |= numbers.driven
    wake(units, slot)


@entry
def enter(units: Units, slot: int, x: float, y: float, z: float, node: int) -> None:
    """Bring to life a slot that has been configured."""
    body, gait, moods = units.bodies[slot], units.gaits[slot], units.moods[slot]
    gait.facing_x = gait.last_facing_x = 1.0
    gait.facing_y = gait.last_facing_y = gait.knock_x = gait.knock_y = 0.0
    gait.tempo = 1.0
    gait.pace = body.top_speed = units.traits[slot].speed
    body.party = body.touches = moods.barred = moods.yielding = moods.settling = 0
    moods.queueing = moods.heeding = moods.turn = 0
    _jump(units, slot, x, y, z, node)
    stand(units, slot)
    mind_seams(units, slot)
    units.count = max(units.count, slot + 1)


@entry
def leave(units: Units, slot: int) -> None:
    body, gait = units.bodies[slot], units.gaits[slot]
    body.state, body.aloft, body.driven, body.entry = GONE, False, False, -1
    units.shuffled, units.tasks[slot].events = True, 0
    gait.knock_x = gait.knock_y = 0.0


@entry
def place(
    world: Topology, units: Units, slot: int, x: float, y: float, z: float, node: int
) -> bool:
    """Returns whether it has jumped. A short move, such as a game's physics makes, is no jump."""
    body, gait, task = units.bodies[slot], units.gaits[slot], units.tasks[slot]
    (from_x, from_y, from_z), ground = shown(units, slot), units.traits[slot].ground
    x, y = copy_near(ground.seams, x, y, from_x, from_y)
    dx, dy, dz, side = x - from_x, y - from_y, z - from_z, ground.side
    away = length(length(dx, dy), dz)
    if away == 0:
        return False
    stride = side + 2 * body.top_speed * units.frame if body.driven else side / 2
    is_jump = away > (stride if world.HAS_CELLS or body.driven else side / 100)
    if is_jump or (body.aloft and body.driven):
        _jump(units, slot, x, y, z, node)
        _start_afresh(units, slot)
    elif (
        body.driven
        or (from_x == body.x and from_y == body.y)
        or not can_hop(world, ground, body.x, body.y, body.x + dx, body.y + dy, True)
    ):
        body.x, body.y, gait.z = body.last_x, body.last_y, gait.last_z = x, y, z
    else:
        body.x, body.y, gait.z = body.x + dx, body.y + dy, gait.z + dz
        body.last_x, body.last_y, gait.last_z = body.last_x + dx, body.last_y + dy, gait.last_z + dz
    if not body.driven:
        units.footings[slot].leeway = -1.0
    if body.state == RETURNING and is_jump:
        stand(units, slot)
    if body.state != TRAVELLING and is_jump:
        body.party = 0
    if body.state < RETURNING and (is_jump or away > side / 100):
        task.goal_x, task.goal_y, task.futile = x, y, 0.0
    units.courses[slot].strayed = True
    mind_seams(units, slot)
    wake(units, slot)
    return is_jump


@kernel
def _jump(units: Units, slot: int, x: float, y: float, z: float, node: int) -> None:
    body, gait, course = units.bodies[slot], units.gaits[slot], units.courses[slot]
    body.x, body.y, gait.z = body.last_x, body.last_y, gait.last_z = x, y, z
    course.node = course.other_node = node
    body.aloft, units.shuffled, units.footings[slot].leeway = False, True, -1.0
    units.footings[slot].anchor_x, units.footings[slot].anchor_y = x, y


@kernel
def _start_afresh(units: Units, slot: int) -> None:
    """Drop a unit's way. With an order, it asks for another."""
    course = units.courses[slot]
    course.guide, course.then, course.ending, course.due = BEELINE, WAIT, UNDECIDED, True
    course.ground = units.traits[slot].ground
    if units.bodies[slot].state == TRAVELLING:
        units.tasks[slot].asking, units.tasks[slot].best = True, math.inf
        alert(units, slot, STALE)


@entry
def begin(
    world: Topology, units: Units, slots: Span[Int32], goals: Span[float], terms: Terms
) -> bool:
    """Give units an order, with one goal `(x, y, z)` or one each. Say whether any needs a way."""
    needs_way = False
    for index in range(len(slots)):
        slot, at = slots[index], 3 * index if len(goals) > 3 else 0
        body, course, task = units.bodies[slot], units.courses[slot], units.tasks[slot]
        x, y, z = goals[at], goals[at + 1], goals[at + 2]
        if terms.quarry != NO_QUARRY:
            x, y, z = shown(units, terms.quarry)
        x, y = copy_near(units.traits[slot].ground.seams, x, y, body.x, body.y)
        away = length(length(x - body.x, y - body.y), z - units.gaits[slot].z)
        is_alike = body.state == TRAVELLING and length(x - task.goal_x, y - task.goal_y) < away / 2
        if body.state == HOLDING:
            units.footings[slot].leeway = -1.0
        if not is_alike or course.guide == BEELINE:
            _start_afresh(units, slot)
        if not is_alike:
            task.futile, task.cut_from, task.hope = 0.0, 0.0, 0.0
        task.goal_x, task.goal_y, task.goal_z, task.within = x, y, z, terms.within
        task.speed_limit, task.quarry, task.best = terms.speed_limit, terms.quarry, math.inf
        task.in_sight, task.endless = terms.in_sight, terms.endless
        body.state, body.party = TRAVELLING, -1 - slot if terms.in_formation else terms.party
        if terms.in_formation and not is_walled_in(world, units, slot):
            open_place(world, units, slot)
        course.ending, course.smooth, task.has_given_way = UNDECIDED, terms.smooth, False
        task.asking = not (has_range(task) and away <= range_of(units, slot) and not task.in_sight)
        task.events, needs_way = 0, needs_way or task.asking
        if task.asking or not task.endless:
            alert(units, slot, STALE if task.asking else IN_RANGE)
        wake(units, slot)
    return needs_way


@entry
def set_ground(units: Units, slot: int, ground: Ground) -> None:
    units.courses[slot].ground = ground


@entry
def halt(units: Units, slots: Span[Int32], holds: bool) -> None:
    """Stop units where the game sees them."""
    for index in range(len(slots)):
        slot = slots[index]
        body, gait = units.bodies[slot], units.gaits[slot]
        if body.state == HOLDING:
            continue
        body.x, body.y, gait.z = body.last_x, body.last_y, gait.last_z = shown(units, slot)
        stand(units, slot)
        body.party, units.tasks[slot].events, units.footings[slot].leeway = 0, 0, -1.0
        if holds:
            body.state, gait.knock_x, gait.knock_y = HOLDING, 0.0, 0.0
        wake(units, slot)


@entry
def face(units: Units, slot: int, x: float, y: float) -> None:
    gait = units.gaits[slot]
    gait.facing_x, gait.facing_y = gait.last_facing_x, gait.last_facing_y = x, y


@entry
def knock(units: Units, slot: int, x: float, y: float) -> None:
    body, gait = units.bodies[slot], units.gaits[slot]
    if body.state == RETURNING:
        stand(units, slot)
    if body.state != HOLDING:
        body.party *= body.state == TRAVELLING
        units.tasks[slot].best = math.inf
        gait.knock_x, gait.knock_y = gait.knock_x + x, gait.knock_y + y
        body.top_speed, units.shuffled = gait.pace + length(gait.knock_x, gait.knock_y), True
        wake(units, slot)


@entry
def note_asking(units: Units, slots: Span[Int32], asking: bool, heard: int) -> None:
    """Say whether units wait for a way, and clear the events that have been `heard`."""
    for index in range(len(slots)):
        task = units.tasks[slots[index]]
        task.asking = asking and units.bodies[slots[index]].state == TRAVELLING
        task.events &= ~heard


@entry
def ask_again(units: Units, slots: Span[Int32], event: int) -> None:
    """Units keep to their ways meanwhile, but no longer trust where those end."""
    for index in range(len(slots)):
        slot = slots[index]
        if units.bodies[slot].state == TRAVELLING:
            units.courses[slot].ending, units.tasks[slot].asking = UNDECIDED, True
            alert(units, slot, event)


@entry
def doubt_shortfalls(units: Units, slots: Span[Int32]) -> None:
    """Those whose new way stops short ask again, unless they reach its end in this update.

    If they did not trust it even so long, a world in which ways keep opening would let none end.
    """
    for index in range(len(slots)):
        if units.courses[slots[index]].ending > ARRIVED:
            alert(units, slots[index], STALE)


@entry
def find_node(world: Topology, ground: Ground, x: float, y: float) -> int:
    return node_at(world, ground, x, y)


@entry
def find_starts(
    world: Topology, units: Units, slots: Span[Int32], ground: Ground, nodes: Span[Int32]
) -> None:
    for index in range(len(slots)):
        nodes[index] = start_node(world, units, slots[index], ground)


@entry
def find_ends(world: Topology, units: Units, slot: int) -> tuple[int, int, float, float, float]:
    """The node where a unit's search starts, the one where it must end if any, and its goal."""
    task, ground = units.tasks[slot], units.traits[slot].ground
    start = start_node(world, units, slot, ground)
    if is_walled_in(world, units, slot):
        open_place(world, units, slot)
    if world.HAS_CELLS or task.quarry == NO_QUARRY:
        return start, NO_NODE, task.goal_x, task.goal_y, task.goal_z
    edge = units.courses[task.quarry]  # the way must lead past it, wherever on its edge it is
    end = edge.other_node if start == edge.node else edge.node
    return start, end, task.goal_x, task.goal_y, task.goal_z
