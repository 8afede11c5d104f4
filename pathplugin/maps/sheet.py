"""What every reader returns, and the helpers that they share."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pathplugin.runtime import checks
from pathplugin.runtime.costs import cell_costs
from pathplugin.worlds import cells
from pathplugin.worlds.terrain import Terrain

Legend = Mapping[Any, float]

_BAND_ROWS = 64  # keeps a look-up's temporary arrays small


class Stroke(NamedTuple):
    """Shapes that are kept whole for a mesh, in place of the cells that they would cover."""

    outlines: Sequence[Any]  # each one's points, measured in cells, and whether it is closed
    blocks: bool | None
    cost: float | None


class Frame(NamedTuple):
    """Where an editor's cells lie, in its pixels."""

    pitch: Any
    corner: Any  # the one with the lowest coordinates
    flipped_y: float  # that corner's y, if y points up

    def options(
        self, scaling: Any = None, cell_size: Any = None, origin: Any = (0, 0), flip_y: bool = True
    ) -> dict[str, Any]:
        """Those of a world in which the map's own corner lies at `origin`."""
        (x, y), pitch = self.corner, np.array(self.pitch)
        corner = x, self.flipped_y if checks.flag("flip_y", flip_y) else y
        if cell_size is None:
            scale = np.full(2, 1.0 if scaling is None else checks.positive("scaling", scaling))
        elif scaling is None:
            scale = cells.pitch(cell_size, pitch / pitch.max()) / pitch
        else:
            raise ValueError("give scaling or cell_size, not both")
        origin = scale * corner + cells.pair("origin", origin)
        return {"cell_size": tuple(scale * pitch), "origin": tuple(origin), "flip_y": flip_y}


@dataclass
class Sheet:
    """A map's cells, indexed `[y, x]`, and what the file says of their shape and place."""

    costs: NDArray[Any]
    terrain: Terrain | None = None
    codes: NDArray[np.int16] | None = None
    frame: Frame | None = None
    layout: str | None = None
    thin_walls: NDArray[np.int64] | None = None
    """Each as the two cells that it parts. Some of those may lie outside."""
    strokes: Sequence[Stroke] = ()
    strokes_under: Any = None
    """For each cell, how many of the strokes its own cost was painted over."""
    first_centre: Any = 0.5
    """Where the cell (0, 0) lies among their points."""

    @classmethod
    def of_terrain(cls, terrain: Terrain, codes: NDArray[np.int16]) -> Self:
        return cls(terrain.costs[codes], terrain, codes)


@contextlib.contextmanager
def located(place: str) -> Iterator[None]:
    """Start the message of any `ValueError` with where it happened."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def completed(legend: Legend, ids: Iterable[Any], default_cost: float) -> dict[Any, float]:
    """A legend in which the ids that it left out follow its own."""
    return {**legend} | {each: default_cost for each in ids if each not in legend}


def not_in_legend(kind: str, value: object, legend: Legend) -> str:
    return f"{checks.unknown(kind, value, legend)} Add it to the legend, or give a default_cost."


def checked_cost(name: str, value: Any) -> float:
    """A number, or its text, as a cost: infinite if it blocks."""
    try:
        number = np.float64(float(value))
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a number, not {value!r}") from None
    return float(cell_costs(name, number))


def checked_names(kind: str, names: Iterable[str] | None, known: Iterable[str]) -> set[str]:
    """The names that an option gives, each of which the map must have."""
    wanted, choices = [names] if isinstance(names, str) else [*(names or ())], dict.fromkeys(known)
    for name in wanted:
        checks.one_of(kind, name, choices)
    return {*wanted}


def look_up(values: NDArray[Any], keys: NDArray[Any]) -> NDArray[np.int32]:
    """For each of a 2-D array's values, its place among `keys`, from 1; or 0 if it is not there."""
    places = np.zeros(values.shape, np.int32)
    if len(keys):
        order = keys.argsort()
        ordered = keys[order]
        for top in range(0, len(values), _BAND_ROWS):
            band = values[top : top + _BAND_ROWS]
            nearest = ordered.searchsorted(band).clip(max=len(keys) - 1)
            is_found = ordered[nearest] == band
            places[top : top + _BAND_ROWS] = np.where(is_found, order[nearest] + 1, 0)
    return places


def first_gap(places: NDArray[np.int32]) -> tuple[int, int] | None:
    """The first cell `(x, y)` that `look_up` did not find."""
    if places.all():
        return None
    y, x = divmod(int(places.argmin()), places.shape[1])
    return x, y
