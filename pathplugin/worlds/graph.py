"""A graph of waypoints or navmesh centres."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin import checks
from pathplugin.kernels import placement
from pathplugin.kernels.cells import HIGHEST_COST, LOWEST_COST
from pathplugin.kernels.layer import EUCLIDEAN, GRAPH, PAGE_SIDE
from pathplugin.workspace import Nodes
from pathplugin.worlds.chart import Chart, new_layer
from pathplugin.worlds.edges import Edges
from pathplugin.worlds.tables import typical_cost
from pathplugin.worlds.world import Node, World

CostFunction = Callable[[Any, Any], float]


class Graph(World):
    """Nodes are the indices of `positions`, which are 2-D or 3-D; `edges` are pairs of them.

    `costs` is a number for each edge, or a function of its two positions; the default is their
    distance. An edge may cost 0; `inf` closes it. Of parallel edges, the cheapest counts.
    """

    is_graph = True
    _count: int
    _points: NDArray[np.float64]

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
        self._count, self._axes = shape
        # Padded to three axes, and to whole rows of the layer.
        self._points = np.zeros((-(-self._count // PAGE_SIDE) * PAGE_SIDE, 3))
        self._points[: self._count, : self._axes] = checks.points("positions", positions, shape[1])
        if np.abs(self._points).max() > HIGHEST_COST:
            raise ValueError(f"positions must lie within ±{HIGHEST_COST:g}")
        self._directed = checks.flag("directed", directed)

        listed = checks.numbers("edges", edges)
        if listed.size and (listed.ndim != 2 or listed.shape[1] != 2):
            raise ValueError(f"edges must be pairs of nodes, not of the shape {listed.shape}")
        pairs = self._indices(listed).astype(np.int64).reshape(-1, 2)
        forward = self._price(pairs, costs)
        backward = np.full(len(pairs), math.inf) if directed else forward
        self._edges = Edges(len(self._points), pairs, forward, backward)
        self._costs_when_open: dict[tuple[int, int], float] = {}
        self._cost_per_length = _lowest_ratio(forward, self._lengths(pairs))
        self._make_chart()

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
            costs = [costs[node] for node in neighbours]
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
        positions = self._points[: self._count, : self._axes]
        positions.flags.writeable = False
        return positions

    @property
    def directed(self) -> bool:
        return self._directed

    def nearest(self, point: ArrayLike) -> int:
        """The node nearest to a point."""
        checked = checks.points("point", point, self._axes)
        if checked.ndim != 1:
            raise ValueError(f"expected one point, not an array of the shape {checked.shape}")
        x, y, z = (*checked.tolist(), 0.0)[:3]
        return placement.find_nearest_node(self._chart.layer, self._count, x, y, z)

    def to_world(self, node: ArrayLike) -> Any:
        """The position of a node, or an array of them."""
        points = self._waypoints(self._indices(node), self._chart)
        return points if np.ndim(node) else tuple(points[0].tolist())

    def edge_cost(self, a: int, b: int) -> float:
        """The cost of going from `a` to `b`; `inf` if that way is closed."""
        return self._edges.cost(*self._edge(a, b))

    def set_edge_cost(self, a: int, b: int, cost: float, *, two_way: bool | None = None) -> None:
        """Reprice an edge: both ways in an undirected graph, unless `two_way` says otherwise."""
        price = checks.edge_costs("cost", cost)
        for way in self._ways(a, b, two_way):
            self._reprice(way, float(price))

    def close_edge(self, a: int, b: int, *, two_way: bool | None = None) -> None:
        self.set_edge_cost(a, b, math.inf, two_way=two_way)

    def open_edge(self, a: int, b: int, *, two_way: bool | None = None) -> None:
        """Give a closed edge its last cost back; its length, if it never had one."""
        for way in self._ways(a, b, two_way):
            if self._edges.cost(*way) == math.inf:
                length = float(self._lengths(np.array([way]))[0])
                self._reprice(way, self._costs_when_open.pop(way, length))

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<Graph of {self._count} nodes>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_chart"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(copy.deepcopy(state))
        self._make_chart()

    def _make_chart(self) -> None:
        layer = new_layer(GRAPH, PAGE_SIDE, len(self._points) // PAGE_SIDE, EUCLIDEAN)
        layer.positions = self._points
        layer.costs = np.where(np.arange(layer.size) < self._count, 1.0, math.inf)
        layer.min_cost = self._cost_per_length
        layer.typical_cost = max(typical_cost(self._edges.table["cost_out"]), LOWEST_COST)
        self._edges.lend_to(layer)
        self._chart = Chart(layer)

    def _price(self, pairs: NDArray[np.int64], costs: Any) -> NDArray[np.float64]:
        if costs is None:
            return self._lengths(pairs)
        if callable(costs):
            positions = self.positions
            costs = [costs(positions[a], positions[b]) for a, b in pairs.tolist()]
        prices = checks.edge_costs("costs", costs)
        if prices.shape not in ((), (len(pairs),)):
            raise ValueError(f"got costs of the shape {prices.shape} for {len(pairs)} edges")
        return np.broadcast_to(prices, len(pairs))

    def _lengths(self, pairs: NDArray[Any]) -> NDArray[np.float64]:
        offsets = self._places(pairs[:, 0]) - self._places(pairs[:, 1])
        lengths: NDArray[np.float64] = np.linalg.norm(offsets, axis=1)
        return lengths

    def _edge(self, a: int, b: int) -> tuple[int, int]:
        way = self._index(a), self._index(b)
        if not self._edges.find(*way):
            raise ValueError(f"there is no edge between the nodes {a} and {b}")
        return way

    def _ways(self, a: int, b: int, two_way: bool | None) -> list[tuple[int, int]]:
        way = self._edge(a, b)
        return [way, way[::-1]] if (not self._directed if two_way is None else two_way) else [way]

    def _reprice(self, way: tuple[int, int], cost: float) -> None:
        before = self._edges.cost(*way)
        if cost == before:
            return
        if cost == math.inf:
            self._costs_when_open[way] = before
        ratio = _lowest_ratio(np.array([cost]), self._lengths(np.array([way])))
        self._chart.layer.min_cost = self._cost_per_length = min(self._cost_per_length, ratio)
        self._chart.note(self._edges.set_cost(*way, cost, two_way=False))

    def _is_one(self, nodes: Any) -> bool:
        return type(nodes) is int or np.ndim(nodes) == 0

    def _index(self, node: Node) -> int:
        if type(node) is int and 0 <= node < self._count:
            return node
        if isinstance(node, np.integer):
            return self._index(int(node))
        if np.ndim(node):
            raise ValueError(
                f"a graph's node is one index, not {node!r}: use graph.nearest(point) to find "
                "the node nearest to a point, or AnyOf for several goals"
            )
        return int(self._indices(node)[0])

    def _indices(self, nodes: ArrayLike) -> Nodes:
        indices = checks.numbers("nodes", nodes).reshape(-1)
        missing = ~((indices >= 0) & (indices < self._count) & (indices == np.floor(indices)))
        if missing.any():
            raise ValueError(
                f"there is no node {indices[missing][0]}: the graph has {self._count} nodes, "
                f"numbered 0 to {self._count - 1}"
            )
        return indices.astype(np.int32)

    def _nodes(self, indices: NDArray[Any]) -> Nodes:
        return indices.astype(np.int32)

    def _waypoints(self, nodes: Nodes, chart: Chart) -> NDArray[np.float64]:
        return self._points.take(nodes, axis=0)[:, : self._axes].copy()

    def _locate(self, point: Any, chart: Chart) -> tuple[Node, tuple[float, ...], bool]:
        return self.nearest(point), tuple(map(float, point)), False

    def _unscaled(
        self, point: tuple[float, ...], distance: float, chart: Chart
    ) -> tuple[tuple[float, ...], float]:
        return (*point, 0.0)[:3], distance

    def _places(self, indices: NDArray[Any]) -> NDArray[np.float64]:
        return self._points.take(indices, axis=0)

    def _within(self, index: int, distance: float) -> Nodes:
        nodes = np.arange(self._count, dtype=np.int32)
        return nodes[self._distances(nodes, index) <= distance]

    def _shaped(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values.reshape(-1)[: self._count]

    def _position(self, index: int) -> Any:
        return self.positions[index]


def _lowest_ratio(costs: NDArray[np.float64], lengths: NDArray[np.float64]) -> float:
    """The factor that keeps straight-line distance from overestimating any of these edges."""
    ratios = costs[lengths > 0] / lengths[lengths > 0]
    return float(ratios.min(initial=HIGHEST_COST))
