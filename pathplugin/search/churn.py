"""Finishing a search while edits keep landing.

The search runs on, though what it has seen grows stale. Its path is then mended where it has been
broken, by short detours. Falling short of the goal is only reported once it holds for the world
as it is: the regions say so, or a flood that followed every newly opened way has run dry.

Anything may have changed across a `yield`, so every check is made again after one.
"""

import math
from collections.abc import Iterator

import numpy as np

from pathplugin import workspace
from pathplugin.chores import CALL_WORK, Chore, Meter, Steps
from pathplugin.kernels import goals, steps
from pathplugin.kernels.state import AT_LIMIT, EXHAUSTED, FOUND, PAUSED, Rules, State
from pathplugin.search.goals import GoalSet
from pathplugin.search.options import cached_plan
from pathplugin.search.query import Query
from pathplugin.search.results import price_steps
from pathplugin.workspace import Nodes, Workspace
from pathplugin.worlds.tables import Edit

_PRICED_PER_WORK = 4


def outlast_edits(
    meter: Meter, query: Query, space: Workspace, rules: Rules, version: int
) -> Steps[Nodes]:
    """Take over a search that began at `version`, and return a path that can be walked now."""
    chart, state = query.chart, space.state
    mending: Chore[Nodes | None] | None = None
    mended_end = -1
    while True:
        edits, version = chart.edits_since(version), chart.version
        again: Rules | None = rules
        if edits is not None or state.jumping:
            if edits and not state.jumping and state.outcome in (PAUSED, EXHAUSTED):
                _follow_new_ways(meter, space, edits)
            outcome = space.run(max(meter.left, 1))
            meter.left -= state.work
            if outcome == PAUSED:
                yield
                continue
            again = query.better_rules(state, rules) or _doubt_shortfall(query, state, rules)
        if not again:
            if mending is None or mended_end != state.closest:
                mended_end = state.closest
                mending = Chore(_mend, query, space.trace(query.world.is_graph))
            meter.left -= mending.advance(max(meter.left, 1))
            if not mending.done:
                yield
                continue
            if mending.value is not None:
                return mending.value
            if state.outcome == AT_LIMIT:
                nodes = space.trace(query.world.is_graph)
                return nodes[: price_steps(chart, nodes)[0].argmax() + 1]  # up to where it breaks
        rules, mending = again or rules, None
        yield from meter.spend(query.begin(space, rules) + CALL_WORK)


def _follow_new_ways(meter: Meter, space: Workspace, edits: list[Edit]) -> None:
    if space.state.scan_radius:
        return  # nothing has been expanded yet
    for edit in edits:
        nodes = edit.around if edit.eased else edit.around[:0]
        meter.left -= len(nodes) // 16
        while len(nodes):
            space.run(0)
            nodes = nodes[steps.list_new_ways(space.state, nodes) :]


def _doubt_shortfall(query: Query, state: State, rules: Rules) -> Rules | None:
    """Rules that will settle the matter, if a goal that was cut off may no longer be."""
    if state.outcome == EXHAUSTED and rules.may_jump:  # it pruned moves, counting on ways round
        return query.plan.thorough
    if state.outcome != FOUND or not state.diverted:
        return None
    goal = query.goal
    if not isinstance(goal, GoalSet) and goals.is_cut_off(state, goal):
        return None
    return query.plan.thorough


def _mend(meter: Meter, query: Query, nodes: Nodes) -> Steps[Nodes | None]:
    """The path with detours round its broken steps, or None if one of them has no way round."""
    world, chart = query.world, query.chart
    while True:
        costs, _ = price_steps(chart, nodes)
        meter.left -= CALL_WORK + len(nodes) // _PRICED_PER_WORK
        if costs.sum() < math.inf:
            return nodes
        indices, broken = world._indices(nodes), int(costs.argmax())
        (beyond,) = np.nonzero(chart.layer.array("costs")[indices[broken + 1 :]] < math.inf)
        if len(beyond) == 0:
            return None
        rejoins = broken + 1 + int(beyond[0])
        detour = yield from _detour(meter, query, int(indices[broken]), int(indices[rejoins]))
        if detour is None:
            return None
        joined = [*indices[:broken].tolist(), *detour, *indices[rejoins + 1 :].tolist()]
        nodes = world._nodes(np.fromiter(_without_loops(joined), np.int32))
        meter.left -= 2 * len(joined)


def _detour(meter: Meter, query: Query, start: int, goal: int) -> Steps[list[int] | None]:
    space, plan = (
        workspace.acquire(),
        cached_plan(query.chart.kind, accelerate=query.plan.accelerate),
    )
    try:
        meter.left -= space.begin(query.chart.layer, plan.rules, start, goal)
        while (outcome := space.run(max(meter.left, 1))) == PAUSED:
            yield from meter.spend(space.state.work)
        meter.left -= space.state.work
        if outcome != FOUND or space.state.diverted:
            return None
        detour: list[int] = query.world._indices(space.trace(query.world.is_graph)).tolist()
        return detour
    finally:
        space.release()


def _without_loops(path: list[int]) -> Iterator[int]:
    last_visit = {node: index for index, node in enumerate(path)}
    index = 0
    while index < len(path):
        yield path[index]
        index = last_visit[path[index]] + 1
