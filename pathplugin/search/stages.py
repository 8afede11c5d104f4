"""The entries that take a search for a path from its question to its answer.

`pose` states the question. `advance` then goes through the stages, any of which can pause, and
returns `FOUND` once the answer is whole. With a batch, it goes on to the next question.
"""

from typing import Any

from pathplugin.accelerators.components import UNKNOWN
from pathplugin.accelerators.jump_points.repair import AT_REST, repair_jumps
from pathplugin.accelerators.lower_bound import prefetch_bounds
from pathplugin.accelerators.shortcuts import NONE, STRIDES, WHOLE_WAY, on_offer, prefetch_shortcuts
from pathplugin.accelerators.tables import Records
from pathplugin.engine import frontier as queue
from pathplugin.engine.best_first import (
    AT_LIMIT,
    EXHAUSTED,
    FOUND,
    NEEDS_FITTING,
    NEEDS_ROOM,
    NO_LIMIT,
    PAUSED,
    Search,
    best_first,
    fits,
    offer,
    restart,
    usual_buckets,
)
from pathplugin.engine.labels import AS_ROOT, label_of
from pathplugin.jit import (
    at_like,
    drop_gil,
    entry,
    kernel,
    prefetch_item,
    routine,
    side_routine,
    take_gil,
)
from pathplugin.runtime.costs import ROUNDING
from pathplugin.runtime.tasks import LONGEST_SLICE
from pathplugin.search import uneven
from pathplugin.search.answer import COMPLETE, GOAL_BLOCKED, NODE_LIMIT, START_BLOCKED
from pathplugin.search.batch import Batch
from pathplugin.search.flood_fill import CUT_OFF, FIRST_LOOK, IDLE, SPREADING, WAITING
from pathplugin.search.goal_table import GoalTable
from pathplugin.search.problem import PathProblem
from pathplugin.search.rules import BY_DEPTH, BY_TOTAL, Rulebook
from pathplugin.search.smoothing import smooth
from pathplugin.search.targets import READY, Targets
from pathplugin.topology.base import Topology, can_leave, is_open
from pathplugin.topology.numbering import NO_NODE

POSED, SEARCHING, _TRACING, PRICING, _BLAMING, _SMOOTHING, ANSWERED = range(7)
RELAYING = -1  # the stage of a problem that only carries a relay of others
_STRIDING_BUCKETS = 16.0  # for each step's cost
_BEELINES = 16  # in a longer search, looking costs more than the last expansion does
_NEAR = 1e-4  # of the cheapest step: however high keys are, no wider gap is a tie
_STRAYED = 1.25  # times the first estimate


@entry
def pose(
    problem: PathProblem, book: Rulebook, tables: Records, table: GoalTable,
    start: int, goal: int, reach: float,
) -> None:  # fmt: skip
    """Unless `goal` is `NO_NODE`, it and `reach` are written into the table."""
    problem.book, problem.tables, problem.targets.table = book, tables, table
    problem.is_repairable = problem.has_batch = problem.ran_dry = False
    if goal != NO_NODE:
        table.reach = reach
    _pose_next(problem, start, goal)


@entry
def pose_batch(problem: PathProblem, batch: Batch) -> bool:
    """After `pose`: put a batch's questions in place of that one. Returns whether it has any."""
    problem.batch, problem.has_batch = batch, True
    return pose_row(problem, batch)


@kernel
def pose_row(problem: PathProblem, batch: Batch) -> bool:
    has_row = batch.take()
    if has_row:
        place = batch.places[batch.done]
        _pose_next(problem, batch.backlog.starts[place], batch.backlog.goals[place])
    return has_row


@kernel
def _pose_next(problem: PathProblem, start: int, goal: int) -> None:
    problem.stage, problem.targets.start, problem.targets.only = POSED, start, goal
    problem.rules, problem.answer.expanded = problem.book.rules, 0


@entry
def advance(world: Topology, problem: PathProblem, search: Search, budget: int) -> int:
    return run_slices(world, problem, search, budget, problem.has_batch and problem.batch.drops_gil)


@kernel
def run_slices(world: Topology, problem: Any, search: Search, budget: int, drops_gil: bool) -> int:
    """One of a problem, or else those of the relay that it carries."""
    relay, is_relay = problem.relay, problem.stage == RELAYING
    thread = drop_gil() if is_relay or drops_gil else 0
    while True:
        if is_relay:
            each = relay.slices[relay.done]
            world, problem = at_like(world, each.world), at_like(problem, each.problem)
            search, budget = at_like(search, each.search), min(each.budget - each.work, relay.left)
        outcome = run_stages(world, problem, search, budget)
        if not (is_relay and relay.note(outcome, search.work)):
            break
    if thread:
        take_gil(thread)
    return outcome


@kernel
def run_stages(world: Topology, problem: PathProblem, search: Search, budget: int) -> int:
    search.work = 0
    while True:
        outcome = PAUSED
        if problem.stage == POSED:
            outcome = _begin(world, problem, search, budget)
        if problem.stage == SEARCHING:
            outcome = _search(world, problem, search, budget)
        if problem.stage > SEARCHING:
            outcome = _conclude(world, problem, search, budget)
        if outcome != PAUSED or search.work >= budget:
            if problem.has_batch:
                problem.batch.earlier_work += search.work
            return outcome


@routine
def _begin(world: Topology, problem: PathProblem, search: Search, budget: int) -> int:
    if not fits(world, search):
        return NEEDS_FITTING
    rules, tables, targets = problem.rules, problem.tables, problem.targets
    if targets.only != NO_NODE:
        targets.table.hold_one(world, targets.only, targets.table.reach)
    search.expanded, search.node_limit = 0, rules.node_limit
    problem.stage, problem.random, problem.closest.pages_searched = SEARCHING, rules.seed, 0
    # An order that ignores cost may take the dearer of two steps to a cell: a link or a seam can
    # make a second.
    may_overpay = rules.order != BY_TOTAL and (world.has_edges or not world.is_flat())
    problem.answer.needs_pricing = world.is_nudged() or may_overpay
    only = targets.only if targets.table.reach == 0 and rules.bounds_by_tables else NO_NODE
    problem.shortcuts = (
        on_offer(world, tables, targets.start, only) if rules.takes_shortcuts else NONE
    )
    # One that takes shortcuts is run again if it fails, so only `best_so_far` needs its closest.
    is_unlimited = rules.node_limit == NO_LIMIT
    problem.closest.is_lost = problem.shortcuts != NONE and only != NO_NODE and is_unlimited

    targets.closeness, targets.forest = rules.closeness, tables.components
    targets.has_strides = problem.shortcuts == STRIDES
    targets.trusts_forest = not problem.is_repairable  # as an edit could reconnect the goal
    targets.bound.metric, targets.bound.scale = rules.metric, world.min_cost * rules.discount
    problem.rounds.left = targets.bench_size = 0
    targets.fill.state, targets.fill.dry = IDLE, 0
    may_be_cut_off = world.overlay.size > 0 or world.overlay.has_walls
    if may_be_cut_off and only != NO_NODE and rules.node_limit == NO_LIMIT:
        targets.fill.state, search.node_limit = WAITING, FIRST_LOOK
    targets.least_extra = targets.table.least_extra
    if len(targets.table.goals) > 1 and rules.holds_rounds:
        search.work += problem.rounds.open(world, targets, tables)
    _set_out(world, problem, search)
    if problem.shortcuts == STRIDES and tables.jump_points.is_edited and only != NO_NODE:
        may_pause = budget < LONGEST_SLICE // 2 and (
            not problem.has_batch or problem.batch.may_hand_over
        )
        is_plain = rules.is_exact and rules.node_limit == NO_LIMIT and not world.overlay.is_on
        search.has_trail = may_pause and is_plain
        search.trail.begin(tables.jump_points.clock)
    # A repair counts on every successor having been listed.
    may_skip = only != NO_NODE and rules.is_exact and not (search.has_trail or world.overlay.is_on)
    problem.beelines = _BEELINES * may_skip
    return PAUSED


@routine
def _set_out(world: Topology, problem: PathProblem, search: Search) -> None:
    rules, targets, buckets = problem.rules, problem.targets, usual_buckets(world)
    if problem.shortcuts == STRIDES:
        buckets = _STRIDING_BUCKETS / world.typical_cost
    restart(search, 1.0 if rules.order == BY_DEPTH or rules.counts_steps else buckets, False)
    offer(world, search, targets.start, 0.0, targets.start, AS_ROOT)
    problem.closest.forget(targets.start)
    begin_targets(world, problem)
    if problem.shortcuts == STRIDES and not world.is_nudged():
        search.frontier.near = _NEAR * world.min_cost


@kernel
def begin_targets(world: Topology, problem: PathProblem) -> None:
    rules, targets = problem.rules, problem.targets
    needs_bound = rules.bounds_by_tables and problem.shortcuts != WHOLE_WAY
    targets.bound.reset(world, problem.tables, needs_bound, False)
    if needs_bound:
        targets.bound.allow_slack()
    targets.begin(world, rules.uses_tables)


@routine
def _search(world: Topology, problem: PathProblem, search: Search, budget: int) -> int:
    targets = problem.targets
    if not problem.is_repairable:  # its next round will put right what a changed table has misled
        targets.bound.check_tables()
    if targets.fill.state == SPREADING and not _fill_on(world, problem, search, budget):
        return PAUSED
    if targets.stage != READY:
        targets.carry_on(world, search, budget)
        if targets.stage != READY:
            return PAUSED
        if not targets.can_reach:  # it is bound to flood all that it can reach
            problem.shortcuts, search.has_trail = NONE, False
        elif problem.shortcuts == NONE and search.labels.touched_count == 0:
            _loosen_if_uneven(world, problem, search)
    is_repairing = search.has_trail and search.trail.phase != AT_REST
    until, trail = 0 if is_repairing else budget, search.trail
    if search.has_trail:
        if trail.count == len(trail.visits):
            return NEEDS_ROOM
        trail.latest.clock = problem.tables.jump_points.clock
        until = min(until, search.work + len(trail.visits) - trail.count)
    if search.frontier.loose:
        problem.uneven.tables = problem.tables
        outcome = uneven.cross(world, problem.uneven, search, until)
    else:
        outcome = best_first(world, problem, search, until)
    if is_repairing and outcome <= AT_LIMIT:
        outcome = problem.outcome
    if outcome > AT_LIMIT or (outcome == PAUSED and not is_repairing):
        return outcome
    if outcome == AT_LIMIT and targets.fill.state == WAITING:
        return _begin_to_fill(world, targets, search)
    problem.outcome = outcome
    if search.has_trail:
        table = problem.tables.jump_points
        need = repair_jumps(world, problem, table, search, outcome == FOUND, budget)
        if need != FOUND or outcome == PAUSED:
            return PAUSED
        problem.answer.needs_pricing |= world.has_edges  # a new link may lie beside a jump
    if outcome == EXHAUSTED and problem.rules.uses_tables and not world.overlay.is_on:
        problem.ran_dry |= targets.seemed_connected(world)
    if problem.is_repairable:
        _settle_repair(world, problem, search, budget)
    else:
        _settle(world, problem, search)
    return PAUSED


@kernel
def _loosen_if_uneven(world: Topology, problem: PathProblem, search: Search) -> None:
    rules, targets = problem.rules, problem.targets
    is_plain = rules.is_exact and rules.takes_shortcuts
    has_one_goal = targets.only != NO_NODE and targets.table.reach == 0 and targets.slack == 0
    is_uneven = world.min_cost < world.max_cost or len(world.overlay.extra) > 0
    if world.HAS_CELLS and is_uneven and is_plain and has_one_goal and not problem.book.is_limited:
        problem.uneven.begin(world, search)


@side_routine
def _begin_to_fill(world: Topology, targets: Targets, search: Search) -> int:
    """Each time that a search which avoids nodes has grown by half."""
    fill = targets.fill
    if (targets.slack > 0 and not fill.dry) or targets.home == UNKNOWN:
        fill.state, search.node_limit = IDLE, NO_LIMIT
    elif search.expanded > FIRST_LOOK or fill.begin(world, targets.start, targets.only):
        hoped = targets.bound.estimate(world, targets.start)
        fill.allow(world, search.expanded, search.key > _STRAYED * hoped)
    else:
        return NEEDS_ROOM
    return PAUSED


@side_routine
def _fill_on(world: Topology, problem: PathProblem, search: Search, budget: int) -> bool:
    """Returns whether the search may go on."""
    fill = problem.targets.fill
    search.work += fill.spread(world, budget - search.work)
    if fill.state == CUT_OFF:
        fill.rest()
        _set_out(world, problem, search)
    search.node_limit = 3 * search.expanded // 2 if fill.state == WAITING else NO_LIMIT
    return fill.state != SPREADING


@routine
def _settle(world: Topology, problem: PathProblem, search: Search) -> None:
    """Decide whether a search that has ended gives what is owed, or must be followed by another."""
    rules, targets, outcome = problem.rules, problem.targets, problem.outcome
    if outcome == FOUND and problem.rounds.left:
        work = problem.rounds.judge(world, targets, search.node, problem.closest.cost, rules.weight)
        if work:
            search.work += work
            _set_out(world, problem, search)
            return
    problem.answer.expanded += search.expanded
    # Shortcuts may have skipped the closest node, and other orders the cheapest way to it.
    knows_closest = rules.is_exact and problem.shortcuts == NONE and not search.frontier.loose
    if outcome == EXHAUSTED and not knows_closest:
        problem.stage, problem.rules = POSED, problem.book.thorough
    elif outcome == FOUND and targets.slack > 0 and not rules.is_exact:
        problem.stage, problem.rules = POSED, problem.book.exact
    else:
        problem.stage = _TRACING
    if problem.stage == POSED and problem.book.is_limited:
        problem.answer.expanded = 0


@routine
def _settle_repair(world: Topology, problem: PathProblem, search: Search, budget: int) -> None:
    if problem.outcome != FOUND:
        if problem.find_closest_again(world, search, budget):
            problem.stage = _TRACING
        return
    label_of(world, search.labels, search.node).stamp = search.labels.stamp  # the goal stays open
    search.expanded -= 1
    if problem.closest.cost <= search.key * ROUNDING:  # or that entry was for a forgotten label
        queue.push(search.frontier, search.key, search.node)
        problem.stage = _TRACING


@routine
def _conclude(world: Topology, problem: PathProblem, search: Search, budget: int) -> int:
    """A search that is being repaired stops after tracing, and is ready to run on."""
    answer, targets = problem.answer, problem.targets
    if problem.stage == _TRACING:
        work = problem.trace(world, search)
        if answer.first < 0:  # not counted, as the room depends on earlier searches
            return NEEDS_ROOM
        search.work += work
        problem.stage = SEARCHING if problem.is_repairable else PRICING
        if problem.is_repairable:
            return problem.outcome
    if problem.stage == PRICING:
        answer.cost, answer.shortfall = problem.closest.cost, _likely_shortfall(world, problem)
        answer.link_count = answer.checked = answer.smoothing.count = (
            answer.smoothing.kept_count
        ) = 0
        if answer.needs_pricing or problem.outcome != FOUND:
            search.work += answer.price(world)
        problem.stage = _BLAMING if answer.shortfall == GOAL_BLOCKED else _SMOOTHING
    if problem.stage == _BLAMING:
        is_done, work = answer.blame_goal(world, targets.table)
        search.work += work
        if not is_done:
            return PAUSED
        problem.stage = _SMOOTHING
    if problem.stage == _SMOOTHING and problem.book.smooths:
        left = budget - search.work
        search.work += smooth(
            world, answer.smoothing, answer.path, answer.first, answer.length, left
        )
        if answer.smoothing.anchor < answer.smoothing.count:
            return PAUSED
    problem.stage = ANSWERED
    return _keep_row(world, problem, search) if problem.has_batch else FOUND


@kernel
def _likely_shortfall(world: Topology, problem: PathProblem) -> int:
    start = problem.targets.start
    if problem.outcome == FOUND and problem.targets.slack == 0:
        return COMPLETE
    if problem.outcome == AT_LIMIT:
        return NODE_LIMIT
    is_stuck = not (is_open(world, start) or can_leave(world, start))
    return START_BLOCKED if is_stuck else GOAL_BLOCKED


@kernel
def _keep_row(world: Topology, problem: PathProblem, search: Search) -> int:
    batch = problem.batch
    if not batch.keep(world, problem.answer, search.work + batch.row_work):
        return NEEDS_ROOM
    search.work += batch.row_work
    if not pose_row(problem, batch):
        return FOUND
    backlog, tables = batch.backlog, problem.tables
    place = backlog.waiting[min(backlog.taken, backlog.count - 1)]
    for node in (backlog.starts[place], backlog.goals[place]):  # of the row after that
        prefetch_node(world, tables, node)
    return PAUSED


@kernel
def prefetch_node(world: Topology, tables: Records, node: int) -> None:
    prefetch_item(world.costs, node)
    prefetch_item(tables.components.parents, node)
    prefetch_shortcuts(world, tables, node)
    prefetch_bounds(tables, node)
