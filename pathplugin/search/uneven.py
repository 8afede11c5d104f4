"""The search for one goal over uneven ground, where there is nothing to jump.

It expands thousands of nodes whose keys barely differ. So its frontier is loose: it takes a bucket
in any order, a batch at a time, and reopens the few nodes that this gets wrong. On meeting the goal
it *tightens* the frontier for the rest of that bucket, which makes the path the cheapest. It does
the same where the wrong order wastes work: in a bucket that goes on for long, and while many nodes
have been reopened.
"""

import math
from typing import Any, ClassVar

from pathplugin.accelerators.lower_bound import prefetch_bounds
from pathplugin.accelerators.tables import Records
from pathplugin.engine import frontier as queue
from pathplugin.engine.best_first import (
    IMPROVEMENT,
    Problem,
    Search,
    Successor,
    best_first,
    list_steps,
    offer,
    put_back_last,
)
from pathplugin.engine.labels import Label, arrival_in, label_of
from pathplugin.jit import kernel, lowest_bit, side_routine, struct, variant_of
from pathplugin.runtime.costs import WIDEST_RATIO
from pathplugin.search.closest import Closest
from pathplugin.search.targets import Targets
from pathplugin.topology.base import BY_EDGE, Step, Topology, extra_cost, own_ways
from pathplugin.topology.lattice import EVERY_MOVE, Lattice

_BUCKETS = 8.0  # for each step's cost
_LOOSE_NODES, _LOOSE_SHIFT = 8, 3  # in a bucket: so many, and an eighth of all so far


@struct
class UnevenProblem(Problem):
    BATCH: ClassVar[int] = 32

    tables: Records
    targets: Targets
    closest: Closest
    reopened: int
    bucket: int
    loose_until: int  # the count of expanded nodes at which that bucket is tightened

    def __init__(self, targets: Targets, closest: Closest) -> None:
        self.cost_limit, self.targets, self.closest = math.inf, targets, closest

    @kernel
    def begin(self, world: Topology, search: Search) -> None:
        """Take over a search that has only listed its start."""
        queue.clear(search.frontier, _BUCKETS / world.typical_cost, True)
        self.closest.is_lost, self.reopened, self.bucket = True, 0, -1

    @kernel
    def price(self, world: Topology, node: int, step: Step) -> float:
        return step.nudged_cost

    @kernel
    def expand(self, world: Any, search: Search, node: int, label: Label) -> None:
        ways, arrival, cost = own_ways(world, node), arrival_in(label.origin), label.cost
        if arrival < BY_EDGE:
            ways = world.prune(node, ways, arrival, False, cost <= world.min_cost * WIDEST_RATIO)
        while ways & EVERY_MOVE:
            direction = world.direction(node, lowest_bit(ways))
            other = node + direction.offset
            price = direction.nudged * (world.costs[other] + extra_cost(world, other))
            offer(world, search, other, cost + price, node, lowest_bit(ways))
            prefetch_bounds(self.tables, other)
            ways &= ways - 1
        if ways:
            list_steps(world, self, search, node, cost, ways)
        search.work += search.expanded & self.targets.bound.uses_tables()  # half a node more

    @kernel
    def accepts(self, world: Topology, search: Search, successor: Successor, label: Label) -> bool:
        is_cheaper = successor.cost < label.cost * IMPROVEMENT
        self.reopened += is_cheaper & (label.stamp > search.labels.stamp)
        return (is_cheaper | (label.stamp < search.labels.stamp)) & (successor.cost < math.inf)

    @kernel
    def key(self, world: Topology, search: Search, node: int, cost: float) -> float:
        world.prefetch_steps(node)
        return cost + self.targets.bound.estimate(world, node)

    @kernel
    def is_goal(self, world: Topology, search: Search, node: int, cost: float) -> bool:
        if not self.closest.is_lost:  # as someone has asked for the best path so far
            _consider(world, self, node, cost)
        expanded, bucket = search.expanded, search.frontier.bucket
        part = expanded >> _LOOSE_SHIFT
        until = expanded + (_LOOSE_NODES + part) * (self.reopened <= part)
        self.loose_until, self.bucket = self.loose_until if self.bucket == bucket else until, bucket
        is_due = (node == self.targets.only) | (expanded == self.loose_until)
        return is_due and _tighten(world, self, search, node)


@side_routine
def _tighten(world: Topology, problem: UnevenProblem, search: Search, node: int) -> bool:
    """Returns whether a node is the goal, taken in its true turn. Out of turn, it is put back."""
    is_goal, is_in_turn = node == problem.targets.only, not search.frontier.is_mixed
    queue.tighten(search.frontier)
    if is_goal and not is_in_turn:
        put_back_last(world, search)
    elif is_goal:
        _consider(world, problem, node, label_of(world, search.labels, node).cost)
    return is_goal and is_in_turn


@side_routine
def _consider(world: Topology, problem: UnevenProblem, node: int, cost: float) -> None:
    gap, _ = problem.targets.table.gap(world, node, problem.targets.closeness, math.inf)
    problem.closest.consider(node, gap, cost)


@side_routine
def cross(world: Topology, problem: UnevenProblem, search: Search, budget: int) -> int:
    """`best_first`. Only cells can be uneven, so no other world compiles it."""
    return 0


@variant_of(cross)
def _cross_cells(world: Lattice, problem: UnevenProblem, search: Search, budget: int) -> int:
    return best_first(world, problem, search, budget)
