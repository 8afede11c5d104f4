"""What a guide keeps of its search: the pages along its agents' ways, and a lone agent's route."""

import math

import numpy as np

from pathplugin.engine.best_first import Search
from pathplugin.engine.labels import AS_ROOT, arrival_in, has_seen, label_in, label_of, parent_in
from pathplugin.jit import Int32, Span, Struct, entry, kernel, struct
from pathplugin.runtime.memory import zeros
from pathplugin.topology.base import PAGE_SIZE, Topology
from pathplugin.traffic.records import NOWHERE, SOUND, Board
from pathplugin.traffic.routing import Routing
from pathplugin.traffic.tolls import lane_of, lay_route, reverse

_PAGES_AN_AGENT = 8  # keeping this many costs less than finding out which it needs


@struct
class Trace(Struct):
    """A walk to the target from each node that a search wanted, as far as an earlier walk."""

    routing: Routing
    search: Search
    walks: int  # that have begun
    node: int
    route: Span[Int32]
    legs: int
    pages: Span[Int32]
    page_count: int
    page_marks: Span[int]

    def __init__(self, world: Topology, routing: Routing) -> None:
        self.routing, self.route = routing, zeros(world.size, np.int32)
        self.pages = zeros(world.page_count, np.int32)
        self.page_marks = zeros(world.page_count, np.int64)

    @kernel
    def keep(self, page: int) -> None:
        mark = self.routing.board.mark
        if self.page_marks[page] != mark and self.search.labels.pages[page] != 0:
            self.page_marks[page], self.pages[self.page_count] = mark, page
            self.page_count += 1


@entry
def begin(trace: Trace, search: Search) -> None:
    routing, labels = trace.routing, search.labels
    trace.search, trace.node, trace.walks, trace.legs, trace.page_count = search, NOWHERE, 0, 0, 0
    routing.board.mark += 1
    if not routing.is_tolled and labels.touched_count <= _PAGES_AN_AGENT * routing.guide.members:
        trace.walks = routing.wanted_count
        for index in range(labels.touched_count):
            trace.keep(labels.touched[index])


@entry
def walk(world: Topology, trace: Trace, budget: int) -> tuple[bool, int]:
    """Returns whether it is done, and the work."""
    routing, board, labels = trace.routing, trace.routing.board, trace.search.labels
    for work in range(budget):
        node = trace.node
        is_new = node != NOWHERE and board.spots[node].mark != board.mark
        if not (is_new and has_seen(world, labels, node)):
            if trace.walks == routing.wanted_count:
                return True, work
            trace.node, trace.walks = routing.wanted[trace.walks], trace.walks + 1
            continue
        board.spots[node].mark, ways = board.mark, world.ways_from(node)
        trace.keep(world.page_of(node)[0])
        while ways:
            step, ways = world.next_step(node, ways)
            if step.cost < math.inf:
                trace.keep(world.page_of(step.node)[0])
        origin = label_of(world, labels, node).origin
        trace.node, arrival = parent_in(origin), arrival_in(origin)
        if routing.is_tolled and trace.walks == 1 and arrival != AS_ROOT:
            trace.route[trace.legs] = lane_of(node, reverse(world, arrival), trace.node)
            trace.legs += 1
    return False, budget


@entry
def attach(
    board: Board, index: int, directory: Span[int], values: Span[float], route: Span[Int32]
) -> None:
    guide = board.guides[index]
    guide.directory, guide.values, guide.route = directory, values, route


@entry
def copy_tiles(trace: Trace, first: int, last: int) -> None:
    guide, labels = trace.routing.guide, trace.search.labels
    for tile in range(first, last):
        page = trace.pages[tile]
        guide.directory[guide.slot_of(page)] = (page + 1) << 32 | tile
        for place in range(PAGE_SIZE):
            label = label_in(labels, page, place)
            is_seen = label.stamp >= labels.stamp
            guide.values[tile * PAGE_SIZE + place] = label.cost if is_seen else math.inf


@entry
def finish(routing: Routing) -> None:
    lay_route(routing.board, routing.guide)
    routing.guide.state, routing.guide.searched = SOUND, routing.board.round
