"""What every reader returns, and the helpers that they share."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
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


@dataclass
class Sheet:
    """A map's cells, indexed `[y, x]`, and the options of the world that the file implies."""

    costs: NDArray[Any]
    terrain: Terrain | None = None
    codes: NDArray[np.int16] | None = None
    options: dict[str, Any] = field(default_factory=dict)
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


def checked_legend(legend: Legend | None) -> dict[Any, float]:
    if legend is not None and not isinstance(legend, Mapping):
        raise TypeError(f"legend must map each terrain to its cost, not {legend!r}")
    return dict(legend or {})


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


def pixel_size(pitch: Any, scaling: float | None, cell_size: Any) -> NDArray[np.float64]:
    """A pixel's width and height in world units, on a map whose cells lie `pitch` pixels apart."""
    if cell_size is None:
        return np.full(2, 1.0 if scaling is None else checks.positive("scaling", scaling))
    if scaling is not None:
        raise ValueError("give scaling or cell_size, not both")
    aspect = pitch[0] / max(pitch), pitch[1] / max(pitch)
    return np.array(np.divide(cells.pitch(cell_size, aspect), pitch))


def look_up(values: NDArray[Any], keys: NDArray[Any]) -> NDArray[np.int32]:
    """For each of a 2-D array's values, its place among `keys`, from 1; or 0 if it is not there."""
    places = np.zeros(values.shape, np.int32)
    if len(keys):
        order = keys.argsort()
        ordered = keys[order]
        for top in range(0, len(values), _BAND_ROWS):
            band = values[top : top + _BAND_ROWS]
            nearest = ordered.searchsorted(band).clip(max=len(keys) - 1)
            places[top : top + _BAND_ROWS] = np.where(
                ordered[nearest] == band, order[nearest] + 1, 0
            )
    return places


def first_gap(places: NDArray[np.int32]) -> tuple[int, int] | None:
    """The first cell `(x, y)` that `look_up` did not find."""
    if places.all():
        return None
    y, x = divmod(int(places.argmin()), places.shape[1])
    return x, y
