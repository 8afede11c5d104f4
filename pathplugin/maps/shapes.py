"""Which cells some shapes cover.

Coordinates are in cells: cell (x, y) is the square from (x, y) to (x + 1, y + 1). A polygon
covers a cell if its outline passes through the cell, or the cell's centre is inside it; one that
only touches a cell's border does not. Both tests give spans of cells in a row, and run over the
edges of all shapes at once.

A cell with a `tip` is a hexagon: the middles of its top and bottom lie that far outside the
square, and its corners that far inside.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

TOUCH = 1e-6  # an overlap thinner than this is rounding error
_OFF_BORDERS = (1e-4, 1e-5)  # a nudge that runs along no side of a hexagon
SQUARE = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])


class _Edges(NamedTuple):
    """Straight edges, each from its end with the lower y."""

    x0: Floats
    y0: Floats
    x1: Floats
    y1: Floats
    owner: Indices
    """The shape that each belongs to."""

    def x_at(self, edge: Indices, y: NDArray[Any], if_level: Floats) -> Floats:
        rise = (self.y1 - self.y0)[edge]
        share = (y - self.y0[edge]) / np.where(rise > 0, rise, 1)
        x = self.x0[edge] + share.clip(0, 1) * (self.x1 - self.x0)[edge]
        return np.where(rise > 0, x, if_level[edge])


class _Spans(NamedTuple):
    row: Indices
    start: Floats
    stop: Floats


class Shapes(NamedTuple):
    """The corners of many shapes in one array, and how many each shape has."""

    points: Floats
    counts: Indices

    @classmethod
    def of(cls, outlines: Sequence[Any]) -> "Shapes":
        points = np.concatenate([np.empty((0, 2)), *filter(len, outlines)])
        if not np.isfinite(points).all():
            raise ValueError("a shape has a coordinate that is not finite")
        counts = np.array([*map(len, outlines)], np.int64)
        return cls(points, counts[counts > 0])

    def in_cells(self, corner: ArrayLike, pitch: ArrayLike) -> "Shapes":
        return self._replace(points=np.divide(np.subtract(self.points, corner), pitch))


def covered(
    width: int, height: int, polygons: Shapes, lines: Shapes | None = None, tip: float = 0
) -> NDArray[np.bool_]:
    """A mask `[y, x]`. A line along a border between cells covers those on its higher side."""
    edges = _edges(polygons, closed=True)
    spans = [_crossed(edges, height, tip, 0), _enclosed(edges, height)]
    if lines is not None:
        nudged = lines._replace(points=lines.points + _OFF_BORDERS) if tip else lines
        spans.append(_crossed(_edges(nudged, closed=False), height, tip, 0 if tip else 1))
    changes = np.zeros((height, width + 1), np.int32)
    for row, start, stop in spans:
        start, stop = start.clip(0, width), stop.clip(0, width)
        some = start < stop
        np.add.at(changes, (row[some], start[some].astype(np.int64)), 1)
        np.add.at(changes, (row[some], stop[some].astype(np.int64)), -1)
    return changes.cumsum(axis=1, out=changes)[:, :-1] > 0


def _edges(shapes: Shapes, closed: bool) -> _Edges:
    points, counts = shapes
    owner, last = np.arange(len(counts)).repeat(counts), counts.cumsum() - 1
    following = np.arange(1, len(points) + 1)
    following[last] = last + 1 - counts if closed else last
    ends = np.stack([points, points[following]])
    if not closed:  # a line's last point starts no edge, unless it is the only one
        starts_edge = (following != np.arange(len(points))) | (counts[owner] == 1)
        ends, owner = ends[:, starts_edge], owner[starts_edge]
    low, high = np.where((ends[0, :, 1] > ends[1, :, 1])[:, None], ends[::-1], ends)
    return _Edges(low[:, 0], low[:, 1], high[:, 0], high[:, 1], owner)


def _each_row(start: Floats, stop: Floats, height: int) -> tuple[Indices, Indices]:
    """Every pair of an edge and a row in its range."""
    first = start.clip(0, height).astype(np.int64)
    counts = (stop.clip(0, height).astype(np.int64) - first).clip(min=0)
    edge = np.arange(len(counts)).repeat(counts)
    return edge, np.arange(len(edge)) + (first + counts - counts.cumsum())[edge]


def _entered(low: Floats, high: Floats, at_least: int) -> tuple[Floats, Floats]:
    """The range of cells, on one axis, that an interval reaches into."""
    start = np.floor(low + TOUCH)
    return start, np.maximum(np.ceil(high - TOUCH), start + at_least)


def _crossed(edges: _Edges, height: int, tip: float, at_least: int) -> _Spans:
    edge, row = _each_row(*_entered(edges.y0 - tip, edges.y1 + tip, at_least), height)
    low, high = np.full(len(row), np.inf), np.full(len(row), -np.inf)
    # An edge reaches farthest along a row at the height of one of the cells' corners.
    for corner in (-tip, tip, 1 - tip, 1 + tip) if tip else (0, 1):
        y = (row + corner).clip(edges.y0[edge], edges.y1[edge])
        x = edges.x_at(edge, y, edges.x0 if corner <= 0 else edges.x1)
        inset = (abs(y - row - 0.5) - 0.5 + tip).clip(min=0) / (4 * tip) if tip else 0
        low, high = np.minimum(low, x + inset), np.maximum(high, x - inset)
    return _Spans(row, *_entered(low, high, at_least))


def _enclosed(edges: _Edges, height: int) -> _Spans:
    edge, row = _each_row(np.ceil(edges.y0 - 0.5), np.ceil(edges.y1 - 0.5), height)
    x = edges.x_at(edge, row + 0.5, edges.x0)
    order = np.lexsort((x, row, edges.owner[edge]))  # so crossings pair up: in, then out
    column = np.ceil(x[order] - 0.5)
    return _Spans(row[order][::2], column[::2], column[1::2])
