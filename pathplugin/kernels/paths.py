"""Reading a path out of a search, and pricing it on the world as it is now.

A path is a span of nodes: x and y in turn on a grid, and one index each on a graph.
"""

from pathplugin.kernels.compiler import entry, kernel
from pathplugin.kernels.landmarks import UNREACHED
from pathplugin.kernels.layer import (
    GRAPH,
    NEVER,
    Layer,
    cell_of,
    measure,
    position,
    step_cost,
    takes_link,
)
from pathplugin.kernels.state import BY_EDGE, State, arrival_in, label_of, parent_in
from pathplugin.kernels.structs import Byte, Int32, Span


@entry
def trace(state: State) -> int:
    """Write the way to the closest node at the end of `state.path`, as far back as it fits.

    Returns the number of nodes on the way.
    """
    layer, path = state.layer, state.path
    x, y = cell_of(layer, state.closest)
    count = _put(layer, path, 0, x, y)
    while y * layer.width + x != state.start:
        origin = label_of(state, x, y).origin
        parent_x, parent_y = cell_of(layer, parent_in(origin))
        by_edge = arrival_in(origin) == BY_EDGE
        state.needs_pricing |= by_edge and layer.shape != GRAPH
        if state.jumping and not by_edge:
            count = _put_jump(layer, path, count, x, y, parent_x - x, parent_y - y)
        else:
            count = _put(layer, path, count, parent_x, parent_y)
        x, y = parent_x, parent_y
    return count


@kernel
def _put(layer: Layer, path: Span[Int32], count: int, x: int, y: int) -> int:
    if layer.shape == GRAPH:
        if count < len(path):
            path[len(path) - 1 - count] = y * layer.width + x
    elif 2 * count < len(path):
        path[len(path) - 2 - 2 * count], path[len(path) - 1 - 2 * count] = x, y
    return count + 1


@kernel
def _put_jump(layer: Layer, path: Span[Int32], count: int, x: int, y: int, dx: int, dy: int) -> int:
    """Retrace a jump: back along its run, then back along its sweep."""
    sign_x, sign_y = (dx > 0) - (dx < 0), (dy > 0) - (dy < 0)
    sweep, sweep_x = (abs(dy), 0) if layer.diagonal == NEVER else (min(abs(dx), abs(dy)), sign_x)
    run_x, run_y = abs(dx - sweep * sweep_x), abs(dy) - sweep
    end = len(path) - 2 * count
    if 2 * (run_x + run_y + sweep) <= end:
        end = _put_line(path, end, x, y, sign_x * (run_x > 0), sign_y * (run_y > 0), run_x + run_y)
        _put_line(path, end, x + run_x * sign_x, y + run_y * sign_y, sweep_x, sign_y, sweep)
    return count + run_x + run_y + sweep


@kernel
def _put_line(path: Span[Int32], end: int, x: int, y: int, dx: int, dy: int, steps: int) -> int:
    first = end - 2 * steps
    for index in range(steps):
        path[first + 2 * index] = x + (steps - index) * dx
        path[first + 2 * index + 1] = y + (steps - index) * dy
    return first


@kernel
def node_at(layer: Layer, path: Span[Int32], index: int) -> int:
    if layer.shape == GRAPH:
        return path[index]
    return path[2 * index + 1] * layer.width + path[2 * index]


@entry
def price_steps(layer: Layer, path: Span[Int32], costs: Span[float], by_link: Span[Byte]) -> None:
    """What each step of a path costs now: infinite if it cannot be taken."""
    for index in range(len(costs)):
        node, target = node_at(layer, path, index), node_at(layer, path, index + 1)
        costs[index] = step_cost(layer, node, target)
        by_link[index] = layer.shape != GRAPH and takes_link(layer, node, target)


@entry
def steps_apart(layer: Layer, start: int, goal: int) -> float:
    """A quick guess at the length of a path, in typical steps."""
    x, y = cell_of(layer, start)
    goal_x, goal_y = cell_of(layer, goal)
    (ax, ay, az), (bx, by, bz) = position(layer, x, y), position(layer, goal_x, goal_y)
    cost = layer.min_cost * measure(layer, layer.metric, abs(ax - bx), abs(ay - by), abs(az - bz))
    for landmark in range(layer.landmarks_ready):
        here = layer.landmarks[start * layer.landmark_count + landmark]
        there = layer.landmarks[goal * layer.landmark_count + landmark]
        if max(here, there) < UNREACHED:
            cost = max(cost, abs(here - there) * layer.quantum)
    return cost / layer.typical_cost
