"""How the lab's map, searches and open list look."""

import math

import numpy as np
from arcade.types import Rect
from numpy.typing import ArrayLike

from demo_game import theme
from demo_game.lab.maps import TILES
from demo_game.lab.model import Lab, Run
from pathplugin import PathStatus
from pathplugin.arcade import CLOSED, OPEN, PATH, Canvas, draw_search

_STATUS_COLOURS = {
    PathStatus.IN_PROGRESS: theme.GOLD,
    PathStatus.COMPLETE: theme.GOOD,
    PathStatus.PARTIAL: theme.ALARM,
}
_ROW, _BADGE = 18, 8
_BADGES_ASIDE_FROM = 50  # pixels a cell: from here, S and G would hide its figures


def draw_run(canvas: Canvas, lab: Lab, run: Run) -> None:
    _draw_tiles(canvas, lab)
    draw_search(canvas, lab.grid, run.snapshot, run.result.waypoints)
    for letter, cell, colour in (("S", lab.map.start, theme.GOOD), ("G", lab.map.goal, theme.GOLD)):
        centre = canvas.project(lab.grid.to_world(cell))
        if canvas.zoom >= _BADGES_ASIDE_FROM:
            reach = canvas.zoom / 2
            canvas.boxes(centre - reach, centre + reach, colour, 5, stroke=3)
            centre += (6 - reach, reach - 6)
        draw_badge(canvas, letter, centre, colour)
    for name, cost in lab.tunnel_costs.items():
        above = canvas.project(np.add(lab.grid.to_world(lab.gates[name]), (0, 1)))
        colour = theme.GOLD if cost == min(lab.tunnel_costs.values()) < math.inf else theme.TEXT
        label = f"{name}: {'shut' if cost == math.inf else f'cost {cost:.4g}'}"
        half = np.array([canvas.text_width(label, 14, bold=True) / 2 + 8, 10])
        canvas.boxes(above - half, above + half, theme.BACKDROP, 10)
        canvas.text(label, above, colour, 14, bold=True, align=0.5)


def draw_badge(canvas: Canvas, letter: str, centre: ArrayLike, colour: theme.Colour) -> None:
    canvas.discs(centre, _BADGE + 2, theme.BACKDROP)
    canvas.discs(centre, _BADGE, colour)
    canvas.text(letter, centre, theme.BACKDROP, 12, bold=True, align=0.5)


def draw_status(canvas: Canvas, rect: Rect, run: Run) -> None:
    canvas.text(run.name, (rect.left, rect.y), theme.TEXT, 15, bold=True)
    left = rect.left + canvas.text_width(run.name, 15, bold=True) + 12
    canvas.text(run.status, (left, rect.y), _STATUS_COLOURS[run.result.status], 15)
    figures = f"cost {run.result.cost:,.1f}    {run.result.expanded:,} expanded"
    canvas.text(figures, (rect.right, rect.y), theme.MUTED, align=1)


def draw_open_list(canvas: Canvas, rect: Rect, run: Run) -> None:
    nodes = run.snapshot.open
    count = min(len(nodes), max(int((rect.height - 4) // _ROW) - 1, 0))
    columns = {
        "at": [f"{x:.0f}, {y:.0f}" for x, y in nodes.nodes[:count].tolist()],
        **{name: [f"{value:.1f}" for value in getattr(nodes, name)[:count]] for name in "ghf"},
    }
    canvas.rect(rect, theme.BACKDROP, 6)
    for column, (name, texts) in enumerate(columns.items(), 1):
        x = rect.left + column * (rect.width - 12) / len(columns)
        points = [(x, rect.top - 3 - _ROW * (row + 0.5)) for row in range(count + 1)]
        canvas.text(name, points[0], theme.MUTED, 12, bold=True, align=1)
        canvas.text(texts, points[1:], theme.GOOD if name == "f" else theme.TEXT, 12, align=1)


def draw_legend(canvas: Canvas, rect: Rect) -> None:
    for column, (name, colour) in enumerate(
        {"open": OPEN, "closed": CLOSED, "best path": PATH}.items()
    ):
        left = rect.left + column * rect.width * 0.32
        canvas.boxes((left, rect.y - 6), (left + 12, rect.y + 6), colour, 3)
        canvas.text(name, (left + 18, rect.y), theme.MUTED, 12)


def _draw_tiles(canvas: Canvas, lab: Lab) -> None:
    reach = canvas.zoom / 2 + (-0.5 if canvas.zoom > 10 else 0.3)  # grid lines, if there is room
    for letter, tile in TILES.items():
        cells = np.argwhere(lab.map.tiles == letter)[:, ::-1]
        if len(cells):
            centres = canvas.project(lab.grid.to_world(cells))
            canvas.boxes(centres - reach, centres + reach, tile.colour, min(reach * 0.12, 2))
