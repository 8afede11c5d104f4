"""The commands' images: a route on its map, and the plot of budgets."""

import io
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from pathplugin.cli.trials import Trial
from pathplugin.search.results import PathResult
from pathplugin.worlds.cell_world import CellWorld
from pathplugin.worlds.tracing import split_at_seams, thin_walls

_WALL, _CHEAP, _DEAR, _OUTSIDE = (45, 52, 64), (244, 241, 232), (190, 150, 90), (255, 255, 255)
_INK, _FAINT, _BLUE, _GREEN, _RED = "#2d3440", "#e2e4e8", "#1f6fd0", "#1a9850", "#d73027"
_TRIANGLE = (218, 214, 202)

_PIXELS_A_CELL = 32
_USUAL_SIDE, _LONGEST_SIDE = 1024, 4096
_SHORTEST_OUTLINED_CELL = 8

_PLOT_SIZE = 1800, 1120  # drawn at twice its size, then halved, for smooth lines
_LEFT, _TOP, _RIGHT, _BOTTOM = 170, 130, 1730, 970


def draw_route(world: CellWorld, path: PathResult, goal: tuple[int, int]) -> bytes:
    """Row 0 is at the top. Dearer cells are browner; the start is green and the goal red."""
    view = _View(world)
    image = Image.fromarray(view.cell_colours())
    draw, thickness = ImageDraw.Draw(image), max(round(view.cell_pixels / 6), 2)
    for wall in view.pixels(thin_walls(world)[0]):
        draw.line(wall.ravel().tolist(), _WALL, max(round(view.cell_pixels / 8), 1))
    legs = split_at_seams(world, np.stack([path.waypoints[:-1], path.waypoints[1:]], axis=1))
    ends = np.array([path.waypoints[0], world.to_world(goal)])
    _draw_path(draw, view.pixels(legs), view.pixels(ends), thickness)
    return _as_png(image)


def draw_mesh_route(mesh: Any, path: PathResult, goal: tuple[float, float]) -> bytes:
    """The same for a mesh, with y pointing down. Ground that only the radius closes is brown."""
    low, high = np.reshape(mesh.outline.bounds, (2, 2))
    scale = 2 * _USUAL_SIDE / max(high - low)  # it is halved at the end, for smooth lines
    image = Image.new("RGB", tuple(np.ceil((high - low) * scale).astype(int).tolist()), _WALL)
    draw = ImageDraw.Draw(image)
    grounds = [(mesh, _CHEAP, _TRIANGLE)]
    if mesh.radius:
        grounds.insert(0, (type(mesh)(mesh.outline, mesh.obstacles.values()), _DEAR, _DEAR))
    for ground, fill, edge in grounds:
        for corners in (ground.triangles() - low) * scale:
            draw.polygon(corners.ravel().tolist(), fill, edge)
    for wall in (mesh.walls() - low) * scale:
        draw.line(wall.ravel().tolist(), _WALL, 2)
    points = (np.vstack([path.waypoints, goal]) - low) * scale
    _draw_path(draw, np.stack([points[:-2], points[1:-1]], axis=1), points[[0, -1]], 6)
    return _as_png(image.reduce(2))


def _draw_path(draw: ImageDraw.ImageDraw, legs: Any, ends: Any, thickness: int) -> None:
    for leg in legs:
        draw.line(leg.ravel().tolist(), _BLUE, thickness)
        _dot(draw, leg[1], (thickness - 1) / 2, _BLUE, rim=None)
    for point, colour in zip(ends, (_GREEN, _RED), strict=True):
        _dot(draw, point, 2 * thickness + 1, colour)


class _View:
    """Maps between a picture's pixels and the world, so that any shape of cell is drawn alike."""

    def __init__(self, world: CellWorld) -> None:
        self._world = world
        last_x, last_y = world.width - 1, world.height - 1
        # The first two cells of a side hold both a shifted line of hexagons and a plain one.
        xs, ys = {0, min(1, last_x), last_x}, {0, min(1, last_y), last_y}
        centres = world.to_world([(x, y) for x in xs for y in ys])
        self._low = np.array(world.origin)
        self._high = centres.max(axis=0) + centres.min(axis=0) - self._low
        cells = max(world.width, world.height)
        self.cell_pixels = min(max(_USUAL_SIDE // cells, 1), _PIXELS_A_CELL, _LONGEST_SIDE / cells)
        self._scale = self.cell_pixels / max(world.cell_size)

    def pixels(self, points: Any) -> NDArray[np.float64]:
        pixels: NDArray[np.float64] = (points - self._low) * self._scale
        if self._world.flip_y:
            pixels[..., 1] = (self._high - self._low)[1] * self._scale - pixels[..., 1]
        return pixels

    def cell_colours(self) -> NDArray[np.uint8]:
        world, shades = self._world, _shades(self._world.costs)
        ramp = np.linspace(_CHEAP, _DEAR, 254)
        palette = np.vstack([ramp, _WALL, _OUTSIDE]).astype(np.uint8)
        width, height = ((self._high - self._low) * self._scale).round().clip(min=1).astype(int)
        points = np.empty((width, 2))
        points[:, 0] = self._low[0] + (np.arange(width) + 0.5) / self._scale
        colours, above = np.empty((height, width, 3), np.uint8), None
        for row in range(height):
            down = (row + 0.5) / self._scale
            points[:, 1] = self._high[1] - down if world.flip_y else self._low[1] + down
            x, y = world.to_cell(points).T
            inside = (x >= 0) & (x < world.width) & (y >= 0) & (y < world.height)
            cells = np.where(inside, y * world.width + x, -1)
            colours[row] = palette[np.where(inside, shades[cells], 255)]
            if self.cell_pixels >= _SHORTEST_OUTLINED_CELL:
                border = (cells != np.roll(cells, 1)) | (cells != above)
                colours[row, border & inside] -= colours[row, border & inside] // 12
                above = cells
        return colours


def _shades(costs: NDArray[np.float64]) -> NDArray[np.uint8]:
    """For each cell, 0 to 253 by the logarithm of its cost, or 254 for a wall."""
    is_open = np.isfinite(costs).reshape(-1)
    shades = np.full(costs.size, 254, np.uint8)
    if is_open.any():
        logs = np.log(costs.reshape(-1)[is_open], dtype=np.float32)
        shades[is_open] = (logs - logs.min()) * (253 / max(np.ptp(logs), 1e-6))
    return shades


def draw_trials(trials: list[Trial], best: Trial | None, frame_ms: float, title: str) -> bytes:
    image = Image.new("RGB", _PLOT_SIZE, "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(28)
    times = _marks(max(frame_ms, *(trial.worst_tick_ms for trial in trials)))
    waits = _marks(max(trial.mean_wait_ticks for trial in trials))

    def place(time: float, wait: float) -> tuple[float, float]:
        x = _LEFT + (_RIGHT - _LEFT) * time / times[-1]
        return x, _BOTTOM - (_BOTTOM - _TOP) * wait / waits[-1]

    def label(x: float, y: float, text: str, anchor: str, colour: str = _INK) -> None:
        draw.text((x, y), text, colour, font, anchor)

    for time in times:
        draw.line([place(time, 0), place(time, waits[-1])], _FAINT, 2)
        label(place(time, 0)[0], _BOTTOM + 16, f"{time:g}", "mt")
    for wait in waits:
        draw.line([place(0, wait), place(times[-1], wait)], _FAINT, 2)
        label(_LEFT - 16, place(0, wait)[1], f"{wait:g}", "rm")
    draw.text((_LEFT, 24), title, _INK, ImageFont.load_default(38))
    label(_LEFT, _TOP - 16, "mean wait (ticks), for each node_budget", "ls")
    label((_LEFT + _RIGHT) / 2, _BOTTOM + 76, "slowest tick (ms)", "mt")
    draw.line([place(frame_ms, 0), place(frame_ms, waits[-1])], _RED, 3)
    label(place(frame_ms, 0)[0] + 12, _TOP + 12, f"{frame_ms:g} ms allowed", "lt", _RED)

    points = [place(trial.worst_tick_ms, trial.mean_wait_ticks) for trial in trials]
    draw.line(points, _BLUE, 4)
    last_x = top = math.inf
    for (x, y), trial in sorted(zip(points, trials, strict=True), reverse=True):
        colour = _GREEN if trial is best else _BLUE
        _dot(draw, (x, y), 14 if trial is best else 9, colour)
        text = f"{trial.node_budget:,}"
        crowded = x + 12 + font.getlength(text) > last_x  # then it goes above its neighbour's
        last_x, top = x, min(y - 20, top - 32) if crowded else y - 20
        draw.line([(x, y), (x, top)], colour, 1)
        label(x + 6, top, text, "ls", colour)
    if best:
        label(_RIGHT, _TOP - 16, f"recommended: {best.node_budget:,}", "rs", _GREEN)
    return _as_png(image.reduce(2))


def _marks(highest: float) -> list[float]:
    """Round numbers from 0 to well past `highest`, which leaves room for labels."""
    reach = 1.15 * highest
    power = 10.0 ** math.floor(math.log10(reach / 8))
    step = next(power * size for size in (1, 2, 5, 10) if power * size >= reach / 8)
    return [step * index for index in range(math.ceil(reach / step) + 1)]


def _dot(
    draw: ImageDraw.ImageDraw, centre: Any, radius: float, colour: str, rim: str | None = "white"
) -> None:
    x, y = centre
    draw.ellipse((x - radius, y - radius, x + radius, y + radius), colour, rim)


def _as_png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()
