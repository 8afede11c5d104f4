"""What the engine, and the rest of the library, know of a mesh."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Span, entry, kernel, struct
from pathplugin.mesh.locating import Nearest, locate
from pathplugin.mesh.pricing import price_leg
from pathplugin.mesh.records import NOWHERE, Mesh
from pathplugin.topology.base import (
    EUCLIDEAN,
    PAGE_SHIFT,
    PAGE_SIDE,
    PAGE_SIZE,
    ZERO,
    Topology,
    Traits,
)

BARE = 5e-324  # as a clearance: none at all, not even the mesh's radius
TRAITS = Traits(False, frozenset([ZERO, EUCLIDEAN]), floods_go_straight=False)


@struct
class Surface(Topology):
    """It has none of a topology's steps. A mesh that is outgrown is replaced whole."""

    HAS_CELLS: ClassVar[bool] = False
    NODE_LENGTH: ClassVar[int] = 2

    mesh: Mesh
    nearest: Nearest  # for any kernel that holds the GIL
    lacking: float  # of an inset's margin, while the plain mesh stands in for it

    def __init__(self, radius: float) -> None:
        super().__init__(PAGE_SIDE, 1)
        self.nearest, self.min_cost, self.max_cost, self._radius = Nearest(), 1, 1, radius

    def take(self, mesh: Mesh, lacking: float = 0.0) -> None:
        self.nearest.fit(mesh)
        self.size, self.height = len(mesh.corners), len(mesh.corners) // PAGE_SIDE
        self.mesh = self.taken = mesh  # Python reads the second several times quicker
        self._spacing, self.lacking = mesh.buckets.side, lacking

    def traits(self) -> Traits:
        return TRAITS

    def price(self, nodes: Any, costs: NDArray[np.float64], by_link: NDArray[np.bool_]) -> None:
        _price_legs(self.mesh, self.nearest, nodes, costs, by_link)

    def spacing(self) -> float:
        return self._spacing

    def round_up(self, size: int, clearance: float) -> tuple[int, float]:
        return size, clearance if clearance > self._radius or clearance == BARE else 0.0

    @kernel
    def page_of(self, node: int) -> tuple[int, int]:
        return node >> 2 * PAGE_SHIFT, node & (PAGE_SIZE - 1)


@entry
def is_open(surface: Surface, x: float, y: float) -> bool:
    """Quickly, though it may say no of a point on a wall."""
    return locate(surface.mesh, x, y) != NOWHERE


@entry
def _price_legs(
    mesh: Mesh, nearest: Nearest, path: Span[float], costs: Span[float], by_link: Span[bool]
) -> None:
    edge = NOWHERE
    for leg in range(len(costs)):
        costs[leg], by_link[leg], edge = price_leg(mesh, nearest, path, leg, leg == 0, edge)
