"""A layer: a world as one kind of agent sees it, with its look-up tables.

Node `y * width + x` is the cell (x, y). A graph is laid out `PAGE_SIDE` nodes wide, so that its
nodes fall into pages as cells do. `costs[node]` is the cost of entering, and infinite for a
blocked node.

Directions run clockwise from east: 0 E, 1 SE, 2 S, 3 SW, 4 W, 5 NW, 6 N, 7 NE. Bit `d` of
`moves[node]` says that the step in direction `d` is legal. A blocked cell has moves too, as an
agent may step off it. On hex grids two directions are unused, and the steps depend on whether
the row (or column) is odd.

A graph's edges and a grid's links are chains of `Edge`, starting at `first_edge[node]`; edge 0
ends a chain. Every edge stands at both of its ends, so it can be followed backwards.
"""

import math

from pathplugin.kernels.compiler import kernel, nan_free_kernel, routine
from pathplugin.kernels.structs import Byte, Int16, Int32, Span, Struct, lowest_bit, struct

SQUARE, HEX_ROWS, HEX_COLUMNS, GRAPH = range(4)
NEVER, NO_CORNERS, ONE_CORNER, ALWAYS = range(4)
ZERO, OCTILE, NUDGED_OCTILE, MANHATTAN, HEXAGONAL, EUCLIDEAN = range(6)

EAST, SOUTH, WEST, NORTH = 0, 2, 4, 6
STRAIGHT_MOVES, DIAGONAL_MOVES = 0b01010101, 0b10101010

PAGE_SHIFT = 3
PAGE_SIDE = 1 << PAGE_SHIFT
# Grids are large, and held to 64 bytes of tables a cell. Graphs can afford tighter bounds.
GRID_LANDMARKS, GRAPH_LANDMARKS = 10, 32


@struct
class Step(Struct):
    dx: Int32
    dy: Int32
    length: float
    # Where diagonals cost 1 or 2, zigzags tie with straight lines. Searches for a path break those
    # ties by a length that is a hair nearer to 1.5.
    nudged: float


@struct
class Edge(Struct):
    target: Int32
    next: Int32
    cost_out: float  # infinite where the edge is closed, or leads only the other way
    cost_in: float


@struct
class Layer(Struct):
    shape: int
    width: int
    per_width: float
    height: int
    size: int
    pages_wide: int
    page_count: int
    costs: Span[float]
    min_cost: float  # no step costs less for each unit of its length
    max_cost: float  # no open node costs more
    typical_cost: float
    metric: int  # the tightest distance that no path undercuts

    moves: Span[Byte]
    steps: Span[Step]  # [parity * 8 + direction]
    diagonal: int
    diagonal_cost: float
    shifted_parity: int  # of the hex rows or columns that lie half a cell further

    origin_x: float  # see placement.py
    origin_y: float
    pitch_x: float
    pitch_y: float
    flip_y: bool
    footprint: int

    positions: Span[float]  # of a graph: [node * 3 + axis]
    first_edge: Span[Int32]
    edges: Span[Edge]
    has_edges: bool
    max_degree: int

    regions: Span[Int32]  # see regions.py
    page_regions: Span[Int32]
    regions_planted: int
    regions_ready: bool

    turns: Span[Byte]  # see jump_tables.py
    uniform_turns: Span[Byte]
    jumps: Span[Int16]
    quiet: Span[Byte]
    jumps_ready: bool

    landmarks: Span[Int32]  # see landmarks.py
    landmark_count: int
    landmarks_ready: int
    landmarks_edition: int
    quantum: float

    signposts: Span[Int16]  # see signposts.py
    signposts_ready: bool


@kernel
def cell_of(layer: Layer, node: int) -> tuple[int, int]:
    y = int((node + 0.5) * layer.per_width)  # exact, and quicker than dividing
    return node - y * layer.width, y


@kernel
def cost_of_open(layer: Layer, node: int) -> float:
    """The cost of a node known to be open. Where all cost the same, this saves a cache miss."""
    return layer.min_cost if layer.min_cost == layer.max_cost else layer.costs[node]


@kernel
def contains(layer: Layer, x: int, y: int) -> bool:
    return (x >= 0) & (x < layer.width) & (y >= 0) & (y < layer.height)


@kernel
def page_of(layer: Layer, x: int, y: int) -> int:
    return (y >> PAGE_SHIFT) * layer.pages_wide + (x >> PAGE_SHIFT)


@kernel
def steps_from(layer: Layer, x: int, y: int) -> int:
    """Where a cell's eight steps start in `layer.steps`."""
    return ((x if layer.shape == HEX_COLUMNS else y) & 1) * 8


@kernel
def position(layer: Layer, x: int, y: int) -> tuple[float, float, float]:
    """Where a node lies. For hexes: along its row (or column), and which row that is."""
    if layer.shape == SQUARE:
        return x + 0.0, y + 0.0, 0.0
    if layer.shape == GRAPH:
        at = 3 * (y * layer.width + x)
        return layer.positions[at], layer.positions[at + 1], layer.positions[at + 2]
    along, across = (x, y) if layer.shape == HEX_ROWS else (y, x)
    return along + 0.5 * (across & 1 == layer.shifted_parity), across + 0.0, 0.0


@nan_free_kernel
def measure(layer: Layer, metric: int, dx: float, dy: float, dz: float) -> float:
    """The length of a difference of positions, given as magnitudes."""
    if OCTILE <= metric <= NUDGED_OCTILE:
        diagonal = layer.diagonal_cost if metric == OCTILE else layer.steps[1].nudged
        return max(dx, dy) + (min(diagonal, 2.0) - 1.0) * min(dx, dy)
    if metric == EUCLIDEAN:
        squeeze = 0.75 if HEX_ROWS <= layer.shape <= HEX_COLUMNS else 1.0
        return math.sqrt(dx * dx + squeeze * dy * dy + dz * dz)
    if metric == MANHATTAN:
        return dx + dy + dz
    return max(dy, dx + 0.5 * dy) if metric == HEXAGONAL else 0.0


@kernel
def legal_moves(rule: int, open_around: int) -> int:
    """The moves that a diagonal rule allows, given which neighbours are open."""
    before = open_around << 1
    after = open_around >> 1 | open_around << 7
    passable = 0
    if rule == NO_CORNERS:
        passable = before & after
    elif rule == ONE_CORNER:
        passable = before | after
    elif rule == ALWAYS:
        passable = DIAGONAL_MOVES
    return open_around & (STRAIGHT_MOVES | passable & DIAGONAL_MOVES)


@kernel
def cost_towards(layer: Layer, x: int, y: int, direction: int) -> float:
    """The cost of a cell's neighbour; infinite where there is none."""
    step = layer.steps[steps_from(layer, x, y) + direction]
    if step.length > 0 and contains(layer, x + step.dx, y + step.dy):
        return layer.costs[(y + step.dy) * layer.width + x + step.dx]
    return math.inf


@kernel
def move_cost(layer: Layer, node: int, target: int) -> float:
    """The cost of walking to a neighbouring cell; infinite if that is no legal move."""
    x, y = cell_of(layer, node)
    moves = layer.moves[node]
    while moves:
        step = layer.steps[steps_from(layer, x, y) + lowest_bit(moves)]
        if node + step.dy * layer.width + step.dx == target:
            return step.length * layer.costs[target]
        moves &= moves - 1
    return math.inf


@kernel
def edge_cost(layer: Layer, node: int, target: int) -> float:
    """The cost of the edge or link between two nodes; infinite if none can be taken."""
    index = layer.first_edge[node] if layer.has_edges and layer.costs[target] < math.inf else 0
    while index:
        edge = layer.edges[index]
        if edge.target == target:
            return edge.cost_out
        index = edge.next
    return math.inf


@routine
def step_cost(layer: Layer, node: int, target: int) -> float:
    """The cost of the cheapest single step between two nodes; infinite if there is none."""
    walking = move_cost(layer, node, target) if layer.shape != GRAPH else math.inf
    return min(walking, edge_cost(layer, node, target))


@routine
def takes_link(layer: Layer, node: int, target: int) -> bool:
    """Whether a step between two cells is best made by a link."""
    linking = edge_cost(layer, node, target)
    return linking < math.inf and linking < move_cost(layer, node, target)
