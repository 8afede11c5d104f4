"""The search for a path, as a `Problem` for the best-first loop."""

import math

from pathplugin.accelerators.lower_bound import prefetch_bounds
from pathplugin.accelerators.shortcuts import (
    NONE,
    STRIDES,
    list_beeline,
    list_shortcuts,
    prefetch_shortcuts,
)
from pathplugin.accelerators.tables import Records
from pathplugin.engine import frontier as queue
from pathplugin.engine import repair
from pathplugin.engine.best_first import (
    IMPROVEMENT,
    NO_LIMIT,
    Problem,
    Search,
    Successor,
    list_steps,
)
from pathplugin.engine.labels import Label, arrival_in, label_of
from pathplugin.jit import Int32, Span, entry, kernel, routine, side_routine, struct
from pathplugin.runtime.costs import WIDEST_RATIO
from pathplugin.search.answer import Answer
from pathplugin.search.batch import Batch
from pathplugin.search.closest import Closest
from pathplugin.search.goal_table import SAME_DISTANCE
from pathplugin.search.multi_goal import Rounds
from pathplugin.search.relay import Relay
from pathplugin.search.rules import BY_DEPTH, BY_ESTIMATE, BY_TOTAL, Rulebook, Rules
from pathplugin.search.targets import Targets
from pathplugin.search.uneven import UnevenProblem
from pathplugin.topology.base import BY_EDGE, Step, Topology, own_ways

_MODULUS, _MULTIPLIER = 2**31 - 1, 48271  # Park and Miller's generator


@struct
class PathProblem(Problem):
    book: Rulebook
    rules: Rules  # those of the book that it now follows
    tables: Records
    targets: Targets
    rounds: Rounds
    shortcuts: int  # the kind that it takes
    beelines: int  # so many of its first nodes look for one
    random: int
    is_repairable: bool  # it prunes nothing, and can run on after it has found its goal
    closest: Closest

    stage: int  # see `stages.py`
    outcome: int  # of the loop, once that has ended
    ran_dry: bool  # in a component that should have held the goal
    answer: Answer
    has_batch: bool
    batch: Batch
    relay: Relay
    uneven: UnevenProblem  # stands in for it while the frontier is loose

    def __init__(self) -> None:
        self.targets, self.rounds, self.answer = Targets(), Rounds(), Answer()
        self.closest = Closest()
        self.uneven = UnevenProblem(self.targets, self.closest)

    def make_room(self) -> None:
        self.targets.fill.make_room()
        if self.answer.first < 0:
            self.answer.make_room(self.answer.length)
        if self.has_batch:
            self.batch.make_room(self.answer)

    @kernel
    def price(self, world: Topology, node: int, step: Step) -> float:
        return 1.0 if self.rules.counts_steps and step.cost < math.inf else step.nudged_cost

    @kernel
    def expand(self, world: Topology, search: Search, node: int, label: Label) -> None:
        targets, rules, arrival = self.targets, self.rules, arrival_in(label.origin)
        if self.shortcuts != NONE:
            goal = targets.table.goals[0].node
            is_early = search.expanded <= self.beelines
            if is_early and list_beeline(world, search, goal, node, label.cost):
                return
            ways = list_shortcuts(world, self, self.tables, search, targets.box, goal, node, label)
        else:
            ways = own_ways(world, node)
            if arrival < BY_EDGE and not self.is_repairable:
                is_precise = label.cost <= world.min_cost * WIDEST_RATIO
                is_eager = rules.takes_shortcuts & rules.reopens & is_precise
                ways = world.prune(node, ways, arrival, False, is_eager)
        first_step = search.listed
        extra_work = list_steps(world, self, search, node, label.cost, ways)
        if targets.bound.uses_tables():
            search.work += extra_work + (world.HAS_CELLS and self.shortcuts == NONE)
        if self.shortcuts != NONE and search.has_trail:
            _note_visit(world, search, first_step)
        if self.random:
            _shuffle(self, search)

    @kernel
    def expect(self, world: Topology, node: int) -> None:
        prefetch_bounds(self.tables, node)

    @kernel
    def prepare(self, world: Topology, node: int) -> None:
        if self.shortcuts != NONE:
            prefetch_shortcuts(world, self.tables, node)

    @kernel
    def accepts(self, world: Topology, search: Search, successor: Successor, label: Label) -> bool:
        rules, is_open, cost = self.rules, search.labels.stamp, successor.cost
        is_cheaper = cost < label.cost * rules.improvement
        if (rules.asks or not rules.is_exact) and is_cheaper and label.stamp > is_open:
            must_reopen = self.shortcuts != NONE or self.targets.bound.has_slack()
            if not (rules.reopens or must_reopen):
                return False
            self.answer.needs_pricing |= rules.weight > 1 or rules.asks
        return (is_cheaper | (label.stamp < is_open)) & (cost < math.inf)

    @kernel
    def asks_for_key(self, node: int) -> bool:
        return self.rules.asks

    @kernel
    def key(self, world: Topology, search: Search, node: int, cost: float) -> float:
        self.prepare(world, node)
        if world.HAS_CELLS and self.shortcuts == NONE and world.min_cost < world.max_cost:
            world.prefetch_steps(node)  # such a search hops about its front
            prefetch_bounds(self.tables, node - world.width)
            prefetch_bounds(self.tables, node + world.width)
        if cost == 0 and world.costs[node] == math.inf:  # a blocked start, which no bound knows
            return _key(self.rules, search, cost, 0.0)
        return _key(self.rules, search, cost, self.targets.bound.estimate(world, node))

    @kernel
    def is_goal(self, world: Topology, search: Search, node: int, cost: float) -> bool:
        targets, closest, asks = self.targets, self.closest, self.rules.asks
        is_untracked = closest.is_lost & (self.shortcuts != NONE)
        if is_untracked & (node != targets.only) & (targets.slack == 0):
            return False
        limit = 0.0 if asks else max(targets.slack, closest.distance * SAME_DISTANCE)
        gap, work = targets.table.gap(world, node, targets.closeness, limit)
        search.work += work
        if gap <= targets.slack:
            closest.node, closest.distance, closest.cost = node, gap, cost
            return gap > 0 or not len(targets.table.extra.nodes) or self._pays(world, search, node)
        if not asks:
            closest.consider(node, gap, cost)
        return False

    @routine
    def _pays(self, world: Topology, search: Search, node: int) -> bool:
        """A goal with an extra cost stays open, and in the queue, until keys have risen by that."""
        label, targets = label_of(world, search.labels, node), self.targets
        due = label.cost + (targets.table.extra.of(node) - targets.least_extra)
        if search.key >= due * IMPROVEMENT:
            return True
        label.stamp, self.answer.needs_pricing = search.labels.stamp, True
        queue.push(search.frontier, due, node)
        return False

    @kernel
    def note_forgotten(self, world: Topology, node: int) -> None:
        if node == self.closest.node:
            self.closest.forget(self.targets.start)
            self.closest.is_lost = True
        self.closest.pages_searched = 0

    @kernel
    def find_closest_again(self, world: Topology, search: Search, budget: int) -> bool:
        """Returns whether it is done. Only Python could do this for a user's heuristic."""
        return self.rules.asks or self.closest.find(
            world, search, self.targets, self.is_repairable, budget
        )

    @kernel
    def trace(self, world: Topology, search: Search) -> int:
        start, strides = self.targets.start, self.shortcuts == STRIDES
        return self.answer.trace(world, search.labels, start, self.closest.node, strides)


@entry
def trace(world: Topology, problem: PathProblem, search: Search) -> bool:
    """Write the way to the closest node so far. Returns whether it fitted."""
    is_untracked = problem.shortcuts != NONE or search.frontier.loose
    if is_untracked and problem.closest.distance == math.inf and search.labels.touched_count:
        problem.find_closest_again(world, search, NO_LIMIT)
    problem.trace(world, search)
    return problem.answer.first >= 0


@entry
def accept_estimate(problem: PathProblem, search: Search, estimate: float) -> None:
    """Queue the successor that Python was asked about."""
    successor = search.successors[search.relaxed - 1]
    problem.closest.consider(successor.node, estimate, successor.cost)
    queue.push(
        search.frontier, _key(problem.rules, search, successor.cost, estimate), successor.node
    )


@entry
def doubt(
    world: Topology, problem: PathProblem, search: Search, doubts: repair.Doubts, budget: int
) -> tuple[bool, int]:
    return repair.doubt(world, problem, search, doubts, budget)


@entry
def describe(
    world: Topology, problem: PathProblem, search: Search,
    nodes: Span[Int32], estimates: Span[float], closed: Span[bool],
) -> None:  # fmt: skip
    """The estimate of each node that the search has seen, and whether it has been expanded."""
    for index in range(len(nodes)):
        estimates[index] = problem.targets.bound.estimate(world, nodes[index])
        closed[index] = label_of(world, search.labels, nodes[index]).stamp != search.labels.stamp


@kernel
def _key(rules: Rules, search: Search, cost: float, ahead: float) -> float:
    if rules.order == BY_TOTAL:
        return cost + rules.weight * ahead
    if rules.order == BY_ESTIMATE:
        return ahead
    return search.frontier.level + 1.0 if rules.order == BY_DEPTH else 0.0


@side_routine
def _note_visit(world: Topology, search: Search, first_step: int) -> None:
    """Jumps have enclosed their own ends."""
    x, y = world.cell_of(search.node)
    search.trail.latest.enclose(x, y)
    for index in range(first_step, search.listed):
        x, y = world.cell_of(search.successors[index].node)
        search.trail.latest.enclose(x, y)
    search.trail.add(search.node)


@side_routine
def _shuffle(problem: PathProblem, search: Search) -> None:
    for count in range(search.listed, 1, -1):
        problem.random = problem.random * _MULTIPLIER % _MODULUS
        one, other = search.successors[count - 1], search.successors[problem.random % count]
        one.node, other.node = other.node, one.node
        one.cost, other.cost = other.cost, one.cost
        one.page, other.page = other.page, one.page
        one.place, other.place = other.place, one.place
        one.origin, other.origin = other.origin, one.origin
