"""`load_map`: picks a file's reader, and shares the options between it and the world."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from pathplugin.maps import ldtk, npy, table, text
from pathplugin.maps.sheet import Sheet, checked_cost, located
from pathplugin.runtime import checks
from pathplugin.worlds.cell_world import Wrap
from pathplugin.worlds.grid import Diagonal, Grid
from pathplugin.worlds.hex_grid import HexGrid, Layout

EXTENSIONS = {
    "tiled": (".tmx", ".tmj", ".json", ".xml"),
    "ldtk": (".ldtk", ".ldtkl"),
    "movingai": (".map",),
    "text": (".txt",),
    "csv": (".csv", ".tsv"),
    "npy": (".npy",),
    "png": (".png",),
}
_TILED_PARTS = (".tsx", ".tsj", ".tx", ".tj")  # not maps, as the Tiled reader explains


class MapOptions(TypedDict, total=False):
    """What `load_map` accepts. Those from `diagonal` on are the world's own."""

    format: Literal["tiled", "ldtk", "movingai", "text", "csv", "npy", "png"]
    """Default: what the file's extension says."""
    legend: Mapping[Any, float] | None
    """The cost of each character, value, colour or class. The keys are the terrain ids."""
    default_cost: float | None
    """The cost of whatever the legend leaves out. 0 makes it all walls."""
    as_costs: bool
    """CSV: the numbers are costs, even if the file looks like a layer from Tiled or LDtk."""
    level: str | int | None
    """LDtk: the level's name, iid or index."""
    blocked_layers: Iterable[str] | None
    """Tiled and LDtk: the layers or groups that are walls. `[]`: none is."""
    blocked_objects: Iterable[str] | None
    """Tiled: the names or classes of objects that are walls. LDtk: entities' names or tags."""
    blocked_property: str
    """Tiled: the property that is true on a wall. Default: `"blocked"`."""
    passable_property: str | None
    """Tiled: a property that is false on a wall."""
    cost_property: str
    """Tiled: the property that holds a cost. Default: `"cost"`."""
    tile_shapes: bool
    """Tiled: a tile that has collision shapes is a wall, in any layer."""
    scaling: float
    """Tiled and LDtk: world units to a pixel, as in `arcade.load_tilemap`."""
    diagonal: Diagonal
    diagonal_cost: float
    layout: Layout
    """Makes a `HexGrid` of a file that does not say what shape its cells are."""
    cell_size: float | tuple[float, float]
    origin: tuple[float, float]
    flip_y: bool
    wrap: Wrap


def load_map(file: str | os.PathLike[str], **options: Unpack[MapOptions]) -> Grid | HexGrid:
    """A world from a Tiled, LDtk, Moving AI, text, CSV, `.npy` or PNG file.

    Row 0 is the file's first. `file` may start with a resource handle of Arcade's, such as
    `:resources:`. Raises `ValueError`, naming the file, if its contents are wrong.
    """
    return read_map(file, options, keeps_shapes=False)[0]


def read_map(
    file: str | os.PathLike[str], options: MapOptions, keeps_shapes: bool
) -> tuple[Grid | HexGrid, Sheet]:
    """With `keeps_shapes`, the world lacks what the sheet has as strokes."""
    path, given = _found(os.fspath(file)), dict[str, Any](options)
    for name in given.keys() - MapOptions.__annotations__.keys():
        raise TypeError(checks.unknown("option", name, MapOptions.__annotations__))
    with located(str(path)):
        kind = checks.one_of("format", given.pop("format", None) or _format_of(path), EXTENSIONS)
        if (legend := given.get("legend")) is not None and not isinstance(legend, Mapping):
            raise TypeError(f"legend must map each terrain to its cost, not {legend!r}")
        if given.get("default_cost") is not None:
            given["default_cost"] = checked_cost("default_cost", given["default_cost"])
            if kind in ("csv", "npy") and legend is None:
                raise ValueError("with no legend, default_cost would cover every cell: give both")
        read = _reader(kind)
        sheet = read(path, **_take(given, read), **_take({"keeps_shapes": keeps_shapes}, read))
        if sheet.frame:
            if "layout" in given:
                raise TypeError(f"{path}: this map gives its own layout: drop that option")
            given |= sheet.frame.options(**_take(given, sheet.frame.options))
        if sheet.layout:
            given["layout"] = sheet.layout
        world_type = HexGrid if "layout" in given else Grid
        world_options = _take(given, world_type)
        for name in given:
            raise TypeError(
                f"{path}: {name} does not apply to a {world_type.__name__} from a {kind} file"
            )
        if sheet.terrain is None or sheet.codes is None:
            return world_type(sheet.costs, **world_options), sheet
        world = world_type.from_codes(sheet.terrain, sheet.codes, sheet.costs, **world_options)
        if sheet.thin_walls is not None and len(sheet.thin_walls):
            _close_edges(world, sheet.thin_walls)
        return world, sheet


def _close_edges(world: Grid | HexGrid, pairs: NDArray[np.int64]) -> None:
    """A wall on the map's border counts only where that is a seam."""
    size, wraps = (world.width, world.height), [axis in (world.wrap or "") for axis in "xy"]
    is_on_map = np.any(((pairs >= 0) & (pairs < size)).all(axis=2), axis=1)
    pairs = np.where(wraps, pairs % size, pairs)[is_on_map]
    is_inside = ((pairs >= 0) & (pairs < size)).all(axis=(1, 2))
    pairs = pairs[is_inside & (pairs[:, 0] != pairs[:, 1]).any(axis=1)]
    world.close_edge(pairs[:, 0], pairs[:, 1])


def _found(file: str) -> Path:
    if not re.match(r":[^:/\\]+:", file):
        return Path(file)
    try:
        from arcade.resources import resolve
    except ImportError as error:
        raise ValueError(f"{file}: a resource handle needs Arcade ({error})") from None
    try:
        return resolve(file)
    except KeyError as error:
        raise FileNotFoundError(f"{file}: {error.args[0]}") from None


def _format_of(path: Path) -> str:
    suffix = path.suffix.lower()
    for kind, extensions in EXTENSIONS.items():
        if suffix in extensions:
            return kind
    if suffix in _TILED_PARTS:
        return "tiled"
    path.stat()  # a missing file is the better complaint
    known = ", ".join(extension for group in EXTENSIONS.values() for extension in group)
    raise ValueError(
        f"the extension {suffix!r} is none of {known}: rename the file, or give its format "
        f"({', '.join(EXTENSIONS)})"
    )


def _reader(kind: str) -> Callable[..., Sheet]:
    # These two bring libraries that are slow to import. Plain imports, so that freezers see them.
    if kind == "tiled":
        from pathplugin.maps.tiled.reader import read_tiled

        return read_tiled
    if kind == "png":
        from pathplugin.maps.png import read_png

        return read_png
    readers: dict[str, Callable[..., Sheet]] = {
        "ldtk": ldtk.read_ldtk,
        "movingai": text.read_movingai,
        "text": text.read_characters,
        "csv": table.read_csv,
        "npy": npy.read_npy,
    }
    return readers[kind]


def _take(options: dict[str, Any], function: Callable[..., object]) -> dict[str, Any]:
    """Remove and return the options that a function has parameters for."""
    names = options.keys() & inspect.signature(function).parameters.keys()
    return {name: options.pop(name) for name in names}
