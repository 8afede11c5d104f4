"""How one kind of agent sees a world."""

import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from pathplugin.runtime import checks
from pathplugin.runtime.costs import cell_costs
from pathplugin.worlds.stored import Stored


class ProfileKey(NamedTuple):
    """All that a view depends on. Unlike a profile, it keeps no view alive."""

    size: int
    terrain_costs: frozenset[tuple[Any, float]]

    def profile(self) -> "Profile":
        return Profile(self.size, dict(self.terrain_costs))


@dataclass(frozen=True)
class Profile(Stored):
    """A `size` × `size` footprint, and this kind of agent's own cost for some terrains.

    A large agent's node is its footprint's lowest x and y, its waypoint is the footprint's
    centre, and it pays for the dearest cell under it. Equal profiles share their tables.
    """

    size: int = 1
    terrain_costs: Mapping[Any, float] = field(default_factory=dict)

    if TYPE_CHECKING:  # these are no fields
        key: ProfileKey = field(init=False)
        is_plain: bool = field(init=False)
        pins: weakref.WeakKeyDictionary[Any, Any] = field(init=False)  # the views that it has used

    def __post_init__(self) -> None:
        if not isinstance(self.terrain_costs, Mapping):
            raise TypeError(f"terrain_costs must map terrains to costs, not {self.terrain_costs!r}")
        size = checks.whole("size", self.size)
        costs = {
            terrain: float(cell_costs(f"terrain_costs[{terrain!r}]", cost))
            for terrain, cost in self.terrain_costs.items()
        }
        vars(self).update(
            size=size,
            terrain_costs=MappingProxyType(costs),
            key=ProfileKey(size, frozenset(costs.items())),
            is_plain=size == 1 and not costs,
            pins=weakref.WeakKeyDictionary(),
        )

    def __hash__(self) -> int:
        return hash(self.key)

    def to_data(self) -> dict[str, Any]:
        return {"size": self.size, "terrain_costs": dict(self.terrain_costs)}
