"""What searches need from any kind of world."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.workspace import Nodes
from pathplugin.worlds.chart import Chart
from pathplugin.worlds.profile import Profile

Node = Any  # a cell (x, y), or a graph's index


class World(ABC):
    """The base of `Grid`, `HexGrid` and `Graph`."""

    is_graph: ClassVar[bool]
    _chart: Chart
    _axes = 2
    _row_squeeze = 1.0  # the square of the distance between rows

    def prepare(self, profile: Profile | None = None) -> None:
        """Build every look-up table now, as on a loading screen.

        This is optional: otherwise ticks and searches build the tables a slice at a time.
        """
        self._chart_for(profile).prepare()

    @abstractmethod
    def to_world(self, node: ArrayLike, /) -> Any:
        """Where a node lies, or an array of them."""

    def __contains__(self, node: Node) -> bool:
        """Whether this is a node of the world, open or not."""
        try:
            self._index(node)
        except ValueError:
            if not self._is_one(node):
                raise
            return False
        return True

    @abstractmethod
    def _is_one(self, nodes: Any) -> bool:
        """Whether this is shaped like one node, not like several."""

    def _chart_for(self, profile: Profile | None) -> Chart:
        if profile is None:
            return self._chart
        if not isinstance(profile, Profile):
            raise TypeError(f"profile must be a Profile, not {profile!r}")
        if profile.size == 1 and not profile.terrain_costs:
            return self._chart
        return self._profile_chart(profile)

    def _charts(self) -> list[Chart]:
        return [self._chart]

    def _profile_chart(self, profile: Profile) -> Chart:
        raise ValueError(f"{profile} needs a grid: a graph has no footprints or terrain")

    @abstractmethod
    def _index(self, node: Node) -> int:
        """Check a node, and give its index in the layer."""

    @abstractmethod
    def _indices(self, nodes: ArrayLike) -> Nodes:
        """The same for one node or an array of them; the result is flat."""

    @abstractmethod
    def _nodes(self, indices: NDArray[Any]) -> Nodes:
        """The reverse of `_indices`."""

    @abstractmethod
    def _waypoints(self, nodes: Nodes, chart: Chart) -> NDArray[np.float64]:
        """Where an agent stands, in world coordinates, at each node."""

    @abstractmethod
    def _locate(self, point: Any, chart: Chart) -> tuple[Node, tuple[float, ...], bool]:
        """Check a point. Returns its node, the point, and whether to stand there is to be at it."""

    @abstractmethod
    def _unscaled(
        self, point: tuple[float, ...], distance: float, chart: Chart
    ) -> tuple[tuple[float, ...], float]:
        """A point and a distance from it, in the units of `_places`."""

    @abstractmethod
    def _places(self, indices: NDArray[Any]) -> NDArray[np.float64]:
        """The `position` that the kernels give each node: an array (n, 3)."""

    @abstractmethod
    def _shaped(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """An array over the layer, as callers see the world."""

    def _distances(self, indices: Nodes, index: int) -> NDArray[np.float64]:
        """The straight-line distances from some nodes to another."""
        offsets = self._places(indices) - self._places(np.array([index]))
        distances: NDArray[np.float64] = np.sqrt(offsets**2 @ (1, self._row_squeeze, 1))
        return distances

    @abstractmethod
    def _within(self, index: int, distance: float) -> Nodes:
        """The indices within a straight-line distance of a node."""

    @abstractmethod
    def _position(self, index: int) -> Any:
        """What a user's heuristic is told of a node."""
