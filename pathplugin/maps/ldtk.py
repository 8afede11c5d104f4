"""Levels from the LDtk editor, whose IntGrid values are terrain."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pathplugin.maps.canvas import Canvas, Meaning
from pathplugin.maps.shapes import SQUARE, Floats, Indices, Shapes, covered
from pathplugin.maps.sheet import Frame, Legend, Sheet, checked_cost, checked_names, located
from pathplugin.runtime import checks
from pathplugin.worlds import cells
from pathplugin.worlds.terrain import Terrain

Json = dict[str, Any]

_TELLING_KEYS = {"levels", "worlds", "layerInstances"}


class _Layer:
    def __init__(self, raw: Json, project: Json) -> None:
        self.raw, self.name = raw, raw["__identifier"]
        self.size = checks.positive("__gridSize", raw["__gridSize"])
        self.offset = raw.get("__pxTotalOffsetX", 0), raw.get("__pxTotalOffsetY", 0)
        self.width, self.height = (checks.whole(side, raw[side]) for side in ("__cWid", "__cHei"))
        self.entities: list[Json] = raw.get("entityInstances") or []
        self.values = np.zeros(0, np.int64)
        if raw["__type"] == "IntGrid":
            cells.check_size(self.width, self.height)
            self.values = np.array(raw["intGridCsv"], np.int64)
            if self.values.shape != (self.width * self.height,):
                raise ValueError(
                    f"layer {self.name!r}: it should hold {self.width} × {self.height} values, "
                    f"but holds {self.values.size}"
                )
        self.used: list[int] = np.unique(self.values[self.values != 0]).tolist()
        self.labels: dict[int, str | None] = dict.fromkeys(self.used)
        """Every value that it may hold, and that value's name."""
        for definition in project.get("defs", {}).get("layers", []):
            if definition["identifier"] == self.name:
                for place, each in enumerate(definition.get("intGridValues", []), 1):
                    self.labels[each.get("value", place)] = each.get("identifier")

    def cells_of(self, value: int, grid: "_Layer") -> Indices:
        """Which of the cells of `grid` lie under a value."""
        own = np.flatnonzero(self.values == value)
        if (self.size, self.offset, self.width) == (grid.size, grid.offset, grid.width):
            return own[own < grid.width * grid.height]
        corners = np.column_stack(np.divmod(own, self.width)[::-1]) * self.size
        return grid.cells_under(grid.rectangles(corners + self.offset, self.size))

    def rectangles(self, corners: Any, sizes: Any) -> Floats:
        """The four points of each, from the level's pixels to its own cells."""
        points = np.reshape(corners, (-1, 1, 2)) + SQUARE * np.array(sizes, ndmin=2)[:, None]
        return np.divide(points - self.offset, self.size)  # type: ignore[no-any-return]

    def cells_under(self, rectangles: Floats) -> Indices:
        shapes = Shapes(rectangles.reshape(-1, 2), np.full(len(rectangles), 4))
        return np.flatnonzero(covered(self.width, self.height, shapes))


class _Value(NamedTuple):
    layer: _Layer
    value: int
    meaning: Meaning


def read_ldtk(
    path: Path,
    level: str | int | None = None,
    blocked_layers: Iterable[str] | None = None,
    blocked_objects: Iterable[str] | None = None,
    legend: Legend | None = None,
    default_cost: float | None = None,
    keeps_shapes: bool = False,
) -> Sheet:
    legend, ways = legend or {}, (blocked_layers, blocked_objects, default_cost)
    try:
        project = _read_json(path)
        raw = _read_level(project, path.parent, level)
        layers = [_Layer(each, project) for each in reversed(raw["layerInstances"])]  # bottom first
        if not layers:
            raise ValueError("the level has no layers")
        if not legend and all(way is None for way in ways):
            raise ValueError(_nothing_blocks(layers))
        walls = checked_names("layer", blocked_layers, [layer.name for layer in layers])
        entities = checked_names("entity or tag", blocked_objects, _entity_names(project, layers))
        sheet, grid = _paint(layers, walls, entities, legend, default_cost, keeps_shapes)
        bottom = grid.offset[1] + grid.height * grid.size
        sheet.frame = Frame((grid.size, grid.size), grid.offset, raw["pxHei"] - bottom)
    except KeyError as error:
        raise ValueError(f"the field {error} is missing: save it again in LDtk") from None
    except (TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"this is not as LDtk saves a project ({error})") from None
    return sheet


def _read_json(path: Path) -> Json:
    try:
        document = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: this is not JSON: {error.msg}") from None
    if not isinstance(document, dict) or not document.keys() & _TELLING_KEYS:
        raise ValueError("this is neither an LDtk project nor one of its levels")
    return document


def _read_level(project: Json, folder: Path, wanted: str | int | None) -> Json:
    listed = [project] if "layerInstances" in project else project.get("levels") or []
    levels = {level["identifier"]: level for level in listed}
    for world in project.get("worlds") or []:
        levels |= {f"{world['identifier']}/{each['identifier']}": each for each in world["levels"]}
    found = [
        level
        for index, (name, level) in enumerate(levels.items())
        if wanted is None or wanted in (index, name, level["identifier"], level.get("iid"))
    ]
    if not found:
        raise ValueError(checks.unknown("level", wanted, levels))
    if len(found) > 1:
        raise ValueError(f"there are several levels: give level=... from {[*levels]}")
    if found[0].get("layerInstances") is not None:
        return found[0]
    path = folder / found[0]["externalRelPath"]
    with located(f"its level {path}"):
        try:
            return _read_json(path)
        except OSError as error:
            raise ValueError(error.strerror) from None


def _nothing_blocks(layers: list[_Layer]) -> str:
    values = {layer.name: layer.labels for layer in layers if layer.labels}
    return (
        f"nothing says what blocks. Give blocked_layers=[...] from "
        f"{[layer.name for layer in layers]}; a legend for the IntGrid values {values}; "
        "or blocked_layers=[] if nothing does"
    )


def _entity_names(project: Json, layers: list[_Layer]) -> Iterator[str]:
    """Also of those that this level lacks, so that the same options load every level."""
    for definition in project.get("defs", {}).get("entities", []):
        yield from (definition["identifier"], *definition.get("tags", ()))
    for layer in layers:
        for entity in layer.entities:
            yield from _names_of(entity)


def _names_of(entity: Json) -> list[str]:
    return [entity["__identifier"], *entity.get("__tags", ())]


def _paint(
    layers: list[_Layer],
    walls: set[str],
    entities: set[str],
    legend: Legend,
    default_cost: float | None,
    keeps_shapes: bool,
) -> tuple[Sheet, _Layer]:
    """The cells, and the layer whose grid they are."""
    costs = {key: checked_cost(f"the cost of {key!r}", cost) for key, cost in legend.items()}
    values = _values(layers, walls, costs, default_cost)
    decisive = {each.layer for each in values if each.meaning.terrain in costs}
    decisive |= {each for each in layers if each.name in walls and each.raw["__type"] != "Entities"}
    grid = min(layers, key=lambda each: (each not in decisive, not each.values.size, each.size))
    cells.check_size(grid.width, grid.height)

    empty = "0" if "0" in costs else 0
    costs.setdefault(empty, default_cost or 1.0)
    for _, _, (terrain, cost, blocks) in values:
        if terrain is not None:
            costs.setdefault(terrain, 0 if blocks else cost or 1.0)
    canvas = Canvas((grid.height, grid.width), Terrain(costs), 1.0)
    canvas.paint(np.arange(grid.width * grid.height), Meaning(empty, costs[empty]))
    # What the legend lists goes last, so that a layer of decoration does not hide it.
    for layer, value, meaning in sorted(values, key=lambda each: each.meaning.terrain in legend):
        if value in layer.used:
            canvas.paint(layer.cells_of(value, grid), meaning)
    if rectangles := [*_wall_rectangles(layers, walls, entities)]:
        points = grid.rectangles(*zip(*rectangles, strict=True))
        if keeps_shapes:
            canvas.keep([(each, True) for each in points], Meaning(blocks=True))
        else:
            canvas.paint(grid.cells_under(points), Meaning(blocks=True))
    return canvas.sheet(), grid


def _values(
    layers: list[_Layer], walls: set[str], legend: Legend, default_cost: float | None
) -> list[_Value]:
    """What each value of each layer means. Layers number their values apart, so keys may clash."""
    values, known = [], {"0": None}
    grounds = [layer for layer in layers if layer.name not in walls]
    for layer in layers:
        for value, label in layer.labels.items():
            users = [each.name for each in grounds if value in each.labels]
            # A bare number is for the ground, if any has it, and not for a layer of walls.
            numbers = [] if users and layer.name in walls else [value, str(value)]
            keys = [f"{layer.name}/{value}", *filter(None, [label]), *numbers]
            known |= dict.fromkeys(map(str, keys))
            key = next((key for key in keys if key in legend), None)
            if key in numbers and len(users) > 1:
                raise ValueError(
                    f"the layers {users} each have a value {value}: in the legend, use the "
                    f"value's name, or a key such as '{layer.name}/{value}'"
                )
            if key is not None:
                meaning = Meaning(key, legend[key])
            else:
                meaning = Meaning(value if numbers else None, default_cost, layer.name in walls)
            values.append(_Value(layer, value, meaning))
    words = [key for key in legend if not str(key).isdecimal()]
    checked_names("value in the legend", words, known)
    return values


def _wall_rectangles(
    layers: list[_Layer], walls: set[str], entities: set[str]
) -> Iterator[tuple[Any, Any]]:
    """The corner and the size of each entity and tile that blocks."""
    for layer in layers:
        for entity in layer.entities:
            if layer.name in walls or not entities.isdisjoint(_names_of(entity)):
                size = entity["width"], entity["height"]
                yield entity["px"] - np.multiply(entity["__pivot"], size) + layer.offset, size
        if layer.name in walls and not layer.values.size:  # an IntGrid's tiles only dress it
            for tile in layer.raw.get("gridTiles", []) + layer.raw.get("autoLayerTiles", []):
                yield np.add(tile["px"], layer.offset), (layer.size, layer.size)
