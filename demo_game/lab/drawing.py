"""How the lab's map, searches and open list look."""

import math

import numpy as np
from arcade.types import Rect

from demo_game import theme
from demo_game.lab.maps import TILES
from demo_game.lab.model import Lab, Run
from pathplugin import PathStatus
from pathplugin.arcade import Canvas, draw_search

_STATUS_COLOURS = {
    PathStatus.IN_PROGRESS: theme.GOLD,
    PathStatus.COMPLETE: theme.GOOD,
    PathStatus.PARTIAL: theme.ALARM,
}
_ROW = 18


def draw_run(canvas: Canvas, lab: Lab, run: Run) -> None:
    _draw_tiles(canvas, lab)
    draw_search(canvas, lab.grid, run.snapshot, run.result.waypoints)
    radius = min(max(canvas.zoom * 0.3, 8), 13)
    for letter, cell, colour in (("S", lab.map.start, theme.GOOD), ("G", lab.map.goal, theme.GOLD)):
        centre = canvas.project(lab.grid.to_world(cell))
        canvas.discs(centre, radius + 2, theme.BACKDROP)
        canvas.discs(centre, radius, colour)
        canvas.text(letter, centre, theme.BACKDROP, 13, bold=True, align=0.5)
    for name, cost in lab.tunnel_costs.items():
        above = canvas.project(np.add(lab.grid.to_world(lab.gates[name]), (0, 1)))
        colour = theme.GOLD if cost == min(lab.tunnel_costs.values()) < math.inf else theme.TEXT
        label = f"{name}: {'shut' if cost == math.inf else f'cost {cost:.4g}'}"
        canvas.text(label, above, colour, 14, bold=True, align=0.5)


def draw_status(canvas: Canvas, rect: Rect, run: Run) -> None:
    canvas.text(run.name, (rect.left, rect.y), theme.TEXT, 15, bold=True)
    left = rect.left + canvas.text_width(run.name, 15, bold=True) + 12
    canvas.text(run.status, (left, rect.y), _STATUS_COLOURS[run.result.status], 15)
    figures = f"cost {run.result.cost:,.1f}    {run.result.expanded:,} expanded"
    canvas.text(figures, (rect.right, rect.y), theme.MUTED, align=1)


def draw_open_list(canvas: Canvas, rect: Rect, run: Run) -> None:
    nodes = run.snapshot.open
    count = min(len(nodes), max(int(rect.height // _ROW) - 1, 0))
    columns = {
        "cell": [f"{x}, {y}" for x, y in nodes.nodes[:count].tolist()],
        **{name: [f"{value:.1f}" for value in getattr(nodes, name)[:count]] for name in "ghf"},
    }
    canvas.rect(rect, theme.BACKDROP, 6)
    for column, (name, texts) in enumerate(columns.items(), 1):
        x = rect.left + column * (rect.width - 12) / len(columns)
        points = [(x, rect.top - _ROW * (row + 0.5)) for row in range(count + 1)]
        canvas.text(name, points[0], theme.MUTED, 12, bold=True, align=1)
        canvas.text(texts, points[1:], theme.GOOD if name == "f" else theme.TEXT, 12, align=1)


def _draw_tiles(canvas: Canvas, lab: Lab) -> None:
    reach = canvas.zoom / 2 + (-0.5 if canvas.zoom > 10 else 0.3)  # grid lines, if there is room
    for letter, tile in TILES.items():
        cells = np.argwhere(lab.map.tiles == letter)[:, ::-1]
        if len(cells):
            centres = canvas.project(lab.grid.to_world(cells))
            canvas.boxes(centres - reach, centres + reach, tile.colour, reach * 0.12)
