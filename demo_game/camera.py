"""A view of a map that pans and zooms."""

import numpy as np
from arcade.types import LBWH, Rect
from numpy.typing import ArrayLike, NDArray

Point = NDArray[np.float64]


class MapCamera:
    """Shows the map's point `centre` in the middle of `rect`, at `zoom` pixels to a cell."""

    def __init__(self, extent: ArrayLike, closest_zoom: float) -> None:
        self.extent = np.array(extent, float)
        self.rect: Rect = LBWH(0, 0, 1, 1)
        self.centre: Point = self.extent / 2
        self.zoom = 1.0
        self.following = False
        """Whether `follow` does anything. Panning by hand ends it."""
        self._closest_zoom = closest_zoom

    @property
    def widest_zoom(self) -> float:
        return min(float(np.divide(self.rect.size, self.extent).min()), self._closest_zoom)

    def project(self, points: ArrayLike) -> Point:
        pixels: Point = (np.asarray(points) - self.centre) * self.zoom + self.rect.center
        return pixels

    def unproject(self, pixels: ArrayLike) -> Point:
        points: Point = np.subtract(pixels, self.rect.center) / self.zoom + self.centre
        return points

    def look_at(self, centre: ArrayLike, zoom: float) -> None:
        """Go as near to that view as the map's edges allow."""
        self.zoom = self._allowed(zoom)
        margin = np.minimum(np.divide(self.rect.size, self.zoom), self.extent) / 2
        self.centre = np.clip(np.asarray(centre, float), margin, self.extent - margin)

    def pan(self, pixels: ArrayLike) -> None:
        self.following = False
        self.look_at(self.centre + np.divide(pixels, self.zoom), self.zoom)

    def follow(self, point: ArrayLike, dt: float) -> None:
        """Glide after a point that has left the middle of the view."""
        if self.following:
            offset, slack = (
                np.subtract(point, self.centre),
                np.divide(self.rect.size, 5 * self.zoom),
            )
            beyond = offset - offset.clip(-slack, slack)
            self.look_at(self.centre + beyond * min(3 * dt, 1), self.zoom)

    def zoom_at(self, pixel: ArrayLike, factor: float) -> None:
        """Zoom, keeping the point under `pixel` where it is."""
        point, zoom = self.unproject(pixel), self._allowed(self.zoom * factor)
        self.look_at(point - (point - self.centre) * self.zoom / zoom, zoom)

    def _allowed(self, zoom: float) -> float:
        return min(max(zoom, self.widest_zoom), self._closest_zoom)
