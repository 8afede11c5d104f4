"""Paths, crowds and searches, drawn on a canvas through its camera."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.arcade.canvas import Canvas
from pathplugin.crowd.crowd import Crowd
from pathplugin.search.search import NodeSet, Snapshot
from pathplugin.worlds.cell_world import CellWorld
from pathplugin.worlds.world import World

PATH, OPEN, CLOSED, WAITING = (255, 214, 92), (110, 240, 160), (255, 130, 150), (255, 150, 60)
_SHADOW, _WHITE, _PALE = (8, 14, 24, 170), (255, 255, 255), (190, 206, 224)
_GRAPH_NODE = 14  # pixels
# How many pixels wide a cell must be to show each detail.
_ARROWS_FROM, _F_FROM, _G_AND_H_FROM = 13, 30, 50


def draw_path(
    canvas: Canvas, waypoints: ArrayLike, colour: Sequence[int] = PATH, width: float = 3
) -> None:
    """A line through world points, with a dot at its end."""
    points = canvas.project(waypoints)
    for ink, extra in ((_SHADOW, 2), (colour, 0)):
        canvas.lines(points[:-1], points[1:], ink, width + extra)
        canvas.discs(points[-1:], width * 1.5 + extra / 2, ink)


def draw_routes(canvas: Canvas, crowd: Crowd, colour: Sequence[int] = (*_WHITE, 60)) -> None:
    """The way that every unit has left to go."""
    segments = canvas.project(crowd.routes())
    canvas.lines(segments[:, 0], segments[:, 1], colour, 1)


def draw_waiting(canvas: Canvas, crowd: Crowd, radius: float = 10) -> None:
    """A ring, of that many pixels, round every unit that is waiting for a path."""
    canvas.discs(canvas.project(crowd.positions[crowd.waiting]), radius, WAITING, stroke=2)


def draw_search(canvas: Canvas, world: World, snapshot: Snapshot, best: ArrayLike) -> None:
    """Open and closed nodes, the open one of lowest f, and the `best` waypoints so far.

    As cells grow on the screen they gain an arrow to their parent, then f, then g and h.
    """
    side = min(world.cell_size) * canvas.zoom if isinstance(world, CellWorld) else _GRAPH_NODE
    reach, rounding = side * 0.46, side * 0.12
    sets = [
        (nodes, canvas.project(world.to_world(nodes.nodes)), colour)
        for nodes, colour in ((snapshot.closed, CLOSED), (snapshot.open, OPEN))
        if len(nodes)
    ]
    for nodes, centres, colour in sets:
        low, high = centres - reach, centres + reach
        canvas.boxes(low, high, (*colour, 45 if side >= _ARROWS_FROM else 130), rounding)
        if side >= _ARROWS_FROM:
            canvas.boxes(low, high, (*colour, 210), rounding, stroke=1.2)
            _draw_arrows(canvas, centres, canvas.project(world.to_world(nodes.parents)), side)
        if nodes is snapshot.open:
            canvas.boxes(low[0], high[0], _WHITE, rounding, stroke=2.5)
    draw_path(canvas, best, width=min(max(side / 9, 2), 4))
    if side >= _F_FROM:
        for nodes, centres, _ in sets:
            _draw_figures(canvas, nodes, centres, side)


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
    canvas: Canvas, nodes: NodeSet, centres: NDArray[np.float64], side: float
) -> None:
    shown = ((centres > -side) & (centres < np.add(canvas.window.size, side))).all(axis=1)
    centres, roomy = centres[shown], side >= 70

    def figures(values: NDArray[np.float64], name: str = "") -> list[str]:
        return [
            f"{name} {value:.1f}".strip() if roomy else f"{name}{value:.0f}"
            for value in values[shown].tolist()
        ]

    size, totals = 14 if roomy else 12, figures(nodes.f)
    rows = {1: figures(nodes.g, "g"), -1: figures(nodes.h, "h")} if side >= _G_AND_H_FROM else {}
    letters = max(map(len, itertools.chain(totals, *rows.values())), default=0)
    plate = np.array([letters * 3.2 + 4, size * (1.5 if rows else 0.58)])
    canvas.boxes(centres - plate, centres + plate, (*_SHADOW[:3], 240), 5)
    canvas.text(totals, centres, _WHITE, size, bold=True, align=0.5)
    for row, texts in rows.items():
        canvas.text(texts, np.add(centres, (0, row * size)), _PALE, 11, align=0.5)
