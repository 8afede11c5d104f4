"""What a step costs in traffic, and the routes from which that follows.

Tolls spread the routes out, so that opposed streams take different lanes and doors. See Chen,
Harabor, Li and Stuckey, "Traffic Flow Optimisation for Lifelong Multi-Agent Path Finding" (2024).
An agent that is alone pays none, and so takes a cheapest path.
"""

from pathplugin.jit import kernel, variant_of
from pathplugin.topology.base import BY_EDGE, Topology
from pathplugin.topology.lattice import Lattice
from pathplugin.traffic.records import LANES, NO_GUIDE, Board, Guide

# In steps: for each route through a node, for each that comes the other way, and for the target of
# another agent, who would have to step aside. Powers of two keep the frontier's keys tied.
ROUTE_TOLL, AGAINST_TOLL, _HOME_TOLL = 1 / 128, 1 / 4, 1.0
LEAST_STEP = 1e-9  # of a whole way: values must fall along it, even where its edges are free


@kernel
def reverse(world: Topology, direction: int) -> int:
    return direction


@variant_of(reverse)
def _reverse_on_cells(world: Lattice, direction: int) -> int:
    return direction if direction == BY_EDGE else world.opposite(direction)


@kernel
def lane_of(node: int, direction: int, other: int) -> int:
    """The index in `flows` of a step from one node to another. Edges share lanes at random."""
    return node * LANES + (direction if direction < BY_EDGE else other * 0x9E3779B1 >> 29 & 7)


@kernel
def lane_toll(board: Board, lane: int) -> float:
    """For travelling against a lane, in steps."""
    return AGAINST_TOLL * (board.flows[lane] & 0xFFFF)


@kernel
def node_toll(board: Board, guide: Guide, node: int) -> float:
    """For entering a node, in steps."""
    spot = board.spots[node]
    is_a_home = spot.guide != NO_GUIDE and node != guide.target
    return ROUTE_TOLL * spot.routes + _HOME_TOLL * is_a_home


@kernel
def fixed_toll(board: Board, guide: Guide, node: int) -> float:
    """The longer that a node has been fixed, the farther it pays to go round."""
    if not board.is_fixed(node) or node == guide.target:
        return 0.0
    return board.unit * (board.turn - board.spots[node].fixed_from + 1.0) ** 2


@kernel
def lay_route(board: Board, guide: Guide) -> None:
    for leg in range(len(guide.route)):
        board.flows[guide.route[leg]] += 1
        board.spots[guide.route[leg] // LANES].routes += 1
    guide.laid = len(guide.route)


@kernel
def lift_leg(board: Board, guide: Guide) -> None:
    board.flows[guide.route[guide.passed]] -= 1
    board.spots[guide.route[guide.passed] // LANES].routes -= 1
    guide.passed += 1


@kernel
def lift_route(board: Board, guide: Guide) -> int:
    """Returns the work."""
    legs = guide.laid - guide.passed
    for _ in range(legs):
        lift_leg(board, guide)
    guide.passed = guide.laid = 0
    return legs // 8
