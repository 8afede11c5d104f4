"""Paths, crowds and searches, drawn on a canvas through its camera."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.arcade.canvas import Canvas
from pathplugin.crowd.crowd import Crowd
from pathplugin.search.search import NodeSet, Snapshot
from pathplugin.worlds.cell_world import CellWorld
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.tracing import shorter_way, split_at_seams, thin_walls
from pathplugin.worlds.world import World

if TYPE_CHECKING:
    from pathplugin.mesh.navmesh import NavMesh

PATH, OPEN, CLOSED, WAITING = (255, 214, 92), (110, 240, 160), (255, 130, 150), (255, 150, 60)
_SHADOW, _WHITE, _PALE = (8, 14, 24, 170), (255, 255, 255), (190, 206, 224)
_GRAPH_NODE = 14  # pixels
# How many pixels wide a cell must be to show each detail.
_ARROWS_FROM, _F_FROM, _G_AND_H_FROM = 13, 30, 50
_thin_walls: WeakKeyDictionary[CellWorld, tuple[int, Any]] = WeakKeyDictionary()  # and the version


def draw_path(
    canvas: Canvas, waypoints: ArrayLike, colour: Sequence[int] = PATH, width: float = 3, *,
    world: World | None = None, floor: int | None = None,
) -> None:  # fmt: skip
    """A line through world points, with a dot at its end. Given the `world`, it heeds seams.

    In these functions, a `floor` leaves out what lies on the other floors.
    """
    points = np.asarray(waypoints, float)
    legs = _project_legs(canvas, world, np.stack([points[:-1], points[1:]], axis=1), floor)
    end = canvas.project(points[-1:][_lies_on(floor, points[-1:])])
    for ink, extra in ((_SHADOW, 2), (colour, 0)):
        canvas.lines(legs[:, 0], legs[:, 1], ink, width + extra)
        canvas.discs(end, width * 1.5 + extra / 2, ink)


def draw_routes(
    canvas: Canvas, crowd: Crowd, colour: Sequence[int] = (*_WHITE, 60), *, floor: int | None = None
) -> None:
    """The way that every unit has left to go."""
    legs = _project_legs(canvas, crowd.scheduler.world, crowd.routes(), floor)
    canvas.lines(legs[:, 0], legs[:, 1], colour, 1)


def draw_waiting(
    canvas: Canvas, crowd: Crowd, radius: float = 10, *, floor: int | None = None
) -> None:
    """A ring, of that many pixels, round every unit that is waiting for a path."""
    points = crowd.positions[crowd.waiting]
    canvas.discs(canvas.project(points[_lies_on(floor, points)]), radius, WAITING, stroke=2)


def draw_thin_walls(canvas: Canvas, grid: CellWorld, *, floor: int | None = None) -> None:
    """A grid's closed edges: white if they are closed both ways, and otherwise orange."""
    version, found = _thin_walls.get(grid, (-1, ()))
    if version != grid.views.version:
        _, found = _thin_walls[grid] = grid.views.version, thin_walls(grid)
    for edges, colour in zip(found, (_WHITE, WAITING), strict=True):
        ends = _project_legs(canvas, None, edges, floor)
        for ink, width in ((_SHADOW, 5), (colour, 3)):
            canvas.lines(ends[:, 0], ends[:, 1], ink, width)


def draw_mesh(canvas: Canvas, mesh: "NavMesh", profile: Profile | None = None) -> None:
    """Its triangles, faintly; the walls that an agent's centre may touch; and its links."""
    corners = canvas.project(mesh.triangles(profile))
    canvas.lines(corners, np.roll(corners, 1, axis=1), (*_PALE, 26), 1)
    links = np.reshape([link[:2] for link in mesh.links], (-1, 2, 2))
    for segments, colour in ((mesh.walls(profile), (*_PALE, 220)), (links, WAITING)):
        ends = canvas.project(segments)
        canvas.lines(ends[:, 0], ends[:, 1], colour, 1.5)


def _project_legs(
    canvas: Canvas, world: World | None, legs: NDArray[np.float64], floor: int | None
) -> NDArray[np.float64]:
    return canvas.project(split_at_seams(world, legs[_lies_on(floor, legs).all(axis=1)]))


def _lies_on(floor: int | None, points: NDArray[Any]) -> NDArray[np.bool_]:
    if floor is None or points.shape[-1] != 3:
        return np.ones(points.shape[:-1], np.bool_)
    return np.asarray(points[..., 2] == floor)


def draw_search(
    canvas: Canvas, world: World, snapshot: Snapshot, best: ArrayLike, *, floor: int | None = None
) -> None:
    """Open and closed nodes, the open one of lowest f, and the `best` waypoints so far.

    As cells grow on the screen they gain an arrow to their parent, then f, then g and h.
    """
    side = min(world.cell_size) * canvas.zoom if isinstance(world, CellWorld) else _GRAPH_NODE
    reach, rounding = side * 0.46, side * 0.12
    sets = [
        (nodes, shown, canvas.project(world.to_world(nodes.nodes[shown])), colour)
        for nodes, colour in ((snapshot.closed, CLOSED), (snapshot.open, OPEN))
        if len(nodes) and (shown := _lies_on(floor, world.to_world(nodes.nodes))).any()
    ]
    for nodes, shown, centres, colour in sets:
        low, high = centres - reach, centres + reach
        canvas.boxes(low, high, (*colour, 45 if side >= _ARROWS_FROM else 130), rounding)
        if side >= _ARROWS_FROM:
            canvas.boxes(low, high, (*colour, 210), rounding, stroke=1.2)
            here, parents = (world.to_world(each[shown]) for each in (nodes.nodes, nodes.parents))
            parents = here + shorter_way(world, parents - here)
            _draw_arrows(canvas, centres, canvas.project(parents), side)
        if nodes is snapshot.open and shown[0]:
            canvas.boxes(low[0], high[0], _WHITE, rounding, stroke=2.5)
    draw_path(canvas, best, width=min(max(side / 9, 2), 4), world=world, floor=floor)
    if side >= _F_FROM:
        for nodes, shown, centres, _ in sets:
            _draw_figures(canvas, nodes, shown, centres, side)


def _draw_arrows(
    canvas: Canvas, centres: NDArray[np.float64], parents: NDArray[np.float64], side: float
) -> None:
    lengths = np.hypot(*(parents - centres).T)
    centres, parents, lengths = (array[lengths > 0] for array in (centres, parents, lengths))
    along = (parents - centres) / lengths[:, None]
    jumped = lengths > side * 1.5
    canvas.lines(centres[jumped], parents[jumped], (*_WHITE, 90), 1)
    reach = min(side * 0.24, 5.5)
    if side >= _F_FROM:  # the figures take the middle, so the arrow sits on the cell's edge
        centres = centres + along / abs(along).max(axis=1, keepdims=True) * side / 2
    across, tips, barb = along[:, ::-1] * (1, -1), centres + along * reach, reach * 0.75
    ends = centres - along * reach, *(tips - (along + s * across) * barb for s in (-0.8, 0.8))
    for end in ends:
        canvas.lines(end, tips, (*_WHITE, 200), 1.2)


def _draw_figures(
    canvas: Canvas,
    nodes: NodeSet,
    on_floor: NDArray[np.bool_],
    centres: NDArray[np.float64],
    side: float,
) -> None:
    shown = ((centres > -side) & (centres < np.add(canvas.window.size, side))).all(axis=1)
    centres, roomy = centres[shown], side >= 70

    def figures(values: NDArray[np.float64], name: str = "") -> list[str]:
        return [
            f"{name} {value:.1f}".strip() if roomy else f"{name}{value:.0f}"
            for value in values[on_floor][shown].tolist()
        ]

    size, totals = 14 if roomy else 12, figures(nodes.f)
    rows = {1: figures(nodes.g, "g"), -1: figures(nodes.h, "h")} if side >= _G_AND_H_FROM else {}
    letters = max(map(len, itertools.chain(totals, *rows.values())), default=0)
    plate = np.array([letters * 3.2 + 4, size * (1.5 if rows else 0.58)])
    canvas.boxes(centres - plate, centres + plate, (*_SHADOW[:3], 240), 5)
    canvas.text(totals, centres, _WHITE, size, bold=True, align=0.5)
    for row, texts in rows.items():
        canvas.text(texts, np.add(centres, (0, row * size)), _PALE, 11, align=0.5)
