"""The sides of cells along which a line runs. Points are on the ground, and measured in cells."""

import math

import numpy as np

from pathplugin.maps.shapes import Floats, Indices
from pathplugin.maps.tiled.boxes import Box

SLACK = 1 / 16  # of a cell
NO_SIDES: Indices = np.empty((0, 2, 2), np.int64)  # each is the two cells that share it


def along_squares(ends: Floats, box: Box) -> Indices:
    """Those within a box, for the two ends of a straight line."""
    for axis in (0, 1):
        line, (low, high) = np.rint(ends[0, axis]), np.sort(ends[:, 1 - axis])
        if abs(ends[:, axis] - line).max() <= SLACK and box[axis] <= line <= box[axis + 2]:
            first, last = np.clip([low + SLACK, high - SLACK], box[1 - axis], box[3 - axis])
            places = range(math.floor(first), math.ceil(last))
            sides = np.array([((line - 1, at), (line, at)) for at in places], np.int64)
            if len(sides):
                return sides[..., ::-1] if axis else sides
    return NO_SIDES


def along_hexagons(ends: Floats, tip: float, shifted_parity: int) -> Indices:
    """The same for rows of hexagons, where a straight line can follow only one side."""

    def cell_at(point: Floats) -> tuple[Floats, Floats]:
        row = np.floor(point[1])
        shift = 0.5 * (row % 2 == shifted_parity)
        cell = np.array([np.floor(point[0] - shift), row])
        return cell, cell + np.array([0.5 + shift, 0.5])

    cell, centre = cell_at(ends.mean(axis=0))
    half = np.array([(0.5, 0.5 - tip), (0, 0.5 + tip), (-0.5, 0.5 - tip)])
    corners = np.concatenate([half, -half])
    for corner, side in zip(corners, np.roll(corners, -1, axis=0) - corners, strict=True):
        offsets = ends - centre - corner
        parts = (offsets @ side / max(side @ side, 1e-12)).clip(0, 1)
        is_near = np.hypot(*(offsets - parts[:, None] * side).T).max() <= SLACK
        if is_near and np.ptp(parts) * np.hypot(*side) > SLACK:
            return np.array([(cell, cell_at(centre + 2 * corner + side)[0])], np.int64)
    return NO_SIDES
