"""Finishing a search for a path while edits keep landing (see `repairs.py`)."""

import numpy as np

from pathplugin.engine import workspace
from pathplugin.engine.best_first import EXHAUSTED, FOUND, NO_LIMIT, PAUSED
from pathplugin.engine.workspace import Workspace
from pathplugin.runtime.tasks import CALL_WORK, Meter, Steps
from pathplugin.search import problem as kernels
from pathplugin.search import stages
from pathplugin.search.between_slices import renew_bound
from pathplugin.search.goals import AnyOf, as_set
from pathplugin.search.path_space import Scratch
from pathplugin.search.query import Query
from pathplugin.search.repairs import SHORTEST_ROUND, Repairs, merged
from pathplugin.search.results import PathResult, as_provisional, price_path
from pathplugin.search.rules import Rulebook
from pathplugin.search.targets import READY
from pathplugin.topology.numbering import Nodes

_PRICED_PER_WORK = 4


def outlast_edits(meter: Meter, query: Query, space: Workspace, spent: int) -> Steps[PathResult]:
    """Take over a search under the plan's `repairable` rules, which has `spent` this much."""
    space.scratch.problem.is_repairable = True
    outcome, nodes = yield from _run(meter, space)
    repairs = Repairs(meter, query.view, query.version, spent)
    while True:
        if repairs.is_current:
            yield from query.view.await_tick()
        rules = _rules_owed(query, space, outcome)
        if rules is None and repairs.is_current:
            return _conclude(meter, query, space, nodes)
        rules = rules or (yield from _repair(meter, query, space, repairs))
        if rules and repairs.is_outrun:
            nodes = yield from _bridge_gaps(meter, query, nodes)
            yield from query.view.await_tick()
            return as_provisional(_conclude(meter, query, space, nodes))
        if rules:
            repairs.start_afresh()
            meter.left -= CALL_WORK
            query.restart(space, rules)
            space.scratch.problem.is_repairable = True
        outcome, nodes = yield from _run(meter, space)


def _rules_owed(query: Query, space: Workspace, outcome: int) -> Rulebook | None:
    """The rules to begin again with, if a search that has run to its end cannot give its result."""
    plan, counts_steps = query.plan, query.book.rules.counts_steps
    if plan.repairable.rules.counts_steps and outcome == (EXHAUSTED if counts_steps else FOUND):
        return plan.thorough if counts_steps else plan.repairable  # only a partial is cheapest
    return query.book if outcome != FOUND and space.scratch.problem.closest.is_lost else None


def _repair(
    meter: Meter, query: Query, space: Workspace, repairs: Repairs
) -> Steps[Rulebook | None]:
    """Begin a round, or return the rules to begin the search again with."""
    view, problem, goal = query.view, space.scratch.problem, as_set(query.goal)
    begun = yield from repairs.doubt(space, kernels.doubt, np.array([query.start], np.int32))
    if begun is None or goal.is_changed_by(view.topology, begun.edits):
        return query.book
    # Old keys must not be too high. A goal that is cheaper to enter lowers a table's bounds.
    must_renew = query.records is not view.tables.records or any(e.undercuts for e in begun.edits)
    for nodes in merged([edit.changed for edit in begun.edits if edit.eased]):
        must_renew |= query.book.rules.uses_tables and len(goal.among(view.topology, nodes)) > 0
        yield from meter.spend(CALL_WORK + len(nodes) // 8)
    records = view.tables.records
    if not query.heuristic and renew_bound(view.topology, problem, records, must_renew):
        query.records = records
        yield from begun.doubts.take_frontier(meter, space)
        while problem.targets.stage != READY:
            space.run(max(meter.left, 1))
            yield from meter.spend(space.search.work)
    elif goal.extra is not None:  # a goal that waits there may have new steps
        yield from begun.doubts.take_frontier(meter, space)
    yield from begun.doubts.reopen(meter, space)
    return None


def _bridge_gaps(meter: Meter, query: Query, nodes: Nodes) -> Steps[Nodes]:
    """Make a path walkable, if that can be done, by searching across each place where it broke."""
    world, view, space = query.world, query.view, workspace.acquire()
    for _ in range(len(nodes)):
        yield from view.await_tick()
        meter.raise_to(SHORTEST_ROUND)
        walkable = price_path(world, view.key, nodes)[0]
        meter.left -= 3 * CALL_WORK + len(nodes) // _PRICED_PER_WORK
        if len(walkable) == len(nodes):
            break
        rest = nodes[len(walkable) :]
        gap = Query(world, walkable[-1], AnyOf(rest), {"accelerate": False})
        gap.view = view
        gap.pose(space, gap.plan.book)
        _, bridge = yield from _run(meter, space)
        if space.scratch.answer.shortfall:
            break
        path = world.numbering.indices(np.concatenate([walkable, bridge, rest]))
        nodes = world.numbering.nodes(_without_loops(path))
        meter.left -= len(path)
    space.release()
    return nodes


def _without_loops(path: Nodes) -> Nodes:
    nodes = path.tolist()
    last_visit, kept, index = {node: index for index, node in enumerate(nodes)}, [], 0
    while index < len(nodes):
        kept.append(nodes[index])
        index = last_visit[nodes[index]] + 1
    return np.array(kept)


def _run(meter: Meter, space: Workspace) -> Steps[tuple[int, Nodes]]:
    while True:
        outcome = space.run(max(meter.left, 1))
        meter.left -= space.search.work
        if outcome != PAUSED:
            return outcome, space.scratch.read_path(space)
        yield from meter.spend(1)


def _conclude(meter: Meter, query: Query, space: Workspace, nodes: Nodes) -> PathResult:
    """This has no pause, in which an edit could undo it."""
    scratch: Scratch = space.scratch
    expanded = query.expanded(space)
    scratch.write_path(space, nodes)
    scratch.problem.is_repairable, scratch.problem.stage = False, stages.PRICING
    space.run(NO_LIMIT)
    meter.left -= space.search.work
    return scratch.result(query.world, query.view, query.plan.smooth, expanded)
