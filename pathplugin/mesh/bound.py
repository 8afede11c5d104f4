"""The heuristic: a straight line to the goal, or what landmarks say if that is more.

`exact[node * LANDMARKS + k]` is a node's distance from landmark `k`, or less after edits. Searches
read it in whole quanta. A goal has no entry, so it is bounded through the corners that see it.
"""

import math

import numpy as np

from pathplugin.accelerators.landmarks.bound import widest_gap
from pathplugin.jit import Int32, Span, Struct, kernel, nan_free_kernel, struct
from pathplugin.mesh.records import FIRST_LINK_END, Extent, Mesh, length

LANDMARKS = 16  # Loops count them by `len`: over a constant, they would not compile to vector code.
UNREACHED = 1 << 30
_FARTHEST = 1 << 29
_ROUNDING, _TOLERANCE = 3, 1e-5  # quanta: along a path, and along one sightline


@struct
class LandmarkTable(Struct):
    distances: Span[Int32]
    exact: Span[float]
    quantum: float
    edition: int  # 0 while it cannot be trusted
    queue: Span[Int32]  # a ring of the nodes that may differ too much from a neighbour
    is_queued: Span[bool]
    head: int
    doubted: int
    has_fallen: bool  # a distance that searches may have read

    @kernel
    def write(self, index: int, distance: float) -> None:
        self.exact[index] = distance
        self.distances[index] = int(min(distance / self.quantum, UNREACHED))

    @kernel
    def forget(self, node: int) -> None:
        for index in range(node * LANDMARKS, (node + (len(self.queue) > 0)) * LANDMARKS):
            self.write(index, math.inf)

    @kernel
    def doubt(self, node: int) -> None:
        if len(self.queue) and not self.is_queued[node]:
            self.queue[(self.head + self.doubted) % len(self.queue)] = node
            self.is_queued[node], self.doubted = True, self.doubted + 1

    @kernel
    def take_doubted(self) -> int:
        node, self.head = self.queue[self.head], (self.head + 1) % len(self.queue)
        self.is_queued[node], self.doubted = False, self.doubted - 1
        return node

    @kernel
    def even_out(self, node: int, other: int, way: float) -> None:
        exact, most, is_uneven = self.exact, way + _TOLERANCE * self.quantum, False
        for landmark in range(LANDMARKS):  # of two infinities, the difference is NaN
            gap = exact[node * LANDMARKS + landmark] - exact[other * LANDMARKS + landmark]
            is_uneven |= abs(gap) > most
        for landmark in range(LANDMARKS if is_uneven else 0):
            low, high = node * LANDMARKS + landmark, other * LANDMARKS + landmark
            low, high = (low, high) if exact[low] < exact[high] else (high, low)
            if exact[high] - exact[low] > most:
                self.has_fallen |= exact[high] < math.inf
                self.write(high, exact[low] + way)
                self.doubt(high // LANDMARKS)


@struct
class Bound(Extent):
    """Its box lies within `reach` of every place where the search may end."""

    reach: float
    via_links: float  # no path that takes a link costs less
    table: LandmarkTable
    edition: int  # of the table, or 0 if it uses none
    nearest: Span[Int32]  # how near to each landmark the goal may be, and how far
    farthest: Span[Int32]

    def __init__(self) -> None:
        self.nearest, self.farthest = np.zeros((2, LANDMARKS), np.int32)

    @kernel
    def reset(self, table: LandmarkTable, is_used: bool) -> None:
        self.left = self.bottom = self.via_links = math.inf
        self.right = self.top = -math.inf
        self.reach, self.table, self.edition = 0.0, table, table.edition * is_used
        for landmark in range(len(self.nearest)):
            self.nearest[landmark] = UNREACHED + _FARTHEST
            self.farthest[landmark] = -_FARTHEST

    @nan_free_kernel
    def cover(self, node: int, cost: float) -> None:
        """The search may end at this cost beyond a node."""
        if self.edition:
            distances, quanta = self.table.distances, int(min(cost / self.table.quantum, _FARTHEST))
            for landmark in range(len(self.nearest)):
                distance = distances[node * LANDMARKS + landmark]
                near, far = np.int32(distance + quanta), np.int32(distance - quanta)
                self.nearest[landmark] = int(min(np.int32(self.nearest[landmark]), near))
                self.farthest[landmark] = int(max(np.int32(self.farthest[landmark]), far))

    @kernel
    def allow_for_links(self, mesh: Mesh) -> None:
        for end in range(len(mesh.link_ends)):
            far = mesh.corners[FIRST_LINK_END + (end ^ 1)]
            cost = mesh.link_ends[end].cost + self._straight(far.x, far.y)
            self.via_links = min(self.via_links, cost)

    @nan_free_kernel
    def estimate(self, node: int, x: float, y: float) -> float:
        straight = min(self._straight(x, y), self.via_links)
        if not self.edition:
            return straight
        distances, count = self.table.distances, len(self.nearest)
        gap = widest_gap(distances, node * LANDMARKS, self.nearest, self.farthest, count)
        return max(straight, (gap - _ROUNDING) * self.table.quantum)

    @nan_free_kernel
    def _straight(self, x: float, y: float) -> float:
        dx, dy = max(self.left - x, x - self.right, 0.0), max(self.bottom - y, y - self.top, 0.0)
        return max(length(dx, dy) - self.reach, 0.0)
