"""A graph of waypoints or navmesh centres."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.runtime import checks
from pathplugin.runtime.checks import HIGHEST_COST, LOWEST_COST
from pathplugin.runtime.costs import edge_costs
from pathplugin.topology.base import typical_cost
from pathplugin.topology.edges import Edges, Ways
from pathplugin.topology.edits import Edit
from pathplugin.topology.graph import Network, find_nearest
from pathplugin.topology.numbering import GraphNumbering
from pathplugin.worlds.profile import ProfileKey
from pathplugin.worlds.view import View
from pathplugin.worlds.views import Views
from pathplugin.worlds.world import World

CostFunction = Callable[[Any, Any], float]


class Graph(World):
    """Nodes are the indices of `positions`, which are 2-D or 3-D; `edges` are pairs of them.

    `costs` is a number for each edge, or a function of its two positions; the default is their
    distance. An edge may cost 0; `inf` closes it. Of parallel edges, the cheapest counts.
    """

    __slots__ = ("_costs_when_open", "_directed", "_edges", "_network", "_positions")

    is_graph = True
    numbering: GraphNumbering
    _positions: NDArray[np.float64]

    def __init__(
        self,
        positions: ArrayLike,
        edges: ArrayLike,
        *,
        costs: ArrayLike | CostFunction | None = None,
        directed: bool = False,
    ) -> None:
        shape = checks.numbers("positions", positions).shape
        if len(shape) != 2 or shape[0] == 0 or shape[1] not in (2, 3):
            raise ValueError(f"positions must be one or more 2-D or 3-D points, not shape {shape}")
        points = _checked_points("positions", positions, shape[1])
        self._directed = checks.flag("directed", directed)
        self._network = network = Network(points)
        self.numbering = GraphNumbering()
        self._number(shape[0])

        listed = checks.numbers("edges", edges)
        if listed.size and (listed.ndim != 2 or listed.shape[1] != 2):
            raise ValueError(f"edges must be pairs of nodes, not of the shape {listed.shape}")
        pairs = self.numbering.indices(listed).astype(np.int64).reshape(-1, 2)
        forward = self._price(pairs, costs)
        backward = np.full(len(pairs), math.inf) if directed else forward
        network.edges = self._edges = Edges(network.size, pairs, forward, backward)
        network.has_edges, network.min_cost = True, _lowest_ratio(forward, self._lengths(pairs))
        self._sample_costs()
        self._costs_when_open: dict[tuple[int, int], float] = {}
        self.views = Views(View(network), _refuse_profile)

    @classmethod
    def from_adjacency(
        cls,
        positions: ArrayLike,
        adjacency: Sequence[Iterable[int]] | Mapping[int, Iterable[int]],
        *,
        costs: Any = None,
    ) -> Self:
        """A graph in which node `n` leads to each of `adjacency[n]`.

        `costs` may be shaped like `adjacency`. If every edge is listed from both of its ends,
        edits apply to both directions by default, as in an undirected graph.
        """
        rows = adjacency.items() if isinstance(adjacency, Mapping) else enumerate(adjacency)
        neighbours = {node: list(row) for node, row in rows}
        edges = [(node, other) for node, row in neighbours.items() for other in row]
        if isinstance(costs, Mapping):
            costs = [costs.get(node, ()) for node in neighbours]
        if isinstance(costs, Iterable) and (costs := list(costs)) and np.ndim(costs[0]):
            if [*map(len, costs)] != [*map(len, neighbours.values())]:
                raise ValueError("costs must have one number for each neighbour in adjacency")
            costs = [cost for row in costs for cost in row]
        graph = cls(positions, edges, costs=costs, directed=True)
        graph._directed = set(edges) != {edge[::-1] for edge in edges}
        return graph

    @property
    def positions(self) -> NDArray[np.float64]:
        """A read-only array of every node's position."""
        return self._positions

    @property
    def directed(self) -> bool:
        return self._directed

    def nearest(self, point: ArrayLike) -> int:
        """The node nearest to a point."""
        checked = checks.points("point", point, self._network.axes)
        if checked.ndim != 1:
            raise ValueError(f"expected one point, not an array of the shape {checked.shape}")
        x, y, z = (*checked.tolist(), 0.0)[:3]
        return find_nearest(self._network, len(self), x, y, z)

    def to_world(self, node: ArrayLike) -> Any:
        """The position of a node, or an array of them."""
        points = self._network.waypoints(self.numbering.indices(node))
        return points if np.ndim(node) else tuple(points[0].tolist())

    def edge_cost(self, a: int, b: int) -> float:
        """The cost of going from `a` to `b`; `inf` if that way is closed."""
        return self._edges.cost(*self._edge(a, b))

    def add_node(self, position: ArrayLike) -> Any:
        """Add a node with no edges, and return its index; or those of an array of them."""
        network, first = self._network, len(self)
        points = _checked_points("position", position, network.axes)
        nodes = np.arange(first, first + points.size // network.axes, dtype=np.int32)
        count = first + len(nodes)
        try:
            if count > network.size:
                network.make_room(count)
                self.views.invalidate()
            network.array("positions")[first:count, : network.axes] = points
            network.array("costs")[first:count] = 1
            self._number(count)
            self.views.version += 1
            self.views.plain.note(Edit(nodes, nodes[:0], nodes, True, True, False, False))
        except BaseException:
            network.array("costs")[len(self) :] = math.inf
            self._number(len(self))
            self.views.invalidate()
            raise
        return first if points.ndim == 1 else nodes

    def add_edge(
        self, a: int, b: int, cost: float | None = None, *, two_way: bool | None = None
    ) -> None:
        """Join two nodes, by default at their distance. Of parallel edges, the cheapest counts."""
        way, room = (self.numbering.index(a), self.numbering.index(b)), len(self._edges.table)
        if way[0] == way[1]:
            raise ValueError(f"an edge joins two nodes, but both of its ends are {a}")
        price = self._length(way) if cost is None else _one_cost(cost)
        ways = self._ways(way, two_way)
        self._reprice({each: min(price, self._edges.cost(*each)) for each in ways})
        if len(self._edges.table) > room:
            self._sample_costs()

    def set_edge_cost(self, a: int, b: int, cost: float, *, two_way: bool | None = None) -> None:
        """Reprice an edge: both ways in an undirected graph, unless `two_way` says otherwise."""
        self._reprice(dict.fromkeys(self._ways(self._edge(a, b), two_way), _one_cost(cost)))

    def close_edge(self, a: int, b: int, *, two_way: bool | None = None) -> None:
        self.set_edge_cost(a, b, math.inf, two_way=two_way)

    def open_edge(self, a: int, b: int, *, two_way: bool | None = None) -> None:
        """Give a closed edge its last cost back; its length, if it never had one."""
        ways = self._ways(self._edge(a, b), two_way)
        closed = [way for way in ways if self._edges.cost(*way) == math.inf]
        if closed:
            length = self._length(closed[0])
            self._reprice({way: self._costs_when_open.get(way, length) for way in closed})

    def __len__(self) -> int:
        return len(self._positions)

    def __repr__(self) -> str:
        return f"<Graph of {len(self)} nodes>"

    def to_data(self) -> dict[str, Any]:
        return {
            "positions": self._positions.copy(),
            "ways": self._edges.ways(),
            "directed": self._directed,
            "costs_when_open": self._costs_when_open,
            "attributes": vars(self),
        }

    def from_data(  # type: ignore[override]
        self, positions: ArrayLike, ways: Ways, directed: bool,
        costs_when_open: dict[tuple[int, int], float], attributes: dict[str, Any],
    ) -> None:  # fmt: skip
        Graph.__init__(self, positions, ways[0], costs=ways[1], directed=True)
        self._directed, self._costs_when_open = directed, dict(costs_when_open)
        vars(self).update(attributes)

    def _number(self, count: int) -> None:
        positions = self._network.array("positions")[:count, : self._network.axes]
        positions.flags.writeable = False
        self.numbering.count(positions)
        self._positions = positions

    def _sample_costs(self) -> None:
        usual = typical_cost(self._edges.array("table")["cost"])
        self._network.typical_cost = max(usual, LOWEST_COST)

    def _price(self, pairs: NDArray[np.int64], costs: Any) -> NDArray[np.float64]:
        if costs is None:
            return self._lengths(pairs)
        if callable(costs):
            positions = self.positions
            costs = [costs(positions[a], positions[b]) for a, b in pairs.tolist()]
        prices = edge_costs("costs", costs)
        if prices.shape not in ((), (len(pairs),)):
            raise ValueError(f"got costs of the shape {prices.shape} for {len(pairs)} edges")
        return np.broadcast_to(prices, len(pairs))

    def _lengths(self, pairs: NDArray[Any]) -> NDArray[np.float64]:
        points = self._network.array("positions")
        offsets = points.take(pairs[:, 0], axis=0) - points.take(pairs[:, 1], axis=0)
        lengths: NDArray[np.float64] = np.linalg.norm(offsets, axis=1)
        return lengths

    def _length(self, way: tuple[int, int]) -> float:
        return float(self._lengths(np.array([way]))[0])

    def _edge(self, a: int, b: int) -> tuple[int, int]:
        way = self.numbering.index(a), self.numbering.index(b)
        if not self._edges.find(*way):
            raise ValueError(f"there is no edge between the nodes {a} and {b}")
        return way

    def _ways(self, way: tuple[int, int], two_way: bool | None) -> list[tuple[int, int]]:
        both = not self._directed if two_way is None else checks.flag("two_way", two_way)
        return [way, way[::-1]] if both else [way]

    def _reprice(self, costs: dict[tuple[int, int], float]) -> None:
        """Give one or both ways of an edge new costs, as one edit."""
        way, network = next(iter(costs)), self._network
        before = {each: self._edges.cost(*each) for each in (way, way[::-1])}
        after = before | costs
        if after == before and self._edges.find(*way):
            return
        ratio = _lowest_ratio(np.array([min(after.values())]), self._lengths(np.array([way])))
        undercuts = ratio < network.min_cost
        self._costs_when_open |= {
            each: cost for each, cost in before.items() if cost < math.inf == after[each]
        }
        try:
            network.min_cost = min(network.min_cost, ratio)
            edit = self._edges.set_costs(*way, *after.values())
            self.views.version += 1
            self.views.plain.note(edit._replace(undercuts=undercuts))
        except BaseException:
            self.views.invalidate()
            raise


def _checked_points(name: str, points: ArrayLike, axes: int) -> NDArray[np.float64]:
    checked = checks.points(name, points, axes)
    if checked.ndim > 2:
        raise ValueError(f"{name} must be a point or a list of them, not shape {checked.shape}")
    if np.abs(checked).max(initial=0) > HIGHEST_COST:
        raise ValueError(f"{name} must lie within ±{HIGHEST_COST:g}")
    return checked


def _one_cost(cost: float) -> float:
    if (checked := edge_costs("cost", cost)).ndim:
        raise TypeError(f"cost must be one number, not {cost!r}")
    return float(checked)


def _refuse_profile(key: ProfileKey) -> NoReturn:
    raise ValueError(f"{key.profile()} needs a grid: a graph has no footprints or terrain")


def _lowest_ratio(costs: NDArray[np.float64], lengths: NDArray[np.float64]) -> float:
    """The factor that keeps straight-line distance from overestimating any of these edges."""
    ratios = costs[lengths > 0] / lengths[lengths > 0]
    return float(ratios.min(initial=HIGHEST_COST))
