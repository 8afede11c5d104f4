"""A graph's edges, or a grid's links, in the chains that `kernels/layer.py` describes."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.kernels.layer import Edge, Layer
from pathplugin.workspace import Nodes
from pathplugin.worlds.tables import Edit


class Edges:
    """Parallel edges count as the cheapest of them, and loops are dropped."""

    def __init__(
        self, size: int, pairs: NDArray[np.int64], forward: NDArray[Any], backward: NDArray[Any]
    ) -> None:
        sources, targets = pairs.T.reshape(-1), pairs[:, ::-1].T.reshape(-1)
        keys = sources * size + targets
        order = np.flatnonzero(sources != targets)
        order = order[np.argsort(keys[order])]
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        sources = sources[order[starts]]

        self.table = _closed_edges(len(starts) + 1)
        edges = self.table[1:]
        edges["target"] = targets[order[starts]]
        edges["cost_out"] = np.minimum.reduceat(np.concatenate([forward, backward])[order], starts)
        edges["cost_in"] = np.minimum.reduceat(np.concatenate([backward, forward])[order], starts)
        edges["next"] = np.where(np.diff(sources, append=-1) == 0, np.arange(len(edges)) + 2, 0)
        firsts = np.flatnonzero(np.diff(sources, prepend=-1))
        self.first = np.zeros(size, np.int32)
        self.first[sources[firsts]] = firsts + 1
        self.max_degree = int(np.diff(firsts, append=len(edges)).max(initial=0))
        self._spare: list[int] = []

    def lend_to(self, layer: Layer) -> None:
        layer.max_degree, layer.edges, layer.first_edge = self.max_degree, self.table, self.first
        layer.has_edges = True

    def find(self, node: int, target: int) -> int:
        """The index of the edge between two nodes, open or not; 0 if there is none."""
        return next((at for at in self._chain(node) if self.table["target"][at] == target), 0)

    def cost(self, node: int, target: int) -> float:
        return float(self.table["cost_out"][self.find(node, target)])

    def with_far_ends(self, nodes: Nodes) -> Nodes:
        """These nodes, and those that their edges lead to."""
        edges = [at for node in nodes[self.first[nodes] != 0].tolist() for at in self._chain(node)]
        return np.concatenate([nodes, self.table["target"][edges]]) if edges else nodes

    def set_cost(self, node: int, target: int, cost: float, two_way: bool) -> Edit:
        """Price the way from one node to another, adding an edge if there is none."""
        there, back = self._find_or_add(node, target), self._find_or_add(target, node)
        ways = [(there, back), (back, there)] if two_way else [(there, back)]
        before = [self.table["cost_out"][way] for way, _ in ways]
        for way, reverse in ways:
            self.table["cost_out"][way] = self.table["cost_in"][reverse] = cost
        ends = np.array([node, target], np.int32)
        eased, rose = cost < max(before), cost > min(before)
        opened, closed = eased and max(before) == math.inf, rose and cost == math.inf
        return Edit(ends, ends if rose else ends[:0], ends, eased, opened, closed)

    def remove(self, node: int, target: int) -> Edit:
        edit = self.set_cost(node, target, math.inf, two_way=True)
        for one, other in ((node, target), (target, node)):
            index, chain = self.find(one, other), self._chain(one)
            place = chain.index(index)
            if place:
                self.table["next"][chain[place - 1]] = self.table["next"][index]
            else:
                self.first[one] = self.table["next"][index]
            self._spare.append(index)
        return edit

    def _chain(self, node: int) -> list[int]:
        chain, index, following = [], int(self.first[node]), self.table["next"]
        while index:
            chain.append(index)
            index = int(following[index])
        return chain

    def _find_or_add(self, node: int, target: int) -> int:
        if index := self.find(node, target):
            return index
        if not self._spare:
            count = len(self.table)
            self.table = np.concatenate([self.table, _closed_edges(count // 4 + 2)])
            self._spare = list(range(len(self.table) - 1, count - 1, -1))
        index = self._spare.pop()
        self.table[index] = (target, self.first[node], math.inf, math.inf)
        self.first[node] = index
        self.max_degree = max(self.max_degree, len(self._chain(node)))
        return index


def _closed_edges(count: int) -> NDArray[Any]:
    edges = Edge.zeros(count)
    edges["cost_out"] = edges["cost_in"] = math.inf
    return edges
