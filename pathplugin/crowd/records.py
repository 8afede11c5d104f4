"""What the kernels know of a crowd. Lengths are in world units, and times in seconds.

Each unit has a slot, which is its index into the parallel arrays of `Units`. Steps run up to one
`STEP` ahead of the game's clock, and the game reads positions between the last two.

A unit that is not `awake` stands still, and no step looks at it. Whatever Python must hear of is
flagged in `Task.events`, and stays flagged until Python has dealt with it.
"""

from pathplugin.crowd.ground import Ground
from pathplugin.jit import Byte, Int16, Int32, Span, Struct, kernel, struct

STEP = 1 / 60
PERIOD = 8  # steps between two of a unit's looks round
LONGEST_STALL = 2.0
MOOD_STEPS = 40  # for which a mood outlasts its cause
SQUEEZE_AFTER = 8.0  # seconds without progress
_LATITUDE = 14.0  # radii
MOMENT = 2.0  # seconds for which a unit hopes that a shut way will open again

# Body.state
GONE, RESTING, HOLDING, RETURNING, TRAVELLING = range(5)
# Body.touches: one that has an order; one that has none; of each, one sent to the same goal
MOVER, RESTER, FELLOW, ARRIVED_FELLOW = 1, 2, 4, 8
BLOCKED_FELLOW = 16  # one that has just found no way to it
# Course.guide
BEELINE, ROUTE, FLOW = range(3)
# Course.then, which is what a unit does at its subgoal. With WAIT it has no subgoal.
WAIT, TURN, LINK, FINISH = range(4)
# Course.ending and Task.verdict. A way that ends UNDECIDED is a stopgap.
UNDECIDED, ARRIVED, CLOSEST, BLOCKED = range(4)
# Task.events
ENDED, IN_RANGE = 1, 2
# It needs a way: found as its order's are, or for itself alone, or round those who bar its own.
STALE, LOST, BARRED = 4, 8, 16
NO_QUARRY = -1


@struct
class Traits(Struct):
    """A unit's settings."""

    ground: Ground
    speed: float
    acceleration: float  # infinite if it has no limit, as is the next
    turn_rate: float
    clearance: float
    mass: float
    priority: float


@struct
class Body(Struct):
    """What other units can feel of a unit."""

    x: float
    y: float
    last_x: float  # a step ago
    last_y: float
    velocity_x: float  # without any knock
    velocity_y: float
    way_x: float  # where it wants to go: a unit vector, or zero
    way_y: float
    radius: float
    top_speed: float  # on this ground, with any knock
    stalled: float  # grows while it is held up, and shrinks while it is not: up to `LONGEST_STALL`
    left: float  # of its way, when it last looked round
    party: int  # equal for units that have the same goal; negative for a place in a formation
    team: Int32
    layer: Int32
    entry: Int32  # in `Neighbours.entries`; -1 if it collides with nothing
    state: Byte
    touches: Byte  # since it last looked round
    awake: bool
    aloft: bool  # making a `Crossing`
    driven: bool


@struct
class Moods(Struct):
    """Steps left of five states that spread by touch (see moods.py)."""

    barred: Int16  # by units that cannot be nudged
    yielding: Int16  # to those who come the other way
    queueing: Int16  # in a crowd that is wedged against a wall
    settling: Int16  # among its party, so that it keeps any place that it is nudged to
    heeding: Int16  # a claim of a turn (see turns.py)
    turn: int  # the step of that claim: negative if the other side made it, and 0 with none


@struct
class Gait(Struct):
    facing_x: float
    facing_y: float
    last_facing_x: float
    last_facing_y: float
    veer: float  # to the left of its way, as a tangent
    throttle: float
    pace: float  # its speed on this ground
    tempo: float  # how quickly it passes its own width, beside a usual unit
    dwelt: float  # the time that it has been in one place
    urgency: float  # the right of way that this gives it (see dwelling.py)
    wish_x: float  # the velocity that it tried for
    wish_y: float
    knock_x: float
    knock_y: float
    z: float  # on a graph
    last_z: float
    spots: Int16  # of its track, since it set off
    jostled: bool  # it is among others
    is_pinched: bool  # and held up by them in a narrow place
    drowsy: bool  # it falls asleep at the end of this step, unless it is nudged


@struct
class Footing(Struct):
    """The walls round a unit, as they were last measured from its anchor."""

    x: float  # its last position that was clear of them
    y: float
    anchor_x: float
    anchor_y: float
    leeway: float  # it can go this far from the anchor and meet none; negative if unknown
    wall_x: float  # their nearest point; infinite if none is near
    wall_y: float
    other_x: float  # the other side of a corner that it is in; infinite if none is known
    other_y: float
    room: float  # the clearance that it keeps: less than its own while it edges out of a wall


@struct
class Waypoint(Struct):
    x: float
    y: float
    z: float
    left: float  # the length of the route from here on
    cost: float  # of the leg that ends here, when it was last looked at
    node: Int32
    by_link: Int32


@struct
class Flow(Struct):
    """A distance field that a group shares. Its arrays cover a rectangle of nodes."""

    costs: Span[float]
    parents: Span[Int32]
    checked: Span[Int32]  # scratch, for edits.py
    checks: int
    left: int
    top: int
    width: int
    height: int
    end: int  # the goal's node, or else the closest to it
    is_short: bool  # the goal cannot be reached


@struct
class Course(Struct):
    """How a unit gets to its goal: straight to its subgoal, and then as its guide says."""

    subgoal_x: float
    subgoal_y: float
    subgoal_z: float
    left: float  # the length of the way beyond the subgoal
    run_out: float  # how far beyond it the unit must be able to stop, to take its bends (bends.py)
    end_x: float
    end_y: float
    ground: Ground  # as the search saw it
    route: Span[Waypoint]
    flow: Flow
    leg: Int32  # the subgoal lies between `route[leg - 1]` and `route[leg]`
    legs: Int32  # how much of the route can be walked
    node: Int32  # at the subgoal
    other_node: Int32  # on a graph, the node that it has come from; on a grid, the link's far end
    guide: Byte
    then: Byte
    ending: Byte
    smooth: bool  # it may go at any angle
    strayed: bool  # from the line on which it set out for its subgoal
    due: bool  # it must look ahead before it moves


@struct
class Task(Struct):
    """A unit's order, or the post that it keeps without one."""

    goal_x: float  # or the post
    goal_y: float
    goal_z: float
    within: float
    speed_limit: float
    best: float  # the least way that it has had left
    futile: float  # the time since that last fell
    cut_from: float  # the way that it had left when an edit blocked its route; otherwise 0
    hope: float  # what is left of a `MOMENT` since then; else minus the age of its order
    ended_at: int  # the step
    quarry: Int32  # the slot whose position is the goal
    in_sight: bool
    endless: bool
    in_formation: bool  # its goal is not where its flow leads
    has_given_way: bool  # to other followers of its quarry
    asking: bool  # for a way
    detours: Byte
    verdict: Byte
    events: Byte
    listed: bool  # in `Units.eventful`


@struct
class Crossing(Struct):
    """A straight move that heeds no wall or body: over a link, or out of a new building."""

    from_x: float
    from_y: float
    to_x: float
    to_y: float
    elapsed: float
    duration: float
    from_node: Int32  # NO_NODE unless it is a link
    to_node: Int32


@struct
class LinkTaken(Struct):
    slot: Int32
    from_node: Int32
    to_node: Int32


@struct
class TimedLink(Struct):
    from_node: Int32
    to_node: Int32
    duration: float


@struct
class Links(Struct):
    timed: Span[TimedLink]
    taken: Span[LinkTaken]  # since Python last heard
    count: int


@struct
class Units(Struct):
    count: int  # of slots that have been used
    traits: Span[Traits]
    bodies: Span[Body]
    moods: Span[Moods]
    gaits: Span[Gait]
    footings: Span[Footing]
    courses: Span[Course]
    tasks: Span[Task]
    crossings: Span[Crossing]

    awake: Span[Int32]  # slots
    awake_count: int
    eventful: Span[Int32]
    eventful_count: int
    links: Links
    chain: Span[Int32]  # scratch, for nodes

    steps: int
    spare: float  # of this step's work on places in walls
    ahead: float  # of the game's clock
    frame: float  # the length of the last update
    has_driven: bool
    shuffled: bool  # bodies have changed or jumped since they were sorted


@kernel
def wake(units: Units, slot: int) -> None:
    body = units.bodies[slot]
    if not body.awake:
        body.awake = True
        units.awake[units.awake_count] = slot
        units.awake_count += 1


@kernel
def alert(units: Units, slot: int, event: int) -> None:
    task = units.tasks[slot]
    task.events |= event
    if not task.listed:
        task.listed = True
        units.eventful[units.eventful_count] = slot
        units.eventful_count += 1


@kernel
def shown(units: Units, slot: int) -> tuple[float, float, float]:
    """Where a unit is by the game's clock."""
    body, gait, back = units.bodies[slot], units.gaits[slot], units.ahead / STEP
    return (
        body.x + (body.last_x - body.x) * back,
        body.y + (body.last_y - body.y) * back,
        gait.z + (gait.last_z - gait.z) * back,
    )


@kernel
def latitude(units: Units, slot: int) -> float:
    """Within this distance, a unit that is among others may cut across somewhat dear ground.

    The cheapest ways all hug the edge of dear ground, and a crowd needs more room than that.
    """
    return _LATITUDE * units.bodies[slot].radius * units.gaits[slot].jostled


@kernel
def standpoint(units: Units, slot: int) -> tuple[float, float]:
    """Where a unit's way starts: where it is, or where its crossing ends."""
    body, crossing = units.bodies[slot], units.crossings[slot]
    return (crossing.to_x, crossing.to_y) if body.aloft else (body.x, body.y)
