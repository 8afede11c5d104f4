"""Successors that are many steps away, from whichever table suits the shape of the world."""

from pathplugin.accelerators import first_moves
from pathplugin.accelerators.jump_points.jumping import list_jumps, price_jump, retrace_jump
from pathplugin.accelerators.jump_points.table import onward_slot
from pathplugin.accelerators.tables import Records
from pathplugin.engine.best_first import IMPROVEMENT, Problem, Search, offer
from pathplugin.engine.labels import Label, arrival_in, parent_in
from pathplugin.jit import Int32, Span, kernel, prefetch_item, variant_of
from pathplugin.runtime.costs import WIDEST_RATIO
from pathplugin.topology.base import WALKING, Box, Topology, own_ways
from pathplugin.topology.graph import Network
from pathplugin.topology.lattice import IRREGULAR_SHIFT, LINK_SHIFT
from pathplugin.topology.numbering import NO_NODE
from pathplugin.topology.square import EAST, Square

# What the tables offer: nothing, long strides that a heuristic must guide, or the whole way.
NONE, STRIDES, WHOLE_WAY = range(3)


@kernel
def on_offer(world: Topology, tables: Records, start: int, goal: int) -> int:
    """`goal` is `NO_NODE` unless there is just one."""
    return NONE


@kernel
def list_shortcuts(
    world: Topology, problem: Problem, tables: Records, search: Search, box: Box,
    goal: int, node: int, label: Label,
) -> int:  # fmt: skip
    """List a node's far successors, given a box round the targets.

    Returns a cursor over the steps that they do not stand in for.
    """
    return world.ways_from(node)


@kernel
def list_beeline(world: Topology, search: Search, goal: int, node: int, cost: float) -> bool:
    """List just the goal, if one stride leads there for no more than the node's key promised."""
    return False


@kernel
def prefetch_shortcuts(world: Topology, tables: Records, node: int) -> None:
    """Start fetching what `list_shortcuts` will read."""


@kernel
def retrace(world: Topology, path: Span[Int32], end: int, node: int, origin: int) -> int:
    """Write the nodes between a far successor, which has the index `end`, and its origin.

    Returns the index after the parent's. If that is not above 0, they did not fit.
    """
    return end


@variant_of(on_offer)
def _jumps_on_offer(world: Square, tables: Records, start: int, goal: int) -> int:
    can_jump = len(world.overlay.extra) == 0
    return STRIDES if tables.jump_points.ready and can_jump else NONE


@variant_of(list_shortcuts)
def _list_jumps(
    world: Square, problem: Problem, tables: Records, search: Search, box: Box,
    goal: int, node: int, label: Label,
) -> int:  # fmt: skip
    if label.cost > world.min_cost * WIDEST_RATIO:
        return own_ways(world, node)
    seams = list_jumps(
        world, problem, tables.jump_points, search, box, node, label.cost, arrival_in(label.origin)
    )
    links = world.edges.first[node] if world.has_edges else 0
    return seams << IRREGULAR_SHIFT | links << LINK_SHIFT


@variant_of(list_beeline)
def _list_last_jump(world: Square, search: Search, goal: int, node: int, cost: float) -> bool:
    (x, y), (goal_x, goal_y) = world.cell_of(node), world.cell_of(goal)
    steps = world.measure_on_floor(WALKING, abs(goal_x - x) + 0.0, abs(goal_y - y) + 0.0)
    if cost + steps * world.min_cost < search.key * IMPROVEMENT or not world.sides.are_plain:
        return False  # the tables know of something in the way
    cost += price_jump(world, goal, node, EAST)[0]
    is_cheapest = cost * IMPROVEMENT <= search.key
    if is_cheapest:
        offer(world, search, goal, cost, node, EAST)  # only at a seam does the arrival matter
    return is_cheapest


@variant_of(prefetch_shortcuts)
def _prefetch_jumps(world: Square, tables: Records, node: int) -> None:
    prefetch_item(tables.jump_points.onward, onward_slot(node, 0))


@variant_of(retrace)
def _retrace_jump(world: Square, path: Span[Int32], end: int, node: int, origin: int) -> int:
    return retrace_jump(world, path, end, node, parent_in(origin), arrival_in(origin)) + 1


@variant_of(on_offer)
def _first_moves_on_offer(world: Network, tables: Records, start: int, goal: int) -> int:
    is_known = goal != NO_NODE and first_moves.knows_way(world, tables.first_moves, start, goal)
    return WHOLE_WAY if is_known and not world.overlay.is_on else NONE


@variant_of(list_shortcuts)
def _follow_first_moves(
    world: Network, problem: Problem, tables: Records, search: Search, box: Box,
    goal: int, node: int, label: Label,
) -> int:  # fmt: skip
    first_moves.follow(world, tables.first_moves, search, node, goal)
    return 0
