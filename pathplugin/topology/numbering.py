"""Between nodes as users write them, and the indices that kernels use."""

import operator
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.jit import Int32, Span, entry, read_row
from pathplugin.runtime import checks

Node = Any  # a cell (x, y) or (x, y, z), or a graph's index
Nodes = NDArray[np.int32]
NO_NODE = -1
NO_NODES: Nodes = np.empty(0, np.int32)
_NO_NUMBERS = np.zeros(0, np.int64)


class Numbering(ABC):
    shape: tuple[int, ...]  # of an array that has a value for each node
    origin: Node = 0  # the first

    @abstractmethod
    def is_one(self, nodes: Any) -> bool:
        """Whether this is shaped like one node, not like several."""

    @abstractmethod
    def index(self, node: Node) -> int:
        """Check a node, and give its index."""

    @abstractmethod
    def indices(self, nodes: ArrayLike, *, strays: bool = False) -> Nodes:
        """The same for an array; the result is flat. `strays`, outside the world, become -1."""

    @abstractmethod
    def nodes(self, indices: NDArray[Any]) -> Nodes:
        """The reverse of `indices`."""

    @abstractmethod
    def describe(self, index: int) -> Any:
        """What a user's heuristic is told of a node."""

    @abstractmethod
    def shaped(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        """A value for each index, as users see the world."""


class CellNumbering(Numbering):
    _FORM = "(x, y)"

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape, (self.height, self.width) = shape, shape[-2:]
        self._sizes = np.array(shape[::-1], np.int64)
        self.origin = (0,) * len(shape)

    def is_one(self, nodes: Any) -> bool:
        return is_plain_pair(nodes) or _has_length(nodes, 2)

    def index(self, node: Node) -> int:
        try:
            if type(node) is not tuple:
                x, y = map(operator.index, node.tolist() if type(node) is np.ndarray else node)
            else:
                x, y = node
                if type(x) is not int or type(y) is not int:
                    x, y = operator.index(x), operator.index(y)
            if x >= 0 and y >= 0 and x < self.width and y < self.height:
                return y * self.width + x
        except (TypeError, ValueError):
            pass
        return self._checked_index(node)

    def _checked_index(self, node: Node) -> int:
        checked = self.cells(node)
        if checked.ndim != 1:
            raise ValueError(
                f"expected one cell {self._FORM}, not {node!r}; for several goals, use AnyOf"
            )
        return int(self.indices(checked)[0])

    def indices(self, nodes: Any, *, strays: bool = False) -> Nodes:
        sizes = self._sizes
        if type(nodes) is list:  # NumPy is slow to read one of tuples
            flat = np.empty(len(nodes), np.int32)
            if _flatten(_NO_NUMBERS, id(nodes), sizes, flat):
                return flat
        elif type(nodes) is np.ndarray and nodes.dtype.kind in "iu":
            flat = np.empty(nodes.size // len(sizes), np.int32)
            numbers = nodes.astype(np.int64, "C", copy=False)
            if nodes.shape[-1:] == sizes.shape and _flatten(numbers, 0, sizes, flat):
                return flat
        if is_plain_pair(nodes) and not strays:
            return np.array([self.index(nodes)], np.int32)
        *floors, y, x = self.cells(nodes, strays=strays).reshape(-1, len(self.shape)).T[::-1]
        indices: Nodes = (floors[0] * self.height + y if floors else y) * self.width + x
        return indices

    def cells(self, cells: Any, *, strays: bool = False) -> Nodes:
        """Check one cell, or an array of them. `strays` become (-1, 0)."""
        listed = list(cells) if isinstance(cells, set | frozenset) else cells
        sizes = self.shape[::-1]
        array = checks.points("a cell", listed, len(sizes))
        flat = array.reshape(-1, len(sizes))
        if (broken := flat != np.floor(flat)).any():
            raise ValueError(
                f"the cell {tuple(flat[broken.any(axis=1)][0].tolist())} is not whole: "
                "use grid.to_cell(point) to find the cell under a point"
            )
        if (outside := (flat < 0) | (flat >= sizes)).any():
            if not strays:
                cell, size = map(int, flat[outside.any(axis=1)][0]), " × ".join(map(str, sizes))
                raise ValueError(
                    f"the cell {tuple(cell)} is outside the {size} grid: cells are {self._FORM}, "
                    f"from {(0,) * len(sizes)} to {tuple(each - 1 for each in sizes)}"
                )
            flat[outside.any(axis=1)] = (-1, 0, 0)[: len(sizes)]
        return array.astype(np.int32)

    def nodes(self, indices: NDArray[Any]) -> Nodes:
        cells = np.empty((*indices.shape, 2), np.int32)
        np.divmod(indices, self.width, cells[..., 1], cells[..., 0])
        return cells

    def describe(self, index: int) -> Any:
        return divmod(index, self.width)[::-1]

    def shaped(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        return rows.reshape(self.shape)


class FloorNumbering(CellNumbering):
    _FORM = "(x, y, z)"

    def is_one(self, nodes: Any) -> bool:
        is_plain = type(nodes) is tuple and len(nodes) == 3 and type(nodes[0]) is int
        return is_plain or _has_length(nodes, 3)

    def index(self, node: Node) -> int:
        if type(node) is tuple and len(node) == 3:
            (x, y, z), (floors, height, width) = node, self.shape
            is_whole = type(x) is type(y) is type(z) is int
            if is_whole and 0 <= x < width and 0 <= y < height and 0 <= z < floors:
                return (z * height + y) * width + x  # type: ignore[no-any-return]
        return self._checked_index(node)

    def nodes(self, indices: NDArray[Any]) -> Nodes:
        cells = np.empty((*indices.shape, 3), np.int32)
        np.divmod(indices, self.width, cells[..., 1], cells[..., 0])
        np.divmod(cells[..., 1], self.height, cells[..., 2], cells[..., 1])
        return cells

    def describe(self, index: int) -> Any:
        rows, x = divmod(index, self.width)
        return x, rows % self.height, rows // self.height


class GraphNumbering(Numbering):
    def count(self, positions: NDArray[np.float64]) -> None:
        """Take these for the nodes, at first and whenever the graph grows."""
        self._positions, self._count, self.shape = positions, len(positions), (len(positions),)

    def is_one(self, nodes: Any) -> bool:
        return type(nodes) is int or np.ndim(nodes) == 0

    def index(self, node: Node) -> int:
        if type(node) is int and 0 <= node < self._count:
            return node
        if isinstance(node, np.integer):
            return self.index(int(node))
        if np.ndim(node):
            raise ValueError(
                f"a graph's node is one index, not {node!r}: use graph.nearest(point) to find "
                "the node nearest to a point, or AnyOf for several goals"
            )
        return int(self.indices(node)[0])

    def indices(self, nodes: ArrayLike, *, strays: bool = False) -> Nodes:
        indices = checks.numbers("nodes", nodes).reshape(-1)
        inside = (indices >= 0) & (indices < self._count)
        missing = (indices != np.floor(indices)) | ~(inside | strays)
        if missing.any():
            raise ValueError(
                f"there is no node {indices[missing][0]}: the graph has {self._count} nodes, "
                f"numbered 0 to {self._count - 1}"
            )
        return np.where(inside, indices, np.int32(-1)).astype(np.int32)

    def nodes(self, indices: NDArray[Any]) -> Nodes:
        return indices.astype(np.int32)

    def describe(self, index: int) -> Any:
        return self._positions[index]

    def shaped(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        return rows.reshape(-1)[: self._count]


@entry
def _flatten(numbers: Span[int], listed: int, sizes: Span[int], indices: Span[Int32]) -> bool:
    """Cells from an array, or else from the list with that `id`. Returns whether all are inside."""
    is_inside, axes = True, len(sizes)
    floors = sizes[2] if axes == 3 else 1
    for cell in range(len(indices)):
        if listed:
            x, y, z = read_row(listed, cell, axes)
        else:
            x, y = numbers[cell * axes], numbers[cell * axes + 1]
            z = numbers[cell * axes + 2] if axes == 3 else 0
        is_inside &= ((x | y | z) >= 0) & (x < sizes[0]) & (y < sizes[1]) & (z < floors)
        indices[cell] = (z * sizes[1] + y) * sizes[0] + x
    return is_inside


def _has_length(value: Any, length: int) -> bool:
    """Whether it is a flat row of so many. NumPy would read all of a long list to say so."""
    return not (type(value) is list and len(value) != length) and np.shape(value) == (length,)


def is_plain_pair(value: Any) -> bool:
    """Whether this is one cell or point as games mostly write it, which needs no array."""
    return isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], (int, float))
