"""Where each unit of a group is to stand."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.crowd.roster import Point, Roster, as_slots
from pathplugin.runtime import checks
from pathplugin.worlds.tracing import shorter_way


def check_formation(formation: Any, count: int, axes: int) -> str | bytes | None:
    """Offsets become bytes, which can be compared and stored as they are."""
    if formation is None:
        return None
    if isinstance(formation, str):
        return checks.one_of("formation", formation, ["keep"])
    offsets = checks.points("formation", formation, axes)
    if offsets.shape != (count, axes):
        raise ValueError(
            f"formation must have one offset for each unit, and so the shape {(count, axes)}, "
            f"not {offsets.shape}"
        )
    return offsets.tobytes()


def find_places(
    roster: Roster, slots: list[int], point: Point, formation: str | bytes
) -> NDArray[np.float64]:
    """A row `(x, y, z)` for each unit. It may lie in a wall (see places.py)."""
    places, axes = np.full((len(slots), 3), point), roster.free_axes
    if isinstance(formation, bytes):
        places[:, :axes] += np.frombuffer(formation).reshape(-1, axes)
    elif slots:
        positions = roster.positions(as_slots(slots))[:, :axes]
        offsets = shorter_way(roster.world, positions - positions[0])
        places[:, :axes] += offsets - offsets.mean(axis=0)
    return places
