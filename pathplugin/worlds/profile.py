"""How one kind of agent sees a world."""

import weakref
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from pathplugin import checks


@dataclass(frozen=True)
class Profile:
    """A `size` × `size` footprint, and this kind of agent's own cost for some terrains.

    A large agent's node is its footprint's lowest x and y, its waypoint is the footprint's
    centre, and it pays for the dearest cell under it. Equal profiles share their tables.
    """

    size: int = 1
    terrain_costs: Mapping[Any, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.terrain_costs, Mapping):
            raise TypeError(f"terrain_costs must map terrains to costs, not {self.terrain_costs!r}")
        costs = {
            terrain: float(checks.cell_costs(f"terrain_costs[{terrain!r}]", cost))
            for terrain, cost in self.terrain_costs.items()
        }
        vars(self).update(
            size=checks.whole("size", self.size),
            terrain_costs=MappingProxyType(costs),
            _charts=weakref.WeakKeyDictionary(),
        )

    @property
    def key(self) -> Hashable:
        return self.size, frozenset(self.terrain_costs.items())

    @property
    def charts(self) -> "weakref.WeakKeyDictionary[Any, Any]":
        """This profile's chart of each world. A chart lives as long as a profile that uses it."""
        charts: weakref.WeakKeyDictionary[Any, Any] = vars(self)["_charts"]
        return charts

    def __hash__(self) -> int:
        return hash(self.key)

    def __reduce__(self) -> tuple[Any, ...]:
        return Profile, (self.size, dict(self.terrain_costs))
