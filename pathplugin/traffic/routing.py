"""The search that makes a guide: A* backwards from its target, to all of its agents.

It runs a step beyond them, so that an agent that is pushed aside still knows its way.
"""

import math

import numpy as np

from pathplugin.accelerators.landmarks.bound import LandmarkBound, LandmarkTable
from pathplugin.engine.best_first import (
    IMPROVEMENT,
    Problem,
    Search,
    Successor,
    best_first,
    fits,
    offer,
)
from pathplugin.engine.flood import restart_unlimited
from pathplugin.engine.labels import AS_ROOT, Label, arrival_in
from pathplugin.jit import Int32, Span, entry, kernel, struct
from pathplugin.runtime.memory import zeros
from pathplugin.topology.base import BY_EDGE, WALKING, Topology, distance_to
from pathplugin.traffic.records import NOBODY, STALE, Board, Guide
from pathplugin.traffic.tolls import (
    LEAST_STEP,
    fixed_toll,
    lane_of,
    lane_toll,
    lift_route,
    node_toll,
)

NO_LANDMARKS = LandmarkTable()
MANY = 8  # agents, beyond which no heuristic pays
# Among this many agents, tolls make every way dearer than its heuristic says. Weighting that saves
# three quarters of the search, and loses under a hundredth of the agents' time.
_BUSY, _WEIGHT = 64, 1.125
_LEAST_EXTRA = 64  # nodes


@struct
class Heading(Problem):
    """A search towards a disc, with a heuristic that needs no tables."""

    x: float
    y: float
    z: float
    radius: float
    scale: float
    via_links: float  # no way through a link that is a short cut costs less

    @kernel
    def start(self, world: Topology, search: Search, root: int, node: int, scale: float) -> None:
        self.x, self.y, self.z = world.position(node)
        self.radius, self.scale, self.via_links, self.cost_limit = 0.0, scale, math.inf, math.inf
        restart_unlimited(world, search, scale == 0)
        offer(world, search, root, 0.0, root, AS_ROOT)

    @kernel
    def estimate(self, world: Topology, node: int) -> float:
        distance = distance_to(world, WALKING, node, self.x, self.y, self.z)
        return self.scale * max(distance - self.radius, 0.0)

    @kernel
    def key(self, world: Topology, search: Search, node: int, cost: float) -> float:
        return cost + min(self.estimate(world, node), self.via_links) if self.scale else cost


@struct
class Routing(Heading):
    board: Board
    guide: Guide
    is_tolled: bool
    is_eager: bool  # to prune, which only a flood that meets no toll can be
    weight: float  # of the heuristic
    table: LandmarkTable
    landmarks: LandmarkBound
    cursor: int  # the next agent whose node is to be wanted
    wanted: Span[Int32]  # the nodes that it must reach
    wanted_count: int
    missing: int
    last_key: float  # that it will expand, once none is missing

    def __init__(self, world: Topology) -> None:
        self.wanted, self.table = zeros(world.size, np.int32), NO_LANDMARKS
        self.landmarks = LandmarkBound()

    @kernel
    def expand(self, world: Topology, search: Search, node: int, label: Label) -> None:
        board, guide, arrival = self.board, self.guide, arrival_in(label.origin)
        ways = world.ways_from(node) if arrival != AS_ROOT or world.costs[node] < math.inf else 0
        cost, toll = label.cost + fixed_toll(board, guide, node), 1.0
        least = LEAST_STEP * (cost + board.unit)
        if self.is_tolled:
            toll += node_toll(board, guide, node)
        elif arrival < BY_EDGE:
            ways = world.prune(node, ways, arrival, True, self.is_eager)
        edges = 0
        while ways:
            step, ways = world.next_step(node, ways)
            price = step.cost_back * toll
            if self.is_tolled:
                price += step.cost_back * lane_toll(board, lane_of(node, step.direction, step.node))
            price = max(price, least)
            if step.direction == BY_EDGE:  # no ties, which the order of the edges would break
                price, edges = price + least * board.chance(node, step.node), edges + 1
            if step.cost_back < math.inf:
                offer(world, search, step.node, cost + price, node, step.direction)
        search.work += edges // 4 + self.is_tolled

    @kernel
    def key(self, world: Topology, search: Search, node: int, cost: float) -> float:
        if self.scale == 0 or cost == 0:
            return cost
        bound = min(self.estimate(world, node), self.via_links)
        if self.landmarks.count:
            bound = max(bound, self.landmarks.estimate(world, node))
        return cost + bound * self.weight

    @kernel
    def accepts(self, world: Topology, search: Search, successor: Successor, label: Label) -> bool:
        """A weighted heuristic would open the same nodes again and again."""
        stamp = search.labels.stamp
        may_change = (label.stamp == stamp) | (self.weight == 1)
        return (label.stamp < stamp) | may_change & (successor.cost < label.cost * IMPROVEMENT)

    @kernel
    def is_goal(self, world: Topology, search: Search, node: int, cost: float) -> bool:
        spot = self.board.spots[node]
        if spot.mark == self.board.mark:
            spot.mark, self.missing = 0, self.missing - 1
            if self.missing == 0:
                self.last_key = search.key + self.board.unit
                # Open ground holds very many ways that tie, and a few are enough.
                search.node_limit = 2 * search.expanded + _LEAST_EXTRA
        return search.key > self.last_key

    @kernel
    def want(self, world: Topology, node: int) -> None:
        spot = self.board.spots[node]
        if spot.mark != self.board.mark:
            spot.mark, self.wanted[self.wanted_count] = self.board.mark, node
            self.landmarks.cover(world, node)
            self.missing = self.wanted_count = self.wanted_count + 1
            distance = distance_to(world, WALKING, node, self.x, self.y, self.z)
            self.radius = max(self.radius, distance)


@entry
def begin(world: Topology, routing: Routing, board: Board, search: Search, index: int) -> int:
    """Returns the work, or -1 if the search needs fitting first."""
    if not fits(world, search):
        return -1
    guide = routing.guide = board.guides[index]
    guide.state, routing.board, routing.is_tolled = STALE, board, guide.members == 1
    scale = board.scale if guide.members <= MANY else 0.0
    routing.start(world, search, guide.target, board.movers[guide.first].node, scale)
    routing.is_eager = scale == 0 and len(board.fixed) <= board.is_fixed(guide.target)
    is_guided = scale > 0 and world.costs[guide.target] < math.inf
    routing.landmarks.reset(world, routing.table, is_guided, True)
    routing.landmarks.clear()
    routing.weight = _WEIGHT if routing.is_tolled and len(board.movers) > _BUSY else 1.0
    routing.cursor, routing.last_key = guide.first, math.inf
    routing.wanted_count = routing.missing = 0
    board.mark += 1
    return lift_route(board, guide)


@entry
def want_agents(world: Topology, routing: Routing, first: int, last: int) -> None:
    """An agent needs to know, too, whether it could come back from a step that leads one way."""
    for _ in range(first, last):
        mover = routing.board.movers[routing.cursor]
        routing.cursor, is_open = mover.sibling, world.costs[mover.node] < math.inf
        if is_open or mover.node == mover.target:
            routing.want(world, mover.node)
        ways = world.ways_from(mover.node)
        while ways:
            step, ways = world.next_step(mover.node, ways)
            if step.cost < math.inf and (step.cost_back == math.inf or not is_open):
                routing.want(world, step.node)
    if routing.cursor == NOBODY:
        routing.landmarks.finish()


@entry
def price_links(world: Topology, heading: Heading, first: int, last: int) -> None:
    for index in range(first, last):
        link = world.edges.table[index]
        if min(link.cost, link.cost_back) < math.inf:
            trip = heading.estimate(world, link.target) + min(link.cost, link.cost_back)
            heading.via_links = min(heading.via_links, trip)


@entry
def advance(world: Topology, routing: Routing, search: Search, budget: int) -> int:
    search.work = 0
    return best_first(world, routing, search, budget)
