"""Rectangles of cells, and the limit on the one that holds a whole map."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pathplugin.maps.shapes import Indices
from pathplugin.maps.tiled.nodes import at
from pathplugin.runtime import checks
from pathplugin.worlds.cells import check_size


class Box(NamedTuple):
    """A rectangle of Tiled's own cell coordinates, which on an infinite map may be negative."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, raw: Mapping[str, Any]) -> "Box":
        left, top = int(raw.get("x", 0)), int(raw.get("y", 0))
        width, height = (int(checks.at_least(side, raw[side], 0)) for side in ("width", "height"))
        return cls(left, top, left + width, top + height)

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def moved(self, x: int, y: int) -> "Box":
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def numbers(self, x: Indices, y: Indices) -> Indices:
        """Those of some cells, counted row by row; less the cells that lie outside."""
        inside = (x >= self.left) & (x < self.right) & (y >= self.top) & (y < self.bottom)
        return (y[inside] - self.top) * (self.right - self.left) + x[inside] - self.left

    def within(self, outer: "Box") -> tuple[slice, slice]:
        """Where this lies in an array that covers `outer`."""
        return (
            slice(self.top - outer.top, self.bottom - outer.top),
            slice(self.left - outer.left, self.right - outer.left),
        )


class Extent:
    """The box around a map, its layers and its chunks. Refuses the one that makes it too large."""

    box: Box | None = None

    def add(self, raw: Mapping[str, Any], shift: tuple[int, int] = (0, 0)) -> Box:
        with at(raw):
            box = Box.of(raw)
            self.box = Box.around([self.box or box, box, box.moved(*shift)])
            check_size(*self.box.shape[::-1])
        return self.box
