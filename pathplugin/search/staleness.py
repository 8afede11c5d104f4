"""Which paths an edit may have spoilt: a search's own, or the finished rows of a batch.

A path is still the cheapest if no edit has touched it, and if lower bounds show that no way through
what has become cheaper could beat it.
"""

import math

from pathplugin.accelerators.lower_bound import LowerBound
from pathplugin.accelerators.tables import Records
from pathplugin.jit import Int32, Span, entry, kernel, routine
from pathplugin.runtime.costs import ROUNDING
from pathplugin.search.answer import COMPLETE, EDITED
from pathplugin.search.batch import Batch, Row
from pathplugin.topology.base import EUCLIDEAN, WALKING, Topology, distance_to, step_between
from pathplugin.topology.numbering import NO_NODE

_SCANNED_PER_WORK, _ROWS_PER_WORK, _PRICED_PER_WORK = 48, 3, 4


@entry
def least_through(
    world: Topology, tables: Records, there: LowerBound, onward: LowerBound, start: int, goal: int,
    nodes: Span[Int32],
) -> tuple[float, float, float]:  # fmt: skip
    """Bounds on the ways between a start and a goal, if there is one, that lead over some nodes.

    They are for the whole way, for the part up to the first of them, and for that after the last.
    """
    if world.costs[start] == math.inf:
        return 0.0, 0.0, 0.0
    _cover(world, there, tables, start, nodes, 0, True)
    _cover(world, onward, tables, max(goal, 0), nodes, 0, False)
    whole = before = after = math.inf
    for index in range(len(nodes)):
        if world.costs[nodes[index]] < math.inf:
            first = there.estimate(world, nodes[index])
            last = onward.estimate(world, nodes[index]) if goal != NO_NODE else 0.0
            whole, before, after = min(whole, first + last), min(before, first), min(after, last)
    return whole, before, after


@entry
def doubt_touched(world: Topology, batch: Batch, touched: Span[bool]) -> int:
    """Mark as stale the rows that lead over touched nodes. Each of these returns its work."""
    scanned = 0
    for index in range(batch.done):
        row = batch.row(index)
        if row.shortfall != COMPLETE:  # its reason may have changed
            row.is_stale |= row.goal == NO_NODE or batch.has_reach or touched[row.goal]
        if not row.is_stale:
            for step in range(row.first, row.first + row.length):
                row.is_stale |= touched[world.read_node(batch.numbers, step)]
            scanned += row.length
    return scanned // _SCANNED_PER_WORK + batch.done // _ROWS_PER_WORK


@entry
def doubt_outdone(
    world: Topology, batch: Batch, tables: Records, there: LowerBound, onward: LowerBound,
    eased: Span[Int32], only: int,
) -> int:  # fmt: skip
    """The same for the rows that a way through one of these nodes might beat.

    They lie round the `only` node that has changed, unless that is `NO_NODE`.
    """
    _cover(world, there, tables, eased[0], eased, len(eased), False)
    _cover(world, onward, tables, eased[0], eased, len(eased), True)
    is_dead_end = only != NO_NODE and _is_dead_end(world, only)
    for index in range(batch.done):
        row = batch.row(index)
        has_one_goal = row.goal != NO_NODE and not batch.has_reach
        if row.shortfall != COMPLETE or world.costs[row.start] == math.inf:
            row.is_stale = True
        elif not (row.is_stale or (is_dead_end and has_one_goal and row.goal != only)):
            least = there.estimate(world, row.start)
            if has_one_goal:
                least += onward.estimate(world, row.goal)
            row.is_stale = least * ROUNDING < row.cost or batch.ignores_costs
    return len(eased) // 2 + batch.done // _ROWS_PER_WORK


@entry
def is_dead_end(world: Topology, node: int) -> bool:
    return _is_dead_end(world, node)


@kernel
def _is_dead_end(world: Topology, node: int) -> bool:
    """Easing one makes no way new but those that end there. A cell dug out of a wall often is."""
    ways = world.ways_from(node)
    return ways != 0 and world.next_step(node, ways)[1] == 0


@entry
def doubt_lines(world: Topology, batch: Batch, worsened: Span[Int32]) -> int:
    """The same for the rows whose smoothed lines pass near one of these nodes."""
    looked = 0
    for index in range(batch.done):
        row = batch.row(index)
        first_kept = row.first_index + row.link_count
        for kept in range(first_kept, first_kept + (0 if row.is_stale else row.kept_count - 1)):
            one = world.read_node(batch.numbers, row.first + batch.indices[kept])
            other = world.read_node(batch.numbers, row.first + batch.indices[kept + 1])
            for place in range(len(worsened)):
                node = worsened[place]
                by_node = _apart(world, one, node) + _apart(world, node, other)
                detour = by_node - _apart(world, one, other)
                row.is_stale |= detour <= 2  # no part of a cell is farther than 1 from its centre
            looked += len(worsened)
    return looked // _ROWS_PER_WORK


@entry
def make_do(world: Topology, batch: Batch) -> int:
    """Keep the stale rows as provisional ones: priced, unsmoothed, and cut where they broke."""
    priced = 0
    for index in range(batch.done):
        row = batch.row(index)
        if row.is_stale:
            row.is_provisional, row.kept_count = True, 0
            _price(world, batch, row)
            priced += row.length
    return priced // _PRICED_PER_WORK


@kernel
def _price(world: Topology, batch: Batch, row: Row) -> None:
    row.cost = 0.0
    for step in range(row.first, row.first + row.length - 1):
        node, after = world.read_node(batch.numbers, step), world.read_node(batch.numbers, step + 1)
        cost = step_between(world, node, after)[0]
        if cost == math.inf:
            row.length, row.shortfall = step - row.first + 1, EDITED
            break
        row.cost += cost
    while row.link_count and batch.indices[row.first_index + row.link_count - 1] >= row.length - 1:
        row.link_count -= 1


@routine
def _cover(
    world: Topology, bound: LowerBound, tables: Records, node: int, more: Span[Int32], count: int,
    outward: bool,
) -> None:  # fmt: skip
    bound.metric, bound.scale = WALKING, world.min_cost
    bound.reset(world, tables, True, outward)
    bound.allow_slack()
    bound.cover(world, node)
    for index in range(1, count):
        bound.cover(world, more[index])
    bound.finish()


@kernel
def _apart(world: Topology, one: int, other: int) -> float:
    x, y, z = world.position(other)
    return distance_to(world, EUCLIDEAN, one, x, y, z)
