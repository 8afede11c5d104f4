"""What a job asks of its search between slices: how long it may take, and whether it can go on."""

import math

from pathplugin.accelerators.jump_points.repair import AT_REST, begin_round
from pathplugin.accelerators.lower_bound import LowerBound
from pathplugin.accelerators.shortcuts import NONE, STRIDES, on_offer
from pathplugin.accelerators.tables import Records
from pathplugin.engine.best_first import FOUND, PAUSED, Search, put_back_last
from pathplugin.jit import entry, kernel
from pathplugin.search.problem import PathProblem
from pathplugin.search.repairs import SHORTEST_ROUND
from pathplugin.search.rules import Rulebook
from pathplugin.search.stages import SEARCHING, begin_targets
from pathplugin.search.targets import READY
from pathplugin.topology.base import WALKING, Topology
from pathplugin.topology.numbering import NO_NODE


@entry
def renew_bound(world: Topology, problem: PathProblem, tables: Records, is_needed: bool) -> bool:
    """Start on the targets again if that is needed, or if the tables have made it so.

    Returns whether it has. Every key in the frontier is then out of date.
    """
    bound = problem.targets.bound
    if not (is_needed or bound.is_outdated()):
        return False
    problem.tables, bound.scale = tables, world.min_cost * problem.rules.discount
    begin_targets(world, problem)
    return True


@entry
def follow_trail(world: Topology, problem: PathProblem, search: Search, is_eager: bool) -> bool:
    """After edits: whether a search with a trail can go on, and be repaired when it has ended."""
    targets, bound, table = problem.targets, problem.targets.bound, problem.tables.jump_points
    has_targets = problem.stage == SEARCHING and targets.stage == READY and targets.slack == 0
    if not (has_targets and table.ready and table.built_at <= search.trail.since):
        return False
    scale, offset, excess = bound.scale, bound.offset(), bound.excess()
    has_links = bound.via_links < math.inf or world.has_short_cuts(bound.metric)
    bound.scale = world.min_cost * problem.rules.discount
    begin_targets(world, problem)
    targets.carry_on(world, search, search.work + SHORTEST_ROUND)
    if bound.offset() < offset:  # the goal is cheaper to enter
        excess += offset - bound.offset()
    if excess > 0 or has_links:
        search.trail.leeway += math.inf if has_links else excess
        search.trail.trusted = 0.0
    has_risen = table.risen_at > search.trail.since
    if is_eager and has_risen and search.trail.count and search.trail.phase == AT_REST:
        problem.outcome = PAUSED
        begin_round(table, search)
    return (
        bound.scale == scale and targets.stage == READY and targets.can_reach and not targets.slack
    )


@entry
def take_answer_back(world: Topology, problem: PathProblem, search: Search) -> bool:
    """Make one with a trail, that has found its goal, a search that is about to find it."""
    if not (search.has_trail and problem.outcome == FOUND and problem.targets.slack == 0):
        return False
    problem.stage, problem.answer.expanded = SEARCHING, problem.answer.expanded - search.expanded
    put_back_last(world, search)
    return True


@entry
def guess_work(
    world: Topology, book: Rulebook, tables: Records, scratch: LowerBound, start: int, goal: int
) -> float:
    return likely_work(world, book, tables, scratch, start, goal)


@kernel
def likely_work(
    world: Topology, book: Rulebook, tables: Records, scratch: LowerBound, start: int, goal: int
) -> float:
    """How many nodes a whole search may take, from the distance to its goal."""
    scratch.metric, scratch.scale = WALKING, world.min_cost
    scratch.reset(world, tables, True, False)
    scratch.allow_slack()
    scratch.cover(world, goal)
    scratch.finish()
    scratch.via_links = math.inf
    steps = scratch.estimate(world, start) / world.typical_cost
    if steps > world.size:  # the tables only say that there is no way
        steps = scratch.straight_estimate(world, start) / world.typical_cost
    # Guesses are compared long after they are made, so edits that drop the jumps do not count.
    had_strides = tables.jump_points.is_edited and len(world.overlay.extra) == 0
    strides = had_strides or on_offer(world, tables, start, NO_NODE) == STRIDES
    return steps if strides and book.rules.takes_shortcuts else steps * (1 + steps / 8)


@entry
def would_gain(world: Topology, problem: PathProblem, tables: Records) -> bool:
    """Whether tables have become ready with which starting again is quicker than carrying on."""
    rules = problem.rules
    if problem.stage != SEARCHING or problem.shortcuts != NONE or not rules.takes_shortcuts:
        return False
    is_unguided = rules.bounds_by_tables and not problem.targets.bound.uses_tables()
    strides = on_offer(world, tables, problem.targets.start, NO_NODE) != NONE
    return strides or (is_unguided and problem.targets.bound.is_complete(tables))
