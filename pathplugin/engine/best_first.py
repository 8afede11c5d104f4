"""The one search loop.

It takes the node with the lowest key from the frontier, tests it, and relaxes its successors. A
`Problem` says what the keys, the goal and the successors are; left as it is, that is Dijkstra's
algorithm with no goal.

The loop returns when its budget is spent, or when it needs something from Python. All that it knows
is in a `Search`, so the next call carries on where it stopped.
"""

import math
from typing import ClassVar

from pathplugin.engine import frontier as queue
from pathplugin.engine.frontier import Frontier
from pathplugin.engine.labels import (
    Label,
    Labels,
    forget_all,
    label_in,
    label_of,
    origin_of,
    take_page,
)
from pathplugin.engine.trail import Trail
from pathplugin.jit import Int32, Span, Struct, kernel, side_routine, struct
from pathplugin.topology.base import BY_EDGE, PAGE_SIDE, Step, Topology, own_step

# Why the loop returned.
PAUSED, FOUND, EXHAUSTED, AT_LIMIT, NEEDS_PAGES, NEEDS_ROOM, NEEDS_FITTING, NEEDS_KEY = range(8)
NO_LIMIT = 1 << 62
LAST_STAMP = 1 << 30
MOST_SUCCESSORS = 272  # that a problem may list for one node, besides its edges
IMPROVEMENT = 1 - 1e-12  # less than this is only rounding
_MOST_BATCHED = MOST_SUCCESSORS - BY_EDGE
_EDGES_PER_WORK, _FREE_SKIPS = 4, 1024
# For each step's cost. The frontier's ring should span the usual rise of a key, and no more.
_EVEN_BUCKETS, _UNEVEN_BUCKETS = 512.0, 128.0


@struct
class Successor(Struct):
    """A way to a node, listed but not yet compared with the node's label."""

    cost: float
    node: Int32
    origin: Int32
    page: Int32  # of its label: working that out later would hold the loop up
    place: Int32


@struct
class Search(Struct):
    labels: Labels
    frontier: Frontier
    successors: Span[Successor]
    listed: int
    relaxed: int  # how many of the listed successors have been dealt with
    node: int  # the last that was taken from the frontier, and its key
    key: float
    expanded: int
    node_limit: int
    work: int  # of the last call, in nodes
    drops_gil: bool  # if it is a flood
    has_trail: bool  # which its problem writes
    trail: Trail
    spare: Label  # is written in place of one that is not improved, which saves a branch


@struct
class Problem(Struct):
    # How many nodes of a loose frontier's bucket it expands before relaxing their successors. They
    # seldom improve one another, and long loops are quicker than short ones.
    BATCH: ClassVar[int] = 1

    cost_limit: float  # no node is labelled with this much

    def make_room(self) -> None:
        """Grow any of its own arrays for which its entry has returned `NEEDS_ROOM`."""

    @kernel
    def price(self, world: Topology, node: int, step: Step) -> float:
        return step.cost

    @kernel
    def expand(self, world: Topology, search: Search, node: int, label: Label) -> None:
        """List a node's successors, and add any work beyond the usual."""
        list_steps(world, self, search, node, label.cost, world.ways_from(node))

    @kernel
    def expect(self, world: Topology, node: int) -> None:
        """Start fetching what relaxing a far successor will read, while others are being listed."""

    @kernel
    def prepare(self, world: Topology, node: int) -> None:
        """Start fetching what expanding a node will read."""

    @kernel
    def accepts(self, world: Topology, search: Search, successor: Successor, label: Label) -> bool:
        """Whether a successor replaces its node's label."""
        is_new, cost = label.stamp < search.labels.stamp, successor.cost
        return (cost < self.cost_limit) & (is_new | (cost < label.cost * IMPROVEMENT))

    @kernel
    def key(self, world: Topology, search: Search, node: int, cost: float) -> float:
        return cost

    @kernel
    def asks_for_key(self, node: int) -> bool:
        """Whether Python has to supply it."""
        return False

    @kernel
    def is_goal(self, world: Topology, search: Search, node: int, cost: float) -> bool:
        return False

    @kernel
    def may_start_at(self, world: Topology, node: int) -> bool:
        return True

    @kernel
    def note_forgotten(self, world: Topology, node: int) -> None:
        """A repair has dropped a node's label."""


@kernel
def best_first(world: Topology, problem: Problem, search: Search, budget: int) -> int:
    """Search until `search.work` reaches the budget. Returns why it stopped."""
    frontier, labels, overtaken = search.frontier, search.labels, 0
    if not _has_room_to_list(world, search):  # an edit may have added links
        return NEEDS_ROOM
    while True:
        need = _relax_successors(world, problem, search)
        if need != PAUSED:
            return need
        if frontier.count == 0:
            return EXHAUSTED
        if search.work >= budget:
            return PAUSED

        for _ in range(problem.BATCH):
            search.key, search.node = key, node = queue.pop(frontier)
            problem.prepare(world, node)
            label = label_of(world, labels, node)
            if label.stamp != labels.stamp:  # an entry that a cheaper one has overtaken
                overtaken += 1
                search.work += (overtaken > _FREE_SKIPS) & overtaken  # half a node each
            elif search.expanded >= search.node_limit:
                queue.push(frontier, key, node)
                return AT_LIMIT
            else:
                label.stamp, overtaken = label.stamp + 1, 0
                search.expanded += 1
                search.work += 1
                if problem.is_goal(world, search, node, label.cost):
                    return FOUND
                problem.expand(world, search, node, label)
            if not (frontier.is_mixed and frontier.tied and search.listed < _MOST_BATCHED):
                break


@kernel
def _relax_successors(world: Topology, problem: Problem, search: Search) -> int:
    """Queue each listed successor that is an improvement. Returns `PAUSED`, or a need.

    A batch takes no branch on the improvement, which cannot be predicted, and finds its keys after.
    """
    frontier, labels, spare = search.frontier, search.labels, search.spare
    if frontier.count + search.listed >= len(frontier.entries):
        return NEEDS_ROOM
    need, first = PAUSED, search.relaxed
    accepted, is_batch = first, problem.BATCH > 1
    while search.relaxed < search.listed:
        successor = search.successors[search.relaxed]
        node, cost = successor.node, successor.cost
        if not take_page(labels, successor.page):
            need = NEEDS_PAGES
            break
        search.relaxed += 1
        label = label_in(labels, successor.page, successor.place)
        is_better = problem.accepts(world, search, successor, label)
        if is_better or is_batch:
            label = label if is_better else spare
            label.cost, label.origin, label.stamp = cost, successor.origin, labels.stamp
            if problem.asks_for_key(node):
                need = NEEDS_KEY
                break
            waiting, accepted = search.successors[accepted], accepted + is_better
            waiting.cost = cost if is_batch else problem.key(world, search, node, cost)
            waiting.node = node
    for index in range(first, accepted if is_batch else first):
        waiting = search.successors[index]
        waiting.cost = problem.key(world, search, waiting.node, waiting.cost)
    for index in range(first, accepted):
        queue.push(frontier, search.successors[index].cost, search.successors[index].node)
    if need == PAUSED:
        search.listed = search.relaxed = 0
    return need


@kernel
def put_back_last(world: Topology, search: Search) -> None:
    """Open again the node that was last taken from the frontier, which so has room for it."""
    label_of(world, search.labels, search.node).stamp = search.labels.stamp
    queue.push(search.frontier, search.key, search.node)
    search.expanded -= 1


@kernel
def offer(
    world: Topology, search: Search, node: int, cost: float, parent: int, arrival: int
) -> None:
    """List a successor."""
    successor = search.successors[search.listed]
    successor.node, successor.cost, successor.origin = node, cost, origin_of(parent, arrival)
    successor.page, successor.place = world.page_of(node)
    search.listed += 1


@kernel
def list_steps(
    world: Topology, problem: Problem, search: Search, node: int, cost: float, ways: int
) -> int:
    """List the successors that a cursor's steps lead to. Returns the work that its edges took."""
    edges, usual = 0, 0 if world.overlay.prices_steps else ways & world.USUAL_WAYS
    ways ^= usual
    while usual:  # this loop calls nothing, so that what it reads stays in registers
        step, usual = world.usual_step(node, usual)
        edges += _list_step(world, problem, search, node, cost, step)
    if ways:
        edges += _list_other_steps(world, problem, search, node, cost, ways)
    search.work += edges // _EDGES_PER_WORK
    return edges // _EDGES_PER_WORK


@side_routine
def _list_other_steps(
    world: Topology, problem: Problem, search: Search, node: int, cost: float, ways: int
) -> int:
    edges = 0
    while ways:
        step, ways = own_step(world, node, ways)
        edges += _list_step(world, problem, search, node, cost, step)
    return edges


@kernel
def _list_step(
    world: Topology, problem: Problem, search: Search, node: int, cost: float, step: Step
) -> bool:
    """Returns whether it is by an edge."""
    price, by_edge = problem.price(world, node, step), step.direction == BY_EDGE
    if not by_edge or price < math.inf:
        offer(world, search, step.node, cost + price, node, step.direction)
        if not world.HAS_CELLS:
            problem.expect(world, step.node)
    return by_edge


@kernel
def fits(world: Topology, search: Search) -> bool:
    """Whether a search has the memory for a world, and stamps left."""
    page_count = world.pages_wide * ((world.height + PAGE_SIDE - 1) // PAGE_SIDE)
    has_pages = page_count <= len(search.labels.pages) and search.labels.stamp < LAST_STAMP
    return has_pages and _has_room_to_list(world, search)


@kernel
def _has_room_to_list(world: Topology, search: Search) -> bool:
    degree = world.edges.max_degree if world.has_edges else 0
    return len(search.successors) >= MOST_SUCCESSORS + degree


@kernel
def usual_buckets(world: Topology) -> float:
    """How many of the frontier's buckets suit one unit of cost, in a search of single steps."""
    per_step = _EVEN_BUCKETS if world.min_cost == world.max_cost else _UNEVEN_BUCKETS
    return per_step / world.typical_cost


@kernel
def restart(search: Search, buckets_per_cost: float, loose: bool) -> None:
    forget_all(search.labels)
    queue.clear(search.frontier, buckets_per_cost, loose)
    search.listed = search.relaxed = 0
    search.has_trail = False
