"""What a traffic knows: of each agent, of each node, and of the way to each target.

An agent's *target* is its goal or, if that is cut off, the closest node. All the agents with one
target share a `Guide`, which holds the cost to it from the nodes along their ways. An agent that
has a guide to itself also has a *route*, which others pay a toll to travel against.

A node's steps are sorted into eight *lanes*, and `flows[node * LANES + lane]` counts the routes
that leave by each.
"""

import math

from pathplugin.jit import Int16, Int32, Span, Struct, kernel, struct
from pathplugin.topology.base import PAGE_SIZE, Topology

NOBODY = NOWHERE = -1
NO_GUIDE = 0
LANES = 8
# A doubted guide is searched again when there is time, and a stale one before it is next read.
SOUND, DOUBTED, STALE = range(3)
_GOLDEN = 0x9E3779B1


@struct
class Mover(Struct):
    node: Int32
    next: Int32  # `NOWHERE` until it has chosen
    goal: Int32
    target: Int32
    guide: Int32
    sibling: Int32  # the next agent with that guide
    wish: Int32  # the step that it would take if nobody stood in its way
    pusher: Int32  # who has claimed its node
    partner: Int32  # for whom it is backing out of a corridor
    stalled: Int32  # turns since its `value` was last a `record`
    is_lost: bool  # it cannot reach its target
    has_arrived: bool  # it has been at its target, or queued behind those who have
    is_settled: bool  # it has arrived, and the target is fixed or held by one of its guide's agents
    priority: float
    value: float  # its guide's, at its node
    record: float
    outlook: float  # what the whole way costs by its wish
    pace: float  # what that one step costs
    ceiling: float  # it may take only nodes of a lower value


@struct
class Guide(Struct):
    """Values come in tiles, one for each page of the world that it covers."""

    target: int
    state: int
    first: int  # of its agents
    members: int
    grouped: int  # the rounds in which they were listed, and in which it was last searched
    searched: int
    passed: int  # the legs of the route from `passed` up to `laid` count in the flows
    laid: int
    directory: Span[int]  # a hash table, with linear probing, of (page + 1) << 32 | tile
    values: Span[float]
    route: Span[Int32]  # indices of `flows`

    @kernel
    def value(self, world: Topology, node: int) -> float:
        """Infinite where it is not known."""
        page, place = world.page_of(node)
        found = self.directory[self.slot_of(page)]
        return self.values[(found & 0xFFFFFFFF) * PAGE_SIZE + place] if found else math.inf

    @kernel
    def slot_of(self, page: int) -> int:
        last = len(self.directory) - 1
        slot = page * _GOLDEN >> 20 & last
        while self.directory[slot] != 0 and self.directory[slot] >> 32 != page + 1:
            slot = (slot + 1) & last
        return slot

    @kernel
    def doubt(self) -> None:
        self.state = max(self.state, DOUBTED)


@struct
class Spot(Struct):
    """A node. Nothing here is ever wiped, so most of it counts only with its stamp."""

    mark: int  # it is in some set while this equals the board's
    occupant: Int32
    occupied: Int32  # on which turn
    claimant: Int32  # counts if this node is that agent's `next`
    guide: Int32  # whose target it is
    routes: Int32  # how many pass through it
    fixed_from: Int32  # the first and last turn of the latest run
    fixed_to: Int32


@struct
class Board(Struct):
    turn: int
    round: int  # of planning, of which a turn may need several
    mark: int
    seed: int
    unit: float  # a usual step's cost
    scale: float  # no step has ever cost less for each unit of its length
    has_eased: bool  # since the guides last heard, some step has become cheaper
    has_opened: bool
    cursor: int  # of the sweep that is under way
    pushed: int  # the agent that is choosing
    lost: int  # how many agents are
    spare: int  # no guide before this one is free
    next_doubt: int  # the guide whose turn it is to be searched again
    movers: Span[Mover]
    order: Span[int]  # highest priority first
    guides: Span[Guide]
    spots: Span[Spot]
    flows: Span[Int16]
    fixed: Span[Int32]

    @kernel
    def occupant(self, node: int) -> int:
        spot = self.spots[node]
        return spot.occupant if spot.occupied == self.turn else NOBODY

    @kernel
    def claimant(self, node: int) -> int:
        index = self.spots[node].claimant - 1
        still_counts = 0 <= index < len(self.movers) and self.movers[index].next == node
        return index if still_counts else NOBODY

    @kernel
    def claim(self, index: int, node: int) -> None:
        self.movers[index].next, self.spots[node].claimant = node, index + 1

    @kernel
    def is_fixed(self, node: int) -> bool:
        return self.spots[node].fixed_to == self.turn

    @kernel
    def chance(self, one: int, other: int) -> float:
        """A number from 0 to 1 that depends only on these two and the seed."""
        mixed = (self.seed + one * 0x2C1B3C6D + other * 0x297A2D39) & 0xFFFFFFFF
        mixed = (mixed ^ mixed >> 16) * 0x45D9F3B & 0xFFFFFFFF
        mixed = (mixed ^ mixed >> 16) * 0x45D9F3B & 0xFFFFFFFF
        return (mixed ^ mixed >> 16) / 2.0**32
