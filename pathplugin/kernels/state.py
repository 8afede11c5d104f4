"""Everything that one search knows, so that it can stop after any node.

What is known of a node is its `Label`. Labels come in pages of 8 × 8 nodes, taken from the
search's current chunk of memory on first touch, so state grows with the area searched.
`pages[page]` is a page's address, or 0. Pages are never wiped: a label counts only if its `stamp`
is the search's own (open) or one more (closed).

A label's `origin` holds the parent, and how the node was entered: in one of the eight directions,
`BY_EDGE`, or `AS_ROOT` (its own parent). After a jump the parent may be far away: the way runs
diagonally (on a 4-way grid, vertically) and then straight.
"""

import ctypes

from pathplugin.kernels.compiler import kernel
from pathplugin.kernels.frontier import Frontier
from pathplugin.kernels.layer import GRAPH, PAGE_SHIFT, PAGE_SIDE, Layer, page_of
from pathplugin.kernels.lowering import viewer
from pathplugin.kernels.structs import Byte, Int32, Span, Struct, prefetch, prefetch_item, struct

IMPROVEMENT = 1 - 1e-12  # less than this is only rounding

# What orders the frontier.
BY_TOTAL, BY_ESTIMATE, BY_DEPTH, BY_RECENCY = range(4)
# Which way steps are priced. A survey fills a landmark's table.
FORWARD, BACKWARD, SURVEY = range(3)
# How a node was entered, if not in a direction.
BY_EDGE, AS_ROOT = 8, 9
# Why the search loop returned.
PAUSED, FOUND, EXHAUSTED, AT_LIMIT, NEEDS_PAGES, NEEDS_ENTRIES, NEEDS_ESTIMATE = range(7)


@struct
class Label(Struct):
    cost: float
    origin: Int32
    stamp: Int32


@struct
class Successor(Struct):
    """A way to a node, listed but not yet compared with the node's label."""

    cost: float
    x: Int32
    y: Int32
    origin: Int32


@struct
class Goal(Struct):
    x: float
    y: float
    z: float
    node: int
    bound: float  # see contest.py
    benched: bool


@struct
class Aim(Struct):
    """Bounds on the nodes that would end the search: their positions and landmark distances."""

    low_x: float
    low_y: float
    low_z: float
    high_x: float
    high_y: float
    high_z: float
    left: int  # the same bounds in whole cells, for jumps
    top: int
    right: int
    bottom: int
    nearest: Span[Int32]  # [landmark]
    farthest: Span[Int32]
    landmarks: int  # how many of them this search trusts
    edition: int
    cheapest: float  # the lowest cost of entering one of the nodes
    via_links: float  # no path that takes a link costs less


@struct
class Rules(Struct):
    """How to search: the caller's options, as numbers."""

    order: int
    travel: int
    metric: int  # of the estimate
    closeness: int  # the metric by which a node is closest to the goal
    weight: float
    discount: float  # keeps a named metric from overestimating
    asks: bool  # Python gives each estimate
    improvement: float  # a seen node is relabelled by a cost below this many times its own
    reopens: bool
    may_jump: bool
    may_use_landmarks: bool
    may_use_regions: bool
    may_hold_rounds: bool
    seed: int  # 0 leaves successors in their order
    node_limit: int
    cost_limit: float
    outlasts_edits: bool  # a flood prunes no moves, as the ways round might be edited away
    landmark: int  # the one that a survey measures from
    mends: bool  # the survey starts from the distances in its table, and only lowers them


@struct
class State(Struct):
    layer: Layer
    rules: Rules
    frontier: Frontier
    aim: Aim

    start: int
    goals: Span[Goal]  # sorted by x
    goal_count: int
    reach: float  # a node this near to a goal ends the search
    reach_metric: int
    scale: float  # turns a distance into an estimate
    jumping: bool
    signposted: bool
    random: int
    rounds_left: int  # see contest.py
    cheapest_found: float

    diverted: bool  # the goal is cut off, and the aim is the closest nodes instead
    home: int  # the start's region
    scan_radius: int  # not 0 while the closest nodes are being looked for
    scan_cursor: int

    successors: Span[Successor]
    pending: int
    relaxed: int  # how many of the pending successors have been dealt with

    pages: Span[int]
    touched: Span[Int32]
    touched_count: int
    first_chunk: int
    chunk_next: int
    chunk_end: int
    stamp: int
    stale: Span[Byte]  # see uprooting.py

    path: Span[Int32]  # see paths.py
    needs_pricing: bool  # the path may not cost what its last label says, or takes a link
    outcome: int
    work: int  # of the last call, in nodes
    expanded: int
    closest: int
    closest_distance: float
    closest_cost: float


LABEL_BYTES = ctypes.sizeof(Label)
PAGE_BYTES = PAGE_SIDE * PAGE_SIDE * LABEL_BYTES
CHUNK_BYTES = 256 * PAGE_BYTES
label_at = viewer(Label)


@kernel
def label_in(page: int, x: int, y: int) -> Label:
    index = (y & (PAGE_SIDE - 1)) << PAGE_SHIFT | x & (PAGE_SIDE - 1)
    return label_at(page + index * LABEL_BYTES)


@kernel
def label_of(state: State, x: int, y: int) -> Label:
    """The label of a node that the search has seen."""
    return label_in(state.pages[page_of(state.layer, x, y)], x, y)


@kernel
def has_seen(state: State, x: int, y: int) -> bool:
    page = state.pages[page_of(state.layer, x, y)]
    return page != 0 and label_in(page, x, y).stamp >= state.stamp


@kernel
def take_page(state: State, page: int) -> int:
    address = state.pages[page] = state.chunk_next
    state.chunk_next += PAGE_BYTES
    state.touched[state.touched_count] = page
    state.touched_count += 1
    return address


@kernel
def forget_labels(state: State) -> None:
    for index in range(state.touched_count):
        state.pages[state.touched[index]] = 0
    state.touched_count = 0
    state.stamp += 2
    state.chunk_next, state.chunk_end = state.first_chunk, state.first_chunk + CHUNK_BYTES


@kernel
def offer(state: State, x: int, y: int, cost: float, parent: int, arrival: int) -> None:
    """List a successor."""
    successor = state.successors[state.pending]
    successor.x, successor.y, successor.cost = x, y, cost
    successor.origin = origin_of(parent, arrival)
    state.pending += 1
    if state.aim.landmarks:
        first = (y * state.layer.width + x) * state.layer.landmark_count
        prefetch_item(state.layer.landmarks, first)
        prefetch_item(state.layer.landmarks, first + state.layer.landmark_count - 1)
    if state.jumping or state.layer.shape == GRAPH:
        page = state.pages[page_of(state.layer, x, y)]
        prefetch(label_in(page if page else state.chunk_next, x, y))


@kernel
def origin_of(parent: int, arrival: int) -> int:
    return parent << 4 | arrival


@kernel
def parent_in(origin: int) -> int:
    return origin >> 4


@kernel
def arrival_in(origin: int) -> int:
    return origin & 15
