"""Thin walls and paths as the segments that a picture needs: arrays `[segment, end, axis]`."""

import numpy as np
from numpy.typing import NDArray

from pathplugin.worlds.cell_world import CellWorld
from pathplugin.worlds.world import World

Floats = NDArray[np.float64]


def thin_walls(grid: CellWorld) -> tuple[Floats, Floats]:
    """The edges that are closed both ways, and those that are closed one way."""
    cells, others = grid.closed_edges.transpose(1, 0, 2)
    centres = grid.to_world(cells)
    step = shorter_way(grid, grid.to_world(others) - centres)[:, :2]
    topology = grid.views.plain.topology
    stretch = np.divide(grid.cell_size, topology.aspect())
    side = (step / stretch)[:, ::-1] * (1, -1) * stretch * topology.SIDE_LENGTH
    segments = np.stack([centres, centres], axis=1)
    segments[..., :2] += np.stack([step - side, step + side], axis=1) / 2
    is_wall = grid.is_edge_closed(others, cells)
    return segments[is_wall], segments[~is_wall]


def split_at_seams(world: World | None, segments: Floats) -> Floats:
    """Segments that are shorter across a seam, cut into the pieces that lie inside the grid."""
    if not (isinstance(world, CellWorld) and world.wrap):
        return segments
    direct = segments[:, 1] - segments[:, 0]
    steps = shorter_way(world, direct)
    crosses = (steps != direct).any(axis=1)
    starts, steps, size = segments[crosses, :1], steps[crosses, None], _size(world)
    laps = np.sign(steps - direct[crosses, None])[..., :2]
    to_seam = np.add(world.origin, size * (laps > 0)) - starts[..., :2]
    times = np.divide(to_seam, steps[..., :2], np.ones_like(laps), where=laps != 0).clip(0, 1)
    cuts = np.sort(np.pad(times[:, 0], ((0, 0), (1, 1)), constant_values=(0, 1)))[..., None]
    pieces = np.stack([starts + cuts[:, :-1] * steps, starts + cuts[:, 1:] * steps], axis=2)
    pieces[..., :2] -= ((cuts[:, :-1] >= times) * laps * size)[:, :, None]
    return np.concatenate([segments[~crosses], pieces[np.diff(cuts[..., 0]) > 0]])


def _size(grid: CellWorld) -> Floats:
    size: Floats = np.multiply((grid.width, grid.height), grid.cell_size)
    return size


def shorter_way(world: World, steps: Floats) -> Floats:
    """Differences between points, taken across a seam where that is shorter."""
    if not (isinstance(world, CellWorld) and world.wrap):
        return steps
    wraps, size, steps = [axis in world.wrap for axis in "xy"], _size(world), steps.copy()
    steps[:, :2] -= np.rint(steps[:, :2] / size) * size * wraps
    return steps
