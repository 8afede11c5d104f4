"""Questions whose answers are nodes."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.jit import Int32, Span, entry, kernel, routine
from pathplugin.runtime import checks
from pathplugin.search.questions.asking import own_answers, shaped_indices, view_of
from pathplugin.search.questions.reach import ANYWHERE, Reach, reach_of
from pathplugin.topology.base import BY_EDGE, EUCLIDEAN, PAGE_SIDE, Box, Topology, distance_to
from pathplugin.topology.numbering import Node, Nodes
from pathplugin.topology.tiling import position_beyond
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.view import View
from pathplugin.worlds.world import World, check_world

_NO_REACH = Reach()
_FARTHEST = 2**24  # cells outside the world
_TRIES = 4  # for each random node, before all the nodes that will do are listed


def neighbors(
    world: World, node: ArrayLike, *, profile: Profile | None = None
) -> tuple[Nodes, NDArray[np.float64]]:
    """The nodes one step away, links included, and each step's cost.

    For an array of nodes, each has a row. Short rows are filled up with the node itself, at `inf`.
    """
    check_world(world)
    topology, numbering = view_of(world, profile).topology, world.numbering
    length = topology.NODE_LENGTH
    if numbering.is_one(node):
        index, count, room = numbering.index(node), BY_EDGE, 0
        while count > room:
            room = count
            nodes = np.empty((room, length) if length > 1 else room, np.int32)
            count = _list_one(topology, index, nodes, costs := np.empty(room))
        return nodes[:count], costs[:count]
    indices = shaped_indices(world, node)
    shape = *indices.shape, _list_each(topology, indices, indices, np.empty(0))
    nodes, costs = np.empty((*shape, length) if length > 1 else shape, np.int32), np.empty(shape)
    _list_each(topology, indices, nodes, costs)
    return nodes, costs


def nearest_open(
    world: World, node: ArrayLike, *, reachable_from: Node = None, profile: Profile | None = None
) -> Any:
    """The open node that is nearest by straight line, or None; or one for each of an array.

    A cell may lie outside the grid.
    """
    if own := own_answers(world):
        return own.nearest_open(world, node, reachable_from, profile)
    view, numbering = view_of(world, profile), world.numbering
    reach, start = _reach_from(world, view, reachable_from)
    given = checks.numbers("node", list(node) if isinstance(node, set | frozenset) else node)
    indices = numbering.indices(given, strays=not world.is_graph)
    beyond = np.zeros((len(indices), 2), np.int32)  # how many columns and rows outside each lies
    if indices.min(initial=0) < 0:
        cells = given.reshape(len(indices), -1).astype(float)
        sizes = np.array(numbering.shape[::-1])
        for axis in map("xy".index, getattr(world, "wrap", None) or ""):
            cells[:, axis] %= sizes[axis]
        inside = cells.clip(0, sizes - 1)
        indices, offsets = numbering.indices(inside), (cells - inside)[:, :2]
        beyond[:] = offsets / np.maximum(abs(offsets).max(axis=1, keepdims=True) / _FARTHEST, 1)
    if not _find_nearest(view.topology, reach, start, Box(), indices, beyond):
        return None
    nearest: Any = numbering.nodes(indices).reshape(given.shape)
    if not numbering.is_one(given):
        return nearest
    return tuple(nearest.tolist()) if nearest.ndim else int(nearest)


def random_nodes(
    world: World, count: int, *, reachable_from: Node = None, profile: Profile | None = None,
    seed: int | np.random.Generator | None = None,
) -> Nodes:  # fmt: skip
    """An array of open nodes. Each draw is fair and independent, so a node may come up twice."""
    own, count = own_answers(world), checks.whole("count", count, 0)
    if not (seed is None or isinstance(seed, np.random.Generator)):
        seed = checks.whole("seed", seed, -(2**64)) % 2**65
    random = np.random.default_rng(seed)
    if own:
        return own.random_nodes(world, count, reachable_from, profile, random)  # type: ignore[no-any-return]
    view = view_of(world, profile)
    topology, (reach, start) = view.topology, _reach_from(world, view, reachable_from)
    tries = min(_TRIES * count + 64, topology.size)
    nodes = random.integers(topology.size, size=tries, dtype=np.int32)
    if _keep_reachable(topology, reach, start, nodes) < count:
        nodes = np.arange(topology.size, dtype=np.int32)
        nodes = nodes[: _keep_reachable(topology, reach, start, nodes)]
        if len(nodes) == 0:
            where = "" if start == ANYWHERE else f" that can be reached from {reachable_from}"
            raise ValueError(f"there is no open node{where} to choose from")
        nodes = random.choice(nodes, count)
    return world.numbering.nodes(nodes[:count])


def _reach_from(world: World, view: View, node: Node) -> tuple[Reach, int]:
    start = ANYWHERE if node is None else world.numbering.index(node)
    return _NO_REACH if node is None else reach_of(view), start


@kernel
def _count_steps(world: Topology, node: int) -> int:
    count, ways = 0, world.ways_from(node)
    while ways:
        step, ways = world.next_step(node, ways)
        count += step.cost < math.inf and step.node != node
    return count


@routine
def _list_neighbours(
    world: Topology, node: int, nodes: Span[Int32], costs: Span[float], first: int
) -> int:
    """Write them from the index `first` on, and return the index after the last."""
    end, ways = first, world.ways_from(node)
    while ways:
        step, ways = world.next_step(node, ways)
        if step.cost < math.inf and step.node != node:
            # A link may lead where a step does, and so may two steps round a narrow world.
            place = first if world.HAS_CELLS and _may_repeat(world, step.direction) else end
            while place < end and world.read_node(nodes, place) != step.node:
                place += 1
            world.write_node(nodes, place, step.node)
            costs[place] = step.cost if place == end else min(step.cost, costs[place])
            end += place == end
    return end


@kernel
def _may_repeat(world: Topology, direction: int) -> bool:
    return direction == BY_EDGE or not world.is_flat()


@entry
def _list_one(world: Topology, node: int, nodes: Span[Int32], costs: Span[float]) -> int:
    """Returns how many neighbours there are; or, if they might not fit, the room that they need."""
    room = _count_steps(world, node)
    return room if room > len(costs) else _list_neighbours(world, node, nodes, costs, 0)


@entry
def _list_each(world: Topology, given: Span[Int32], nodes: Span[Int32], costs: Span[float]) -> int:
    """With no room in `costs`, it only finds how long a row must be."""
    room, most = len(costs) // max(len(given), 1), 0
    for index in range(len(given)):
        node, first = given[index], index * room
        if room == 0:
            most = max(most, _count_steps(world, node))
            continue
        for place in range(_list_neighbours(world, node, nodes, costs, first), first + room):
            world.write_node(nodes, place, node)
            costs[place] = math.inf
    return most


@entry
def _keep_reachable(world: Topology, reach: Reach, start: int, nodes: Span[Int32]) -> int:
    """Move them to the front, and count them."""
    count = 0
    for index in range(len(nodes)):
        nodes[count] = nodes[index]
        count += reach.leads(world, start, nodes[index])
    return count


@entry
def _find_nearest(
    world: Topology, reach: Reach, start: int, box: Box, nodes: Span[Int32], beyond: Span[Int32]
) -> bool:
    """Replace each node, and return whether there is any to replace it with."""
    for index in range(len(nodes)):
        x, y, z = position_beyond(world, nodes[index], beyond[2 * index], beyond[2 * index + 1])
        box.left, box.top = box.right, box.bottom = world.cell_of(nodes[index])
        nodes[index] = _nearest(world, reach, start, box, x, y, z)
        if nodes[index] < 0:
            return False
    return True


@kernel
def _nearest(
    world: Topology, reach: Reach, start: int, box: Box, x: float, y: float, z: float
) -> int:
    """Look in a margin round the box, which doubles in width until it is enough."""
    nearest, best, margin = math.inf, -1, 0
    while True:
        left, top, right, bottom = world.window(box, margin)
        for first_row in range(top & -PAGE_SIDE, bottom + 1, PAGE_SIDE):
            for column in range(left & -PAGE_SIDE, right + 1, PAGE_SIDE):
                if not reach.may_enter(world, start, first_row * world.width + column):
                    continue
                first, last = max(column, left), min(column + PAGE_SIDE - 1, right)
                for row in range(max(first_row, top), min(first_row + PAGE_SIDE, bottom + 1)):
                    for node in range(row * world.width + first, row * world.width + last + 1):
                        if reach.leads(world, start, node):
                            distance = distance_to(world, EUCLIDEAN, node, x, y, z)
                            if distance < nearest:
                                nearest, best = distance, node
        is_everywhere = (right - left + 1) * (bottom - top + 1) == world.size
        if nearest == 0 or is_everywhere or world.cells_within(nearest) <= margin:
            return best
        margin = min(2 * margin + 1, world.cells_within(nearest))
