"""The boats and ports, painted into one atlas: a column each, with what stands tall in row 1.

Every picture points right, and is described in a square from -1 to 1.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw

TILE = 256
HULL_REACH = 0.8
_FINENESS = 2  # painted this much larger and then shrunk, for smooth edges
_OUTLINE, _SPAR = "#22160e", "#3a2515"


class _Tile:
    def __init__(self) -> None:
        self.image = Image.new("RGBA", (TILE * _FINENESS,) * 2)
        self._pen = ImageDraw.Draw(self.image)

    def shape(self, points: Iterable[Sequence[float]], fill: str, outline: str = "") -> None:
        half = self.image.width / 2
        pixels = [((x + 1) * half, (y + 1) * half) for x, y in points]
        self._pen.polygon(pixels, fill, outline or None, width=3 * _FINENESS)

    def box(self, x: float, y: float, reach_x: float, reach_y: float, *colours: str) -> None:
        corners = (-1, -1), (1, -1), (1, 1), (-1, 1)
        self.shape([(x + i * reach_x, y + j * reach_y) for i, j in corners], *colours)


def atlas() -> Image.Image:
    """Columns in the order of `boats.KINDS` and then the port, with premultiplied alpha."""
    columns = [
        (_hull(0.36, "#f4f1e8", "#c8894a"), _fore_and_aft([(0.35, 1.0)], "#ffffff")),
        (_hull(0.29, "#1d3f66", "#d9ae72"), _fore_and_aft([(0.55, 0.7), (-0.1, 0.72)], "#fff3d2")),
        (_hull(0.31, "#4a2a17", "#b07a45"), _square_rig("#f6ecd4", "#3d78c9")),
        (_hull(0.31, "#ffcf4a", "#6b3a22"), _square_rig("#e8402f", "#ffe27a")),
        _port(),
    ]
    sheet = Image.new("RGBa", (TILE * len(columns), TILE * 2))
    for column, tiles in enumerate(columns):
        for row, tile in enumerate(tiles):
            sheet.paste(tile.image.convert("RGBa").reduce(_FINENESS), (column * TILE, row * TILE))
    return sheet


def _hull(beam: float, planks: str, deck: str) -> _Tile:
    tile, along = _Tile(), np.linspace(-1, 1, 40)
    width = np.where(along > -0.1, 1 - (abs(along + 0.1) / 1.1) ** 2.4, 1 - 0.38 * along**2)
    side = np.column_stack([along, width])
    outline = np.concatenate([side, side[::-1] * (1, -1)])
    tile.box(0.8, 0, 0.12, 0.018, _SPAR)
    tile.shape(outline * (HULL_REACH, beam), planks, _OUTLINE)
    tile.shape(outline * (0.7, beam - 0.08) - (0.02, 0), deck)
    tile.box(-0.57, 0, 0.13, beam * 0.45, planks, _OUTLINE)
    return tile


def _fore_and_aft(sails: list[tuple[float, float]], cloth: str) -> _Tile:
    tile, along = _Tile(), np.linspace(0, 1, 16)
    for mast, length in sails:
        boom = np.column_stack([mast - along * length, along * length * 0.3])
        belly = boom + np.sin(along * np.pi)[:, None] * (0.13, 0.42) * length
        tile.shape(np.concatenate([belly, boom[::-1]]), cloth, "#8d8672")
        tile.box(mast, 0, 0.035, 0.035, _SPAR)
    return tile


def _square_rig(cloth: str, flag: str) -> _Tile:
    tile, across = _Tile(), np.linspace(-1, 1, 16)
    for mast, span in ((-0.42, 0.38), (-0.06, 0.52), (0.32, 0.42)):
        belly = np.column_stack([mast + 0.05 + 0.22 * (1 - across**2), across * span])
        tile.shape([(mast, -span), *belly, (mast, span)], cloth, "#6f5a45")
        tile.box(mast, 0, 0.016, span + 0.03, _SPAR)
    tile.shape([(-0.45, -0.07), (-0.45, 0.07), (-0.88, 0.03)], flag)
    return tile


def _port() -> tuple[_Tile, _Tile]:
    ground, roofs = _Tile(), _Tile()
    ground.box(0.25, 0, 0.4, 0.07, "#b98a55", _OUTLINE)
    ground.box(0.62, 0, 0.07, 0.28, "#b98a55", _OUTLINE)
    ground.box(-0.14, 0, 0.09, 0.42, "#cfc6b2", "#7d7463")
    houses = (-0.36, -0.36), (-0.4, -0.05), (-0.37, 0.28), (-0.68, -0.2), (-0.7, 0.14)
    for index, (x, y) in enumerate(houses):
        lit, shaded = ("#ee8555", "#b8502f") if index % 3 else ("#f7efe0", "#b9b2a6")
        roofs.box(x, y, 0.13, 0.11, shaded, _OUTLINE)
        roofs.box(x, y + 0.048, 0.118, 0.048, lit)
    return ground, roofs
