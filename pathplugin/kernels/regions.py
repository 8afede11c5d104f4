"""Connected regions, as a union-find forest over the nodes.

`regions[node]` is the node's parent in the forest. Regions only ever merge, so one that a new wall
has split stays whole until the next rebuild: nodes of two regions are surely cut off from each
other, and nodes of one region most likely are not.

`page_regions[page]` is a node from the region of all the page's open nodes, or `EMPTY`, or `MIXED`.
"""

import math

from pathplugin.kernels.compiler import entry, kernel
from pathplugin.kernels.layer import (
    GRAPH,
    PAGE_SIDE,
    Layer,
    cell_of,
    page_of,
    steps_from,
)
from pathplugin.kernels.structs import Int32, Span, lowest_bit

EMPTY, MIXED = -1, -2
UNKNOWN = -1


@kernel
def region_of(layer: Layer, node: int) -> int:
    regions = layer.regions
    while regions[node] != node:
        regions[node] = regions[regions[node]]
        node = regions[node]
    return node


@kernel
def home_region(layer: Layer, start: int) -> int:
    """The one region that an agent can reach, even from a blocked start; or `UNKNOWN`."""
    if layer.costs[start] < math.inf:
        return region_of(layer, start)
    if layer.has_edges and layer.first_edge[start] != 0:
        return UNKNOWN
    x, y = cell_of(layer, start)
    home, moves = UNKNOWN, layer.moves[start]
    while moves:
        step = layer.steps[steps_from(layer, x, y) + lowest_bit(moves)]
        moves &= moves - 1
        region = region_of(layer, start + step.dy * layer.width + step.dx)
        if (home != UNKNOWN) & (home != region):
            return UNKNOWN
        home = region
    return home


@entry
def join_regions(layer: Layer, nodes: Span[Int32]) -> None:
    """Join nodes to their neighbours in the forest, which holds the first `regions_planted`.

    A node that is next in order is planted first.
    """
    for index in range(len(nodes)):
        node = nodes[index]
        if node == layer.regions_planted:
            layer.regions[node] = node
            layer.regions_planted += 1
        if layer.costs[node] == math.inf:
            continue
        x, y = cell_of(layer, node)
        moves = layer.moves[node] if layer.shape != GRAPH else 0
        while moves:
            step = layer.steps[steps_from(layer, x, y) + lowest_bit(moves)]
            moves &= moves - 1
            _join(layer, node, node + step.dy * layer.width + step.dx)
        edge = layer.first_edge[node] if layer.has_edges else 0
        while edge:
            link = layer.edges[edge]
            if min(link.cost_out, link.cost_in) + layer.costs[link.target] < math.inf:
                _join(layer, node, link.target)
            edge = link.next
        layer.page_regions[page_of(layer, x, y)] = MIXED


@kernel
def _join(layer: Layer, node: int, neighbour: int) -> None:
    if neighbour < layer.regions_planted and layer.regions[node] != layer.regions[neighbour]:
        one, other = region_of(layer, node), region_of(layer, neighbour)
        layer.regions[max(one, other)] = min(one, other)


@entry
def summarise_pages(layer: Layer, first: int, last: int) -> None:
    for page in range(first, last):
        left, top = page % layer.pages_wide * PAGE_SIDE, page // layer.pages_wide * PAGE_SIDE
        summary = EMPTY
        for y in range(top, min(top + PAGE_SIDE, layer.height)):
            for x in range(left, min(left + PAGE_SIDE, layer.width)):
                if layer.costs[y * layer.width + x] < math.inf:
                    region = region_of(layer, y * layer.width + x)
                    summary = region if (summary == EMPTY) | (summary == region) else MIXED
        layer.page_regions[page] = summary


@entry
def replace_with_regions(layer: Layer, nodes: Span[Int32]) -> None:
    for index in range(len(nodes)):
        nodes[index] = region_of(layer, nodes[index])
