"""Sight and rays by plain geometry: walls are polygons and segments, which Shapely intersects."""

import math
from itertools import product

import numpy as np
import shapely

from tests.worlds.shapes import ShapedModel


def outline(model, x, y):
    count, turn, radius = (6, 30, 3**-0.5) if model.layout else (4, 45, 2**-0.5)
    angles = np.radians(turn + np.arange(count) * 360 / count)
    return shapely.Polygon(model.place(x, y) + radius * np.c_[np.cos(angles), np.sin(angles)])


def walls(model, floor=()):
    """Blocked cells and thin walls, with their copies beyond seams; and each blocked one's cell."""
    across = [-model.width, 0, model.width] if "x" in model.wrap else [0]
    down = [-model.height, 0, model.height] if "y" in model.wrap else [0]
    shapes, cells = [], []
    for (y, x), dx, dy in product(np.ndindex(model.height, model.width), across, down):
        cell, (here_x, here_y) = (x, y, *floor), model.place(x + dx, y + dy)
        if not model.is_open(model.index(cell)):
            shapes.append(outline(model, x + dx, y + dy))
            cells.append(cell)
        for move in model.sides(cell) if model.closed else ():
            other = model.moved(cell, *move)
            if {(cell, other), (other, cell)} <= model.closed:
                to_x, to_y = model.place(x + dx + move[0], y + dy + move[1])
                half = np.array([here_y - to_y, to_x - here_x]) * (
                    12**-0.5 if model.layout else 0.5
                )
                middle = np.array([here_x + to_x, here_y + to_y]) / 2
                shapes.append(shapely.LineString([middle - half, middle + half]))
                cells.append(None)
    return np.array(shapes, object), cells


def sight_of(model):
    """A function of two cells, for the model as it is now."""
    floors = {}

    def sees(a, b):
        if a[2:] != b[2:]:
            return False
        shapes, cells = floors.get(a[2:]) or floors.setdefault(a[2:], walls(model, a[2:]))
        start, periods = np.array(model.place(*a[:2])), (model.width, model.height)
        copies = product(
            *(
                [0, -n, n] if axis in model.wrap else [0]
                for axis, n in zip("xy", periods, strict=True)
            )
        )
        ends = [model.place(b[0] + dx, b[1] + dy) for dx, dy in copies]
        end = min(ends, key=lambda end: round(math.dist(start, end), 9))
        line = shapely.LineString([start, end]) if a != b else shapely.Point(start)
        return all(
            cells[at] in (a, b) for at in np.flatnonzero(shapely.dwithin(shapes, line, 1e-9))
        )

    return sees


def seen_by(model, size):
    """The model of an agent's nodes, if it is so many cells across and there are no thin walls."""
    costs = np.full(model.costs.shape, math.inf)
    for index in range(model.count):
        cell = model.node(index)
        under = [model.moved(cell, *move) for move in product(range(size), repeat=2)]
        if all(under):
            costs[cell[::-1]] = max(model.costs[each[::-1]] for each in under)
    return like(model, costs)


def like(model, costs):
    options = {name: getattr(model, name) for name in ("diagonal", "diagonal_cost", "layout")}
    other = ShapedModel(costs, model.wrap, **options)
    other.links, other.closed = model.links, model.closed
    return other
