"""Paths, crowds and searches, drawn on a canvas through its camera."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.arcade.canvas import Canvas
from pathplugin.crowd.crowd import Crowd
from pathplugin.search.search import NodeSet, Snapshot
from pathplugin.worlds.graph import Graph
from pathplugin.worlds.lattice import Lattice
from pathplugin.worlds.world import World

PATH, OPEN, CLOSED, WAITING = (255, 214, 92), (110, 240, 160), (255, 130, 150), (255, 150, 60)
_SHADOW, _WHITE = (8, 14, 24, 170), (255, 255, 255)
_GRAPH_NODE = 14  # pixels
# How many pixels wide a cell must be to show each detail.
_ARROWS_FROM, _F_FROM, _G_AND_H_FROM = 13, 30, 46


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
    """Open and closed nodes, and the waypoints of the `best` path so far.

    As cells grow on the screen they gain an arrow to their parent, then f, then g and h.
    """
    assert isinstance(world, Lattice | Graph)
    side = min(world.cell_size) * canvas.zoom if isinstance(world, Lattice) else _GRAPH_NODE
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
    # Where there are figures, the arrow keeps to the cell's edge.
    tail, tip = (0.38, 0.6) if side >= _F_FROM else (-0.22, 0.26)
    across, tips = along[:, ::-1] * (1, -1), centres + along * side * tip
    barb = min(side * 0.17, 4.5)
    ends = centres + along * side * tail, *(tips - (along + s * across) * barb for s in (-0.8, 0.8))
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

    size, totals = 15 if roomy else 12, figures(nodes.f)
    plate = np.array([max(map(len, totals), default=0) * size * 0.29 + 3, size * 0.58])
    canvas.boxes(centres - plate, centres + plate, (*_SHADOW[:3], 225), 5)
    canvas.text(totals, centres, _WHITE, size, bold=True, align=0.5)
    if side >= _G_AND_H_FROM:
        corner = np.array([side * 0.46 - 3, 7 - side * 0.46])
        canvas.text(figures(nodes.g, "g"), centres - corner, _WHITE, 11)
        canvas.text(figures(nodes.h, "h"), centres + corner, _WHITE, 11, align=1)
