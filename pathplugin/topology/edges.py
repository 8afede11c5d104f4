"""A graph's edges, or a grid's links.

A node's edges are a chain through `table`, starting at `first[node]`; edge 0 ends a chain. Every
edge stands at both of its ends, so it can be followed backwards. Each step of a change leaves
sound chains behind, so that an interruption breaks nothing.
"""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Int32, Span, Struct, struct
from pathplugin.topology.edits import Edit
from pathplugin.topology.numbering import Nodes

# Each edge in each direction, open or not: an array of its two ends, and one of its cost.
Ways = tuple[NDArray[np.int64], NDArray[np.float64]]
_NO_WAYS: Ways = np.empty((0, 2), np.int64), np.empty(0)


@struct
class Edge(Struct):
    target: Int32
    next: Int32
    cost: float  # infinite where the edge is closed, or leads only the other way
    cost_back: float


@struct
class Edges(Struct):
    """Parallel edges count as the cheapest of them, and loops are dropped."""

    first: Span[Int32]
    table: Span[Edge]
    max_degree: int
    least_ratio: float  # no link has cost less, for each column and row between its ends

    def __init__(
        self, size: int, pairs: NDArray[np.int64], forward: NDArray[Any], backward: NDArray[Any]
    ) -> None:
        sources, targets = pairs.T.reshape(-1), pairs[:, ::-1].T.reshape(-1)
        keys = sources * size + targets
        order = np.flatnonzero(sources != targets)
        order = order[np.argsort(keys[order])]
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        sources = sources[order[starts]]

        self.table = table = _closed_edges(len(starts) + 1)
        edges = table[1:]
        edges["target"] = targets[order[starts]]
        edges["cost"] = np.minimum.reduceat(np.concatenate([forward, backward])[order], starts)
        edges["cost_back"] = np.minimum.reduceat(np.concatenate([backward, forward])[order], starts)
        edges["next"] = np.where(np.diff(sources, append=-1) == 0, np.arange(len(edges)) + 2, 0)
        firsts = np.flatnonzero(np.diff(sources, prepend=-1))
        self.first = first = np.zeros(size, np.int32)
        first[sources[firsts]] = firsts + 1
        self.max_degree = int(np.diff(firsts, append=len(edges)).max(initial=0))
        self.least_ratio = math.inf
        self._spare: list[int] = []

    @classmethod
    def from_ways(cls, size: int, ways: Ways = _NO_WAYS) -> Self:
        return cls(size, *ways, np.full(len(ways[1]), math.inf))

    def ways(self) -> Ways:
        return list_ways(self.array("first"), self.array("table"))

    def find(self, node: int, target: int) -> int:
        """The index of the edge between two nodes, open or not; 0 if there is none."""
        targets = self.array("table")["target"]
        return next((at for at in self._chain(node) if targets[at] == target), 0)

    def cost(self, node: int, target: int) -> float:
        return float(self.array("table")["cost"][self.find(node, target)])

    def rows_at(self, nodes: Nodes) -> list[int]:
        """The indices of these nodes' edges."""
        linked = nodes[self.array("first")[nodes] != 0].tolist()
        return [at for node in linked for at in self._chain(node)]

    def with_far_ends(self, nodes: Nodes) -> Nodes:
        """These nodes, and those that their edges lead to."""
        edges = self.rows_at(nodes)
        return np.concatenate([nodes, self.array("table")["target"][edges]]) if edges else nodes

    def set_costs(self, node: int, target: int, cost: float, cost_back: float) -> Edit:
        """Price both ways between two nodes, adding an edge if there is none."""
        ways = [self._find_or_add(node, target), self._find_or_add(target, node)]
        table, costs = self.array("table"), [cost, cost_back]
        rows, changes = table[ways], [*zip(table["cost"][ways].tolist(), costs, strict=True)]
        rows["cost"], rows["cost_back"] = costs, costs[::-1]
        table[ways] = rows
        ends = np.array([node, target], np.int32)
        eased = any(after < before for before, after in changes)
        return Edit(
            changed=ends,
            worsened=ends if any(after > before for before, after in changes) else ends[:0],
            around=ends,
            eased=eased,
            opened=any(after < before == math.inf for before, after in changes),
            closed=any(before < after == math.inf for before, after in changes),
            undercuts=eased,
        )

    def remove(self, node: int, target: int) -> Edit:
        edit, following = self.set_costs(node, target, math.inf, math.inf), self._following()
        for one, other in ((node, target), (target, node)):
            index, chain = self.find(one, other), self._chain(one)
            if place := chain.index(index):
                following[chain[place - 1]] = following[index]
            else:
                self.first[one] = following[index]
            self._spare.append(index)
        return edit

    def _following(self) -> NDArray[np.int32]:
        return self.array("table")["next"]

    def _chain(self, node: int) -> list[int]:
        chain, index, following = [], int(self.array("first")[node]), self._following()
        while index:
            chain.append(index)
            index = int(following[index])
        return chain

    def _find_or_add(self, node: int, target: int) -> int:
        if index := self.find(node, target):
            return index
        if not self._spare:
            count = len(self.table)
            self.table = np.concatenate([self.array("table"), _closed_edges(count // 4 + 2)])
            self._spare = list(range(len(self.table) - 1, count - 1, -1))
        self.max_degree = max(self.max_degree, len(self._chain(node)) + 1)
        index = self._spare.pop()
        self.array("table")[index] = (target, self.first[node], math.inf, math.inf)
        self.first[node] = index
        return index


def list_ways(first: Nodes, table: NDArray[Any]) -> Ways:
    sources, nodes = np.full(len(table), -1), np.flatnonzero(first)
    edges = first[nodes]
    while len(edges):
        sources[edges], edges = nodes, table["next"][edges]
        nodes, edges = nodes[edges != 0], edges[edges != 0]
    used = table[sources >= 0]
    return np.column_stack([sources[sources >= 0], used["target"]]), used["cost"]


def _closed_edges(count: int) -> NDArray[Any]:
    edges = Edge.zeros(count)
    edges["cost"] = edges["cost_back"] = math.inf
    return edges
