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
    clearance: float

    def profile(self) -> "Profile":
        return Profile(self.size, dict(self.terrain_costs), self.clearance)


PLAIN = ProfileKey(1, frozenset(), 0.0)


@dataclass(frozen=True)
class Profile(Stored):
    """A `size` × `size` footprint, and this kind of agent's own cost for some terrains.

    A large agent's node is its footprint's lowest x and y, its waypoint is the footprint's
    centre, and it pays for the dearest cell under it. With a `clearance`, in world units, it uses
    only the gaps that a disc of that radius fits. Profiles that fit the same gaps, at the same
    costs, share their tables.
    """

    size: int = 1
    terrain_costs: Mapping[Any, float] = field(default_factory=dict)
    clearance: float = 0.0

    if TYPE_CHECKING:  # these are no fields
        key: ProfileKey = field(init=False)
        is_plain: bool = field(init=False)
        pins: weakref.WeakKeyDictionary[Any, Any] = field(init=False)  # the views that it has used

    def __post_init__(self) -> None:
        if not isinstance(self.terrain_costs, Mapping):
            raise TypeError(f"terrain_costs must map terrains to costs, not {self.terrain_costs!r}")
        size = checks.whole("size", self.size)
        clearance = checks.at_least("clearance", self.clearance, 0)
        costs = {
            terrain: float(cell_costs(f"terrain_costs[{terrain!r}]", cost))
            for terrain, cost in self.terrain_costs.items()
        }
        vars(self).update(
            size=size,
            terrain_costs=MappingProxyType(costs),
            clearance=clearance,
            key=ProfileKey(size, frozenset(costs.items()), clearance),
            is_plain=size == 1 and not costs and not clearance,
            pins=weakref.WeakKeyDictionary(),
        )

    def __hash__(self) -> int:
        return hash(self.key)

    def to_data(self) -> dict[str, Any]:
        costs = dict(self.terrain_costs)
        return {"size": self.size, "terrain_costs": costs, "clearance": self.clearance}
