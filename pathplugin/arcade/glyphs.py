"""Letters in one texture, so that any amount of text is one draw call."""

import functools
from typing import NamedTuple

import arcade
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

ATLAS_SIDE = 2048
_LINES_KEPT = 4096


class Glyph(NamedTuple):
    """A letter's box around the pen, its corner in the atlas, and how far it moves the pen."""

    left: float
    bottom: float
    right: float
    top: float
    column: float
    row: float
    advance: float


class Line(NamedTuple):
    glyphs: NDArray[np.float32]
    """The first six fields of each `Glyph`, measured from the start of the line."""
    width: float


class Glyphs:
    """Draws each letter into the atlas when it is first needed, `ratio` texels to a pixel."""

    def __init__(self, context: arcade.ArcadeContext, ratio: float) -> None:
        self.ratio = ratio
        self.texture = context.texture((ATLAS_SIDE, ATLAS_SIDE), components=1)
        self._glyphs: dict[tuple[str, int, bool], Glyph] = {}
        self._lines: dict[tuple[str, int, bool], Line] = {}
        self._column = self._row = self._next_row = 0

    def line(self, text: str, size: int, bold: bool) -> Line:
        key = text, size, bold
        if key not in self._lines:
            if len(self._lines) >= _LINES_KEPT:
                self._lines.clear()
            letters = [self._glyph(letter, size, bold) for letter in text]
            glyphs = np.array(letters, np.float32).reshape(-1, len(Glyph._fields))
            advances = glyphs[:, -1]
            pens = np.round((advances.cumsum() - advances) * self.ratio) / self.ratio
            glyphs[:, [0, 2]] += pens[:, None]
            self._lines[key] = Line(glyphs[:, :-1], float(advances.sum()))
        return self._lines[key]

    def _glyph(self, letter: str, size: int, bold: bool) -> Glyph:
        key = letter, size, bold
        if key not in self._glyphs:
            font = _font(round(size * self.ratio), bold)
            left, top, right, bottom = map(int, font.getbbox(letter, anchor="ls"))
            left, top, right, bottom = left - 1, top - 1, right + 1, bottom + 1
            image = Image.new("L", (right - left, bottom - top))
            ImageDraw.Draw(image).text((-left, -top), letter, 255, font, anchor="ls")
            column, row = self._store(image.transpose(Image.Transpose.FLIP_TOP_BOTTOM))
            x0, y0, x1, y1, advance = (
                length / self.ratio
                for length in (left, -bottom, right, -top, font.getlength(letter))
            )
            self._glyphs[key] = Glyph(x0, y0, x1, y1, column, row, advance)
        return self._glyphs[key]

    def _store(self, image: Image.Image) -> tuple[int, int]:
        if self._column + image.width > ATLAS_SIDE:
            self._column, self._row = 0, self._next_row
        if self._row + image.height > ATLAS_SIDE:  # full: letters still in use will come back
            self._column = self._row = self._next_row = 0
            self._glyphs.clear()
            self._lines.clear()
        corner = self._column, self._row
        self.texture.write(image.tobytes(), viewport=(*corner, *image.size))
        self._column += image.width
        self._next_row = max(self._next_row, self._row + image.height)
        return corner


@functools.cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    name = f"Liberation_Sans_{'Bold' if bold else 'Regular'}.ttf"
    file = arcade.resources.resolve(f":system:fonts/ttf/Liberation/{name}")
    return ImageFont.truetype(str(file), size, layout_engine=ImageFont.Layout.BASIC)
