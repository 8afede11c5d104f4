"""Floods: Dijkstra's algorithm from some nodes, with no goal."""

import math
from functools import partial
from typing import ClassVar

from pathplugin.engine import repair
from pathplugin.engine.best_first import (
    IMPROVEMENT,
    NO_LIMIT,
    Problem,
    Search,
    best_first,
    fits,
    list_steps,
    offer,
    restart,
    usual_buckets,
)
from pathplugin.engine.frontier import upcoming
from pathplugin.engine.labels import AS_ROOT, Label, arrival_in, prefetch_label
from pathplugin.engine.node_costs import NO_COSTS, NodeCosts
from pathplugin.engine.workspace import Advance, Workspace
from pathplugin.jit import (
    Int32,
    Span,
    drop_gil,
    entry,
    kernel,
    lowest_bit,
    prefetch_item,
    struct,
    take_gil,
    variant_of,
)
from pathplugin.runtime.costs import WIDEST_RATIO
from pathplugin.runtime.tasks import Meter, Steps
from pathplugin.topology.base import BY_EDGE, Step, Topology, extra_cost, is_open, own_ways
from pathplugin.topology.lattice import EVERY_MOVE, Lattice
from pathplugin.topology.numbering import Nodes

_NEAR_NODES = 20_000
_CACHED_NODES = 400_000  # in a larger weighted world, a flood's front does not stay in the cache


@struct
class Flood(Problem):
    BATCH: ClassVar[int] = 32

    backward: bool  # it finds the costs to its roots, not from them
    # A flood that will be repaired has this: for each page, whether it has changed since it was
    # exported. It prunes no steps, as the ways round them might be edited away.
    changed: Span[bool]
    starts: NodeCosts  # of its roots

    def __init__(self, backward: bool, max_cost: float, starts: NodeCosts | None = None) -> None:
        limit = math.nextafter(max_cost / IMPROVEMENT, math.inf)  # ten steps of 0.1 are 1
        super().__init__(limit, backward)
        self.starts = starts or NO_COSTS

    @kernel
    def price(self, world: Topology, node: int, step: Step) -> float:
        return step.cost_back if self.backward else step.cost

    @kernel
    def expand(self, world: Topology, search: Search, node: int, label: Label) -> None:
        if world.size > _CACHED_NODES and world.min_cost < world.max_cost:
            world.prefetch_steps(upcoming(search.frontier))
            prefetch_label(world, search.labels, upcoming(search.frontier))
        ways, arrival = own_ways(world, node), arrival_in(label.origin)
        if len(self.changed):
            self.note_forgotten(world, node)
        elif arrival < BY_EDGE:
            is_precise = label.cost <= world.min_cost * WIDEST_RATIO
            ways = world.prune(node, ways, arrival, self.backward, is_precise)
        if self.backward:
            ways = _list_moves_back(world, search, node, label.cost, ways)
        if ways:
            list_steps(world, self, search, node, label.cost, ways)

    @kernel
    def key(self, world: Topology, search: Search, node: int, cost: float) -> float:
        if world.size > _NEAR_NODES and world.min_cost < world.max_cost:  # it will be expanded
            prefetch_item(world.costs, node)
            if world.overlay.is_on:
                prefetch_item(world.overlay.extra, node)
        return cost

    @kernel
    def may_start_at(self, world: Topology, node: int) -> bool:
        return is_open(world, node) or not self.backward

    @kernel
    def note_forgotten(self, world: Topology, node: int) -> None:
        self.changed[world.page_of(node)[0]] = True


@kernel
def _list_moves_back(world: Topology, search: Search, node: int, cost: float, ways: int) -> int:
    """List the steps whose way back is priced by this node alone, and return the others."""
    return ways


@variant_of(_list_moves_back)
def _list_cells_back(world: Lattice, search: Search, node: int, cost: float, ways: int) -> int:
    here = world.cost_of_open(node) + extra_cost(world, node)
    while ways & EVERY_MOVE:
        direction = world.direction(node, lowest_bit(ways))
        back = cost + direction.length * here
        offer(world, search, node + direction.offset, back, node, lowest_bit(ways))
        ways &= ways - 1
    return ways


def start(space: Workspace, world: Topology, problem: Problem, advance: Advance) -> None:
    """Begin a flood that waits for its roots."""
    space.world, space.problem = world, problem
    space.advance = advance.by_class[type(world)]  # type: ignore[attr-defined]
    space.search.drops_gil = world.is_private
    while not _begin(world, space.search):
        space.fit()


def add_roots(meter: Meter, space: Workspace, nodes: Nodes) -> Steps[None]:
    return space.sow(meter, partial(list_roots, space.world, space.problem, space.search), nodes)


@entry
def _begin(world: Topology, search: Search) -> bool:
    if not fits(world, search):
        return False
    restart_unlimited(world, search, True)
    return True


@kernel
def restart_unlimited(world: Topology, search: Search, is_flood: bool) -> None:
    buckets_per_cost, loose = frontier_shape(world, is_flood)
    restart(search, buckets_per_cost, loose)
    search.expanded, search.node_limit = 0, NO_LIMIT


@kernel
def frontier_shape(world: Topology, is_flood: bool) -> tuple[float, bool]:
    """A flood's frontier may be loose, if no step is far cheaper than the usual one."""
    loose = is_flood and world.HAS_CELLS and 64 * world.min_cost > world.typical_cost
    return 1 / world.min_cost if loose else usual_buckets(world), loose


@entry
def list_roots(world: Topology, problem: Flood, search: Search, nodes: Span[Int32]) -> None:
    for index in range(len(nodes)):
        node = nodes[index]
        if problem.may_start_at(world, node):
            offer(world, search, node, problem.starts.of(node), node, AS_ROOT)


@entry
def advance(world: Topology, problem: Flood, search: Search, budget: int) -> int:
    return spread(world, problem, search, budget)


@kernel
def spread(world: Topology, problem: Problem, search: Search, budget: int) -> int:
    thread, search.work = drop_gil() if search.drops_gil and budget > 0 else 0, 0
    outcome = best_first(world, problem, search, budget)
    if thread:
        take_gil(thread)
    return outcome


@entry
def doubt(
    world: Topology, problem: Flood, search: Search, doubts: repair.Doubts, budget: int
) -> tuple[bool, int]:
    return repair.doubt(world, problem, search, doubts, budget)
