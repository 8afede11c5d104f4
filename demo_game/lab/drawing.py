"""How the lab's map, searches and open list look."""

import math

import numpy as np
from arcade.types import Rect
from numpy.typing import ArrayLike, NDArray

from demo_game import theme
from demo_game.lab.maps import DANGER, TILES
from demo_game.lab.model import Lab, Run
from pathplugin import Grid, PathStatus, raycast
from pathplugin.arcade import CLOSED, OPEN, PATH, Canvas, draw_path, draw_search, draw_thin_walls

_STATUS_COLOURS = {
    PathStatus.IN_PROGRESS: theme.GOLD,
    PathStatus.COMPLETE: theme.GOOD,
    PathStatus.PARTIAL: theme.ALARM,
}
_DANGER = (255, 60, 40, 130)
_ARROWS_FROM = 10  # pixels a cell
_ROW, _BADGE = 18, 8
_BADGES_ASIDE_FROM = 50  # pixels a cell: from here, S and G would hide its figures


def draw_run(canvas: Canvas, lab: Lab, run: Run) -> None:
    reach = draw_tiles(canvas, lab.grid, lab.map.tiles)
    centres = canvas.project(lab.grid.to_world(lab.map.cells_with(DANGER)))
    canvas.boxes(centres - reach, centres + reach, _DANGER)
    if lab.shows_flight:
        _draw_flight(canvas, lab)
    else:
        draw_search(canvas, lab.grid, run.snapshot, run.result.waypoints)
    draw_thin_walls(canvas, lab.grid)
    if lab.shows_sight:
        _draw_sight(canvas, lab)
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


def draw_tiles(canvas: Canvas, grid: Grid, tiles: NDArray[np.str_]) -> float:
    """Returns half the side of one, in pixels."""
    reach = canvas.zoom / 2 + (-0.5 if canvas.zoom > 10 else 0.3)  # grid lines, if there is room
    for letter, tile in TILES.items():
        cells = np.argwhere(tiles == letter)[:, ::-1]
        if len(cells):
            centres = canvas.project(grid.to_world(cells))
            canvas.boxes(centres - reach, centres + reach, tile.colour, min(reach * 0.12, 2))
    return reach


def _draw_sight(canvas: Canvas, lab: Lab) -> None:
    """Green as far as the start sees towards the goal, and red from there."""
    start, goal = lab.grid.to_world([lab.map.start, lab.map.goal])
    hit = raycast(lab.grid, start, goal)
    start, stop, goal = canvas.project([start, hit.point if hit else goal, goal])
    canvas.lines(start, goal, theme.BACKDROP, 6)
    canvas.lines(stop, goal, theme.ALARM, 1.5)
    canvas.lines(start, stop, theme.GOOD, 3)
    if hit:
        canvas.discs(stop, 6, theme.ALARM)


def _draw_flight(canvas: Canvas, lab: Lab) -> None:
    """The nearer a cell is to safety, the brighter. The start takes the way that it shows."""
    flight, reach = lab.flight, canvas.zoom / 2
    points, costs = lab.grid.to_world(flight.nodes), flight.cost_at(flight.nodes)
    if len(points) == 0:
        return
    centres, shades = canvas.project(points), 200 * (costs - costs.min()) / (np.ptp(costs) or 1)
    colours = np.column_stack([np.tile(theme.BACKDROP, (len(costs), 1)), shades])
    canvas.boxes(centres - reach, centres + reach, colours)
    if canvas.zoom >= _ARROWS_FROM:
        along = flight.directions(points) * reach * 0.55
        tips, across = centres + along, along[:, ::-1] * (0.5, -0.5)
        for ends in (
            centres - along,
            centres + along * 0.3 + across,
            centres + along * 0.3 - across,
        ):
            canvas.lines(ends, tips, theme.TEXT, 1.3)
    draw_path(canvas, flight.path_from(lab.map.start).waypoints, theme.ACCENT)
