"""The search for a path, as a `Problem` for the best-first loop."""

import math

from pathplugin.accelerators.lower_bound import LowerBound
from pathplugin.accelerators.shortcuts import (
    NO_NODE,
    NONE,
    STRIDES,
    WHOLE_WAY,
    list_shortcuts,
    on_offer,
    retrace,
)
from pathplugin.accelerators.tables import Records
from pathplugin.engine import frontier as queue
from pathplugin.engine import repair
from pathplugin.engine.best_first import (
    AT_LIMIT,
    FOUND,
    PAUSED,
    UNKNOWN_KEY,
    Problem,
    Search,
    Successor,
    best_first,
    fits,
    list_steps,
    offer,
    restart,
    usual_buckets,
)
from pathplugin.engine.labels import (
    AS_ROOT,
    Label,
    arrival_in,
    has_seen,
    label_of,
    parent_in,
    prefetch_label,
)
from pathplugin.jit import Int32, Span, entry, kernel, routine, struct
from pathplugin.search.goal_table import SAME_DISTANCE, GoalTable
from pathplugin.search.multi_goal import Rounds
from pathplugin.search.rules import BY_DEPTH, BY_ESTIMATE, BY_TOTAL, Rules
from pathplugin.search.targets import READY, Targets
from pathplugin.topology.base import BY_EDGE, PAGE_SIDE, PAGE_SIZE, WALKING, Step, Topology

_STRIDING_BUCKETS = 16.0  # for each step's cost
_MODULUS, _MULTIPLIER = 2**31 - 1, 48271  # Park and Miller's generator
_ROUNDING = 1 + 1e-9


@struct
class PathProblem(Problem):
    rules: Rules
    tables: Records
    targets: Targets
    rounds: Rounds
    shortcuts: int  # the kind that it takes
    random: int
    is_repairable: bool  # it prunes nothing, and can run on after it has found its goal

    closest: int
    closest_distance: float
    closest_cost: float
    is_lost: bool  # a repair has forgotten the closest node, and another must be looked for
    pages_searched: int  # for that one

    path: Span[Int32]  # once it has finished, this ends with the way to the closest node
    length: int  # of that way, which may not have fitted
    needs_pricing: bool  # it may not cost what its last label says, or takes a link

    def __init__(self) -> None:
        self.targets, self.rounds = Targets(), Rounds()

    @kernel
    def price(self, world: Topology, node: int, step: Step) -> float:
        return 1.0 if self.rules.counts_steps and step.cost < math.inf else step.nudged_cost

    @kernel
    def expand(self, world: Topology, search: Search, node: int, label: Label) -> None:
        targets, rules, arrival = self.targets, self.rules, arrival_in(label.origin)
        if self.shortcuts != NONE:
            goal = targets.table.goals[0].node
            ways = list_shortcuts(world, self.tables, search, targets.box, goal, node, label)
        else:
            ways = world.ways_from(node)
            if arrival < BY_EDGE and not self.is_repairable:
                ways = world.prune(
                    node, ways, arrival, False, rules.takes_shortcuts & rules.reopens
                )
        extra_work = list_steps(world, self, search, node, label.cost, ways)
        if targets.bound.uses_tables():
            search.work += extra_work + (world.HAS_CELLS and self.shortcuts == NONE)
            for index in range(search.listed):
                targets.bound.prefetch(search.successors[index].node)
        if self.shortcuts != NONE or not world.HAS_CELLS:  # they lie far apart
            for index in range(search.listed):
                prefetch_label(world, search.labels, search.successors[index].node)
        if self.random:
            _shuffle(self, search)

    @kernel
    def accepts(self, world: Topology, search: Search, successor: Successor, label: Label) -> bool:
        rules, is_open = self.rules, search.labels.stamp
        if successor.cost >= (
            label.cost * rules.improvement if label.stamp >= is_open else math.inf
        ):
            return False
        if label.stamp > is_open:
            if not (rules.reopens or self.shortcuts != NONE):  # they count on reopening
                return False
            self.needs_pricing |= rules.weight > 1 or rules.asks
        return True

    @kernel
    def key(self, world: Topology, search: Search, node: int, cost: float) -> float:
        if self.rules.asks:
            return UNKNOWN_KEY
        return _key(self.rules, search, cost, self.targets.bound.estimate(world, node))

    @kernel
    def is_goal(self, world: Topology, search: Search, node: int, cost: float) -> bool:
        targets, asks = self.targets, self.rules.asks
        limit = 0.0 if asks else max(targets.slack, self.closest_distance * SAME_DISTANCE)
        gap, work = targets.table.gap(world, node, targets.closeness, limit)
        search.work += work
        if gap <= targets.slack:
            self.closest, self.closest_distance, self.closest_cost = node, gap, cost
        elif not asks:
            self.note_if_closest(node, gap, cost)
        return gap <= targets.slack

    @kernel
    def note_forgotten(self, world: Topology, node: int) -> None:
        if node == self.closest:
            self.forget_closest()
            self.is_lost = True
        self.pages_searched = 0

    @kernel
    def note_if_closest(self, node: int, distance: float, cost: float) -> None:
        is_nearer = distance * SAME_DISTANCE < self.closest_distance
        if is_nearer or (
            distance <= self.closest_distance * SAME_DISTANCE and cost < self.closest_cost
        ):
            self.closest, self.closest_distance, self.closest_cost = node, distance, cost

    @kernel
    def forget_closest(self) -> None:
        self.closest = self.targets.start
        self.closest_distance = self.closest_cost = math.inf


@entry
def begin(
    world: Topology, problem: PathProblem, search: Search, rules: Rules, tables: Records,
    table: GoalTable, start: int, goal: int, reach: float,
) -> int:  # fmt: skip
    """Start a search, and return the work; or -1 if the workspace must first `fit` the world.

    Unless `goal` is `NO_NODE`, it and `reach` are written into the table.
    """
    if not fits(world, search):
        return -1
    targets, work = problem.targets, 0
    if goal != NO_NODE:
        table.hold_one(world, goal, reach)
    search.expanded, search.node_limit = 0, rules.node_limit
    problem.rules, problem.tables, problem.random = rules, tables, rules.seed
    problem.is_repairable = problem.is_lost = False
    # An order that ignores cost may walk to a cell that a link reaches for less.
    may_miss_link = rules.order != BY_TOTAL and world.has_edges
    problem.needs_pricing = world.is_nudged() or may_miss_link or rules.counts_steps
    only = goal if reach == 0 and rules.bounds_by_tables else NO_NODE
    problem.shortcuts = on_offer(world, tables, start, only) if rules.takes_shortcuts else NONE

    targets.table, targets.start, targets.closeness = table, start, rules.closeness
    targets.forest, targets.has_strides = tables.components, problem.shortcuts == STRIDES
    targets.bound.metric, targets.bound.scale = rules.metric, world.min_cost * rules.discount
    problem.rounds.left = targets.bench_size = 0
    if len(table.goals) > 1 and rules.holds_rounds:
        work = problem.rounds.open(world, targets, tables)
    _set_out(world, problem, search)
    return work


@routine
def _set_out(world: Topology, problem: PathProblem, search: Search) -> None:
    rules, targets, buckets = problem.rules, problem.targets, usual_buckets(world)
    if problem.shortcuts == STRIDES:
        buckets = _STRIDING_BUCKETS / world.typical_cost
    restart(search, 1.0 if rules.order == BY_DEPTH or rules.counts_steps else buckets, False)
    offer(search, targets.start, 0.0, targets.start, AS_ROOT)
    problem.forget_closest()
    needs_bound = rules.bounds_by_tables and problem.shortcuts != WHOLE_WAY
    targets.bound.reset(world, problem.tables, needs_bound, False)
    targets.begin(world, rules.uses_tables)


@entry
def advance(world: Topology, problem: PathProblem, search: Search, budget: int) -> int:
    targets, search.work = problem.targets, 0
    targets.bound.check_tables()
    if targets.stage != READY:
        targets.carry_on(world, search, budget)
        if targets.stage != READY:
            return PAUSED
        if not targets.can_reach:  # it is bound to flood all that it can reach
            problem.shortcuts = NONE
    outcome = best_first(world, problem, search, budget)
    if FOUND <= outcome <= AT_LIMIT:
        if not _is_over(world, problem, search, outcome, budget):
            return PAUSED
        _trace(world, problem, search)
    return outcome


@routine
def _is_over(
    world: Topology, problem: PathProblem, search: Search, outcome: int, budget: int
) -> bool:
    if outcome != FOUND:
        return _find_closest_again(world, problem, search, budget)
    cost = problem.closest_cost
    if problem.is_repairable:  # the goal stays open
        label_of(world, search.labels, search.node).stamp = search.labels.stamp
        search.expanded -= 1
        if cost > search.key * _ROUNDING:  # that entry was for a label since forgotten
            return False
        queue.push(search.frontier, search.key, search.node)
    if problem.rounds.left:
        work = problem.rounds.judge(world, problem.targets, search.node, cost, problem.rules.weight)
        if work:
            search.work += work
            _set_out(world, problem, search)
            return False
    return True


@kernel
def _find_closest_again(world: Topology, problem: PathProblem, search: Search, budget: int) -> bool:
    """Returns whether it is done. Only Python could do this for a user's heuristic."""
    labels, targets = search.labels, problem.targets
    while problem.is_lost and not problem.rules.asks:
        if search.work >= budget:
            return False
        left, top = world.corner_of(labels.touched[problem.pages_searched])
        for y in range(top, min(top + PAGE_SIDE, world.height)):
            for x in range(left, min(left + PAGE_SIDE, world.width)):
                node, limit = y * world.width + x, problem.closest_distance * SAME_DISTANCE
                if has_seen(world, labels, node):
                    gap, work = targets.table.gap(world, node, targets.closeness, limit)
                    problem.note_if_closest(node, gap, label_of(world, labels, node).cost)
                    search.work += work
        problem.pages_searched += 1
        problem.is_lost = problem.pages_searched < labels.touched_count
        search.work += PAGE_SIZE // 8
    return True


@routine
def _trace(world: Topology, problem: PathProblem, search: Search) -> None:
    path, node = problem.path, problem.closest
    room = len(path) // world.NODE_LENGTH
    end = room - 1
    while True:
        if end >= 0:
            world.write_node(path, end, node)
        if node == problem.targets.start:
            break
        origin = label_of(world, search.labels, node).origin
        if arrival_in(origin) == BY_EDGE:
            problem.needs_pricing |= world.HAS_CELLS
        elif problem.shortcuts == STRIDES:
            end = retrace(world, path, end, node, parent_in(origin))
        node, end = parent_in(origin), end - 1
    problem.length = room - end


@entry
def trace(world: Topology, problem: PathProblem, search: Search) -> None:
    _trace(world, problem, search)


@entry
def accept_estimate(problem: PathProblem, search: Search, estimate: float) -> None:
    """Queue the successor that Python was asked about."""
    successor = search.successors[search.relaxed - 1]
    problem.note_if_closest(successor.node, estimate, successor.cost)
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


@entry
def guess_work(
    world: Topology, rules: Rules, tables: Records, scratch: LowerBound, start: int, goal: int
) -> float:
    """How many nodes a whole search may take, from the distance to its goal."""
    scratch.metric, scratch.scale = WALKING, world.min_cost
    scratch.reset(world, tables, True, False)
    scratch.cover(world, goal)
    scratch.finish()
    scratch.via_links = math.inf
    steps = scratch.estimate(world, start) / world.typical_cost
    if steps > world.size:  # the tables only say that there is no way
        steps = scratch.straight_estimate(world, start) / world.typical_cost
    strides = rules.takes_shortcuts and on_offer(world, tables, start, NO_NODE) == STRIDES
    return steps if strides else steps * (1 + steps / 8)


@entry
def would_gain(world: Topology, problem: PathProblem, tables: Records) -> bool:
    """Whether tables have become ready with which starting again is quicker than carrying on."""
    rules = problem.rules
    if problem.shortcuts != NONE or not rules.takes_shortcuts:
        return False
    is_unguided = rules.bounds_by_tables and not problem.targets.bound.uses_tables()
    strides = on_offer(world, tables, problem.targets.start, NO_NODE) != NONE
    return strides or (is_unguided and problem.targets.bound.is_complete(tables))


@kernel
def _key(rules: Rules, search: Search, cost: float, ahead: float) -> float:
    if rules.order == BY_TOTAL:
        return cost + rules.weight * ahead
    if rules.order == BY_ESTIMATE:
        return ahead
    return search.frontier.level + 1.0 if rules.order == BY_DEPTH else 0.0


@routine
def _shuffle(problem: PathProblem, search: Search) -> None:
    for count in range(search.listed, 1, -1):
        problem.random = problem.random * _MULTIPLIER % _MODULUS
        one, other = search.successors[count - 1], search.successors[problem.random % count]
        one.node, other.node = other.node, one.node
        one.cost, other.cost = other.cost, one.cost
        one.origin, other.origin = other.origin, one.origin
