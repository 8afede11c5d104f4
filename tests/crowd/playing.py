"""Small worlds for crowds, a frame loop, and measures of the tracks that it gives."""

import numpy as np

from pathplugin import Crowd, Graph, Grid, HexGrid
from tests.scenes import scheduler_on

DOORWAY = "/".join([*3 * [".........#.........."], 20 * ".", *3 * [".........#.........."]])
PASSAGE = "/".join([*2 * ["........####........"], 20 * ".", *2 * ["........####........"]])
TWO_DOORS = "/".join([".........#..........", 20 * ".", *7 * [".........#.........."], 20 * "."])


def field(width, height, kind=Grid, **options):
    return kind(np.ones((height, width)), **options)


def wall_with_gap(gap, kind=Grid, width=50, height=30, thickness=4):
    costs, left, top = np.ones((height, width)), (width - thickness) // 2, (height - gap) // 2
    costs[:top, left : left + thickness] = costs[top + gap :, left : left + thickness] = 0
    return kind(costs)


def road():
    return Graph([(0, 0), (100, 0), (200, 0), (300, 0)], [(0, 1), (1, 2), (2, 3)])


def block(x, y, columns, rows, gap=1.2):
    return np.argwhere(np.ones((columns, rows))) * gap + (x, y)


def crowd_on(world, **config):
    return Crowd(scheduler_on(world, **config))


def play(crowd, *orders, dt=1 / 60, seconds=120, frames=None, each_frame=lambda: None):
    """Run until the orders are done, or for some frames. Returns positions as [frame, unit]."""
    tracks = []
    while len(tracks) < frames if frames else not all(order.done() for order in orders):
        assert len(tracks) * dt < seconds or frames, "they did not arrive in time"
        each_frame()
        crowd.scheduler.tick()
        crowd.update(dt)
        tracks.append(crowd.positions)
    return np.array(tracks)


def outcomes(*orders):
    return {str(order.result()) if order.done() else "under way" for order in orders}


def searches(crowd):
    """How many it has asked for."""
    figures = crowd.scheduler.statistics()
    return figures.completed + figures.cancelled + figures.pending


def strides(tracks):
    return np.linalg.norm(np.diff(tracks, axis=0), axis=-1)


def turns(headings):
    """In degrees to the left."""
    return (np.degrees(np.diff(headings, axis=0)) + 180) % 360 - 180


def jerks(tracks, least):
    """For each unit, how often it stepped back straight after a step forth."""
    steps, shows = np.diff(tracks, axis=0), strides(tracks) > least
    return (((steps[1:] * steps[:-1]).sum(axis=-1) < 0) & shows[1:] & shows[:-1]).sum(axis=0)


def stays_afloat(grid, tracks):
    x, y = grid.to_cell(tracks.reshape(-1, 2)).T
    return np.isfinite(grid.costs[y, x]).all()


def gap_to_walls(grid, tracks):
    """The least distance from any centre to the outline of a blocked cell that lies beside it."""
    points = np.unique(tracks.reshape(-1, 2), axis=0)
    cells = (grid.to_cell(points)[:, None] + np.argwhere(np.ones((5, 5))) - 2).clip(
        0, (grid.width - 1, grid.height - 1)
    )
    near, wall = np.nonzero(np.isinf(grid.costs[cells[..., 1], cells[..., 0]]))
    offsets = points[near] - grid.to_world(cells[near, wall])
    if isinstance(grid, HexGrid):
        angles = np.radians(60 * np.arange(6) + 30 * grid.layout.endswith("r"))
        corners = max(grid.cell_size) / 3**0.5 * np.column_stack([np.cos(angles), np.sin(angles)])
    else:
        corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * grid.cell_size / 2
    sides, offsets = np.roll(corners, 1, axis=0) - corners, offsets[:, None] - corners
    along = ((offsets * sides).sum(axis=-1) / (sides**2).sum(axis=-1)).clip(0, 1)
    return np.linalg.norm(offsets - along[..., None] * sides, axis=-1).min(initial=np.inf)
