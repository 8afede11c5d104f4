"""Putting a walker on a path, and finding the walkers whose routes an edit has touched."""

import math

from pathplugin.kernels.compiler import entry, kernel, routine
from pathplugin.kernels.layer import GRAPH, Layer, cell_of, contains, takes_link
from pathplugin.kernels.paths import node_at
from pathplugin.kernels.placement import cell_under, centre_of
from pathplugin.kernels.structs import Byte, Int32, Span
from pathplugin.kernels.walkers import (
    CAREFUL_CORNERS,
    SAMPLES_PER_CELL,
    WORSENED,
    Walker,
    Waypoint,
    cell_side,
    distance,
    is_clear,
    nearest_on_leg,
    walker_at,
)

_INSIDE = 1 - 1e-6  # of a range, whatever the rounding


@entry
def lay_route(walker: Walker, path: Span[Int32], kept: Span[Int32], to_goal: bool) -> bool:
    """Fill the walker's route, which has room for one more than `kept`, and put it on its way.

    With `to_goal`, the route ends at the goal's very point. The walker may have moved since the
    path was asked for; returns False if it cannot get onto it, and leaves it idle.
    """
    layer, route, length = walker.layer, walker.route, len(kept)
    for index in range(length):
        waypoint, node = route[index], node_at(layer, path, kept[index])
        x, y = cell_of(layer, node)
        waypoint.x, waypoint.y, waypoint.z = centre_of(layer, x, y)
        waypoint.node, waypoint.by_link = node, 0
        if (
            index
            and layer.has_edges
            and layer.shape != GRAPH
            and kept[index] == kept[index - 1] + 1
        ):
            waypoint.by_link = takes_link(layer, route[index - 1].node, node)
    if to_goal:
        length = _end_at(walker, length, walker.goal_x, walker.goal_y)
    elif walker.ends_order and walker.near_enough > 0 and layer.shape != GRAPH:
        length = _edge_into_range(walker, length)
    walker.length, walker.was_from_waypoint = length, math.inf
    walker.next = 0 if layer.shape == GRAPH else _join(walker)
    walker.careful = max(walker.careful - 1, 0)
    return walker.next < walker.length


@kernel
def _edge_into_range(walker: Walker, length: int) -> int:
    """Where the last cell's centre is out of range, its edge may not be. Returns the new length."""
    last = walker.route[length - 1]
    dx, dy = walker.goal_x - last.x, walker.goal_y - last.y
    away = distance(dx, dy)
    short = away - _INSIDE * walker.near_enough
    if away <= walker.near_enough or short >= 2 * cell_side(walker.layer):
        return length
    x, y = last.x + dx * short / away, last.y + dy * short / away
    return _end_at(walker, length, x, y) if is_clear(walker.layer, last.x, last.y, x, y) else length


@routine
def _end_at(walker: Walker, length: int, x: float, y: float) -> int:
    """Move the last waypoint to a point that it sees, or add one there. Returns the new length."""
    before, last = walker.route[max(length - 2, 0)], walker.route[length - 1]
    if last.by_link or not is_clear(walker.layer, before.x, before.y, x, y):
        length += 1
    end = walker.route[length - 1]
    end.x, end.y, end.z, end.node, end.by_link = x, y, 0.0, last.node, 0
    return length


@kernel
def _join(walker: Walker) -> int:
    """The waypoint to head for: the end of the nearest leg, or else the nearest point on it."""
    layer, route = walker.layer, walker.route
    nearest, leg, near_x, near_y = math.inf, 0, route[0].x, route[0].y
    for index in range(1, walker.length if walker.careful < CAREFUL_CORNERS else 0):
        if route[index].by_link:
            break
        x, y = nearest_on_leg(walker, route[index - 1], route[index])
        if distance(x - walker.x, y - walker.y) < nearest:
            nearest, leg, near_x, near_y = distance(x - walker.x, y - walker.y), index, x, y
    if is_clear(layer, walker.x, walker.y, route[leg].x, route[leg].y):
        return leg
    if leg and is_clear(layer, walker.x, walker.y, near_x, near_y):
        route[leg - 1].x, route[leg - 1].y = near_x, near_y
        return leg - 1
    return 0 if is_clear(layer, walker.x, walker.y, route[0].x, route[0].y) else walker.length


@entry
def flag_worsened(
    walkers: Span[int], layer: Layer, version: int, nodes: Span[Int32], marks: Span[Byte]
) -> None:
    """Flag those of a layer's walkers whose route, older than `version`, has yet to cross `nodes`.

    `marks` is zero before and after.
    """
    left = bottom = math.inf
    right = top = -math.inf
    margin = max(layer.pitch_x, layer.pitch_y)
    for index in range(len(nodes)):
        marks[nodes[index]] = 1
        column, row = cell_of(layer, nodes[index])
        x, y, _ = centre_of(layer, column, row)
        left, right = min(left, x - margin), max(right, x + margin)
        bottom, top = min(bottom, y - margin), max(top, y + margin)
    for index in range(len(walkers)):
        walker = walker_at(walkers[index])
        x, y = walker.x, walker.y
        for ahead in range(walker.next, walker.length if walker.version < version else 0):
            end = walker.route[ahead]
            if layer.shape == GRAPH or end.by_link:
                touched = ahead > 0 and marks[end.node] & marks[walker.route[ahead - 1].node] != 0
            else:
                enters_x, leaves_x = _span_within(x, end.x, left, right)
                enters_y, leaves_y = _span_within(y, end.y, bottom, top)
                first, last = max(enters_x, enters_y), min(leaves_x, leaves_y)
                touched = first <= last and _crosses_mark(layer, marks, x, y, end, first, last)
            if touched:
                walker.events |= WORSENED
                break
            x, y = end.x, end.y
    for index in range(len(nodes)):
        marks[nodes[index]] = 0


@kernel
def _span_within(start: float, end: float, low: float, high: float) -> tuple[float, float]:
    """The part of a leg, from 0 to 1, that lies within a range on one axis."""
    if start == end:
        return 0.0, 1.0 if low <= start <= high else -1.0
    one, other = (low - start) / (end - start), (high - start) / (end - start)
    return max(min(one, other), 0.0), min(max(one, other), 1.0)


@kernel
def _crosses_mark(
    layer: Layer, marks: Span[Byte], x: float, y: float, end: Waypoint, first: float, last: float
) -> bool:
    dx, dy = end.x - x, end.y - y
    samples = int(distance(dx, dy) * (last - first) / cell_side(layer) * SAMPLES_PER_CELL) + 1
    for sample in range(samples + 1):
        part = first + (last - first) * sample / samples
        column, row = cell_under(layer, x + dx * part, y + dy * part)
        if contains(layer, column, row) and marks[row * layer.width + column]:
            return True
    return False


@entry
def export_legs(walkers: Span[int], ends: Span[float]) -> int:
    """Write both ends of every leg still to go, as far as they fit. Returns how many there are."""
    count = 0
    for index in range(len(walkers)):
        walker = walker_at(walkers[index])
        x, y = walker.x, walker.y
        for ahead in range(walker.next, walker.length):
            end, at = walker.route[ahead], 4 * count
            if at < len(ends):
                ends[at], ends[at + 1], ends[at + 2], ends[at + 3] = x, y, end.x, end.y
            x, y, count = end.x, end.y, count + 1
    return count
