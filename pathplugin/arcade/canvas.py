"""Lines, discs, boxes and text from arrays, in one draw call.

Each shape is one instance of a quad: two points, a radius, a stroke, a kind and a colour. The
fragment shader measures the distance to its outline, so edges are smooth with no multisampling.
"""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import arcade
import numpy as np
from arcade.gl import BufferDescription
from arcade.types import Rect
from numpy.typing import ArrayLike, NDArray
from pyglet import gl

from pathplugin.arcade.glyphs import Glyphs

_CAPSULE, _BOX, _LETTER = range(3)
_SHAPE = np.dtype([("a", "2f4"), ("b", "2f4"), ("style", "2f4"), ("kind", "f4"), ("colour", "4u1")])

_VERTEX_SHADER = """#version 330
uniform vec2 window;
in vec2 corner, a, b, style;
in float kind;
in vec4 colour;
out vec2 offset;
flat out vec2 reach, form;
flat out float shape;
flat out vec4 ink;

void main() {
    vec2 along = vec2(1, 0);
    reach = abs(b - a) / 2;
    if (kind == 0) {
        float span = distance(a, b);
        if (span > 0) along = (b - a) / span;
        reach = vec2(span / 2, 0) + style.x;
    }
    offset = corner * (reach + (kind == 2 ? 0 : 1));
    vec2 pixel = (a + b) / 2 + along * offset.x + vec2(-along.y, along.x) * offset.y;
    gl_Position = vec4(pixel / window * 2 - 1, 0, 1);
    form = style;
    shape = kind;
    ink = colour;
}
"""
_FRAGMENT_SHADER = """#version 330
uniform sampler2D atlas;
uniform float ratio;
in vec2 offset;
flat in vec2 reach, form;
flat in float shape;
flat in vec4 ink;
out vec4 pixel;

void main() {
    float cover;
    if (shape == 2) {
        cover = texelFetch(atlas, ivec2(form + (offset + reach) * ratio), 0).r;
    } else {
        vec2 beyond = abs(offset) - reach + form.x;
        float outside = length(max(beyond, 0)) + min(max(beyond.x, beyond.y), 0) - form.x;
        if (form.y > 0) outside = abs(outside + form.y / 2) - form.y / 2;
        cover = clamp(0.5 - outside * ratio, 0, 1);
    }
    pixel = vec4(ink.rgb, ink.a * cover);
}
"""


class Camera(Protocol):
    """Anything that maps the world's plane to window pixels, as `arcade.Camera2D` does."""

    def project(self, point: tuple[float, float], /) -> Any: ...


class Canvas:
    """Collects shapes, in window pixels, until `draw`. Later shapes cover earlier ones.

    Points are one `(x, y)` or an array of them. Colours are RGB or RGBA from 0 to 255: one for
    all, or one each. A `stroke` draws an outline that wide in place of a filled shape.
    """

    def __init__(self, window: arcade.Window) -> None:
        self.window, context = window, window.ctx
        self._glyphs = Glyphs(context, window.get_pixel_ratio())
        self._batches: list[bytes] = []
        self._program = context.program(
            vertex_shader=_VERTEX_SHADER, fragment_shader=_FRAGMENT_SHADER
        )
        self._buffer = context.buffer(reserve=_SHAPE.itemsize, usage="stream")
        corners = context.buffer(data=np.array([-1, -1, 1, -1, -1, 1, 1, 1], "f4").tobytes())
        shapes = BufferDescription(
            self._buffer, "2f 2f 2f 1f 4f1", list(_SHAPE.names or ()), instanced=True
        )
        self._quads = context.geometry(
            [BufferDescription(corners, "2f", ["corner"]), shapes], mode=context.TRIANGLE_STRIP
        )
        self.look_through(None)

    def look_through(self, camera: Camera | None) -> None:
        """Set what `project` and `zoom` follow. Call it again when the camera has moved."""
        marks = [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0)]
        seen = np.array([tuple(camera.project(mark))[:2] for mark in marks] if camera else marks)
        self._origin, self._axes = seen[0], seen[1:] - seen[0]

    @property
    def zoom(self) -> float:
        """Pixels to a world unit."""
        return float(np.hypot(*self._axes[0]))

    def project(self, points: ArrayLike) -> NDArray[np.float64]:
        """The window pixels of world points. A third coordinate is dropped."""
        plane = np.asarray(points, np.float64)[..., :2]
        pixels: NDArray[np.float64] = plane.reshape(-1, 2) @ self._axes + self._origin
        return pixels.reshape(plane.shape)

    def lines(self, starts: ArrayLike, ends: ArrayLike, colour: ArrayLike, width: float) -> None:
        self._add(_CAPSULE, starts, ends, colour, width / 2, 0)

    def discs(
        self, centres: ArrayLike, radius: ArrayLike, colour: ArrayLike, stroke: float = 0
    ) -> None:
        self._add(_CAPSULE, centres, centres, colour, radius, stroke)

    def boxes(
        self,
        corners: ArrayLike,
        opposites: ArrayLike,
        colour: ArrayLike,
        rounding: float = 0,
        stroke: float = 0,
    ) -> None:
        self._add(_BOX, corners, opposites, colour, rounding, stroke)

    def rect(self, rect: Rect, colour: ArrayLike, rounding: float = 0, stroke: float = 0) -> None:
        self.boxes((rect.left, rect.bottom), (rect.right, rect.top), colour, rounding, stroke)

    def text(
        self,
        texts: str | Sequence[str],
        points: ArrayLike,
        colour: Sequence[int],
        size: int = 13,
        *,
        bold: bool = False,
        align: float = 0,
    ) -> None:
        """One line at each point, centred on its y. `align` is 0 left, 0.5 centre or 1 right."""
        texts = [texts] if isinstance(texts, str) else texts
        lines = [self._glyphs.line(text, size, bold) for text in texts]
        if not lines:
            return
        pens = np.reshape(points, (-1, 2)) - [(line.width * align, size * 0.35) for line in lines]
        pens = np.round(pens * self._glyphs.ratio) / self._glyphs.ratio
        pens = pens.repeat([len(line.glyphs) for line in lines], axis=0)
        glyphs = np.concatenate([line.glyphs for line in lines])
        self._add(_LETTER, glyphs[:, :2] + pens, glyphs[:, 2:4] + pens, colour, *glyphs[:, 4:].T)

    def text_width(self, text: str, size: int = 13, *, bold: bool = False) -> float:
        return self._glyphs.line(text, size, bold).width

    def draw(self, clip: Rect | None = None) -> None:
        """Draw what has been collected, inside `clip` if one is given, and forget it."""
        shapes, self._batches = b"".join(self._batches), []
        if not shapes:
            return
        context = self.window.ctx
        target = context.active_framebuffer
        ratio = self.window.get_pixel_ratio()
        scale = ratio if target.is_default else 1
        width, height = (math.ceil(side * scale) for side in self.window.size)
        edges = (clip.left, clip.bottom, clip.right, clip.top) if clip else None
        left, bottom, right, top = (
            (round(edge * scale) for edge in edges) if edges else (0, 0, width, height)
        )
        self._buffer.orphan(len(shapes))
        self._buffer.write(shapes)
        self._program["window"] = width / scale, height / scale
        self._program["ratio"] = self._glyphs.ratio
        self._glyphs.texture.use(0)
        try:
            # Arcade's own viewport and scissor round down each time that they are read or set.
            gl.glViewport(0, 0, width, height)
            gl.glScissor(left, bottom, max(right - left, 0), max(top - bottom, 0))
            with context.enabled_only(context.BLEND):
                self._quads.render(self._program, instances=len(shapes) // _SHAPE.itemsize)
        finally:
            target.use(force=True)
        if ratio != self._glyphs.ratio:  # the window has moved to another display
            self._glyphs = Glyphs(context, ratio)

    def _add(
        self,
        kind: int,
        a: ArrayLike,
        b: ArrayLike,
        colour: ArrayLike,
        radius: ArrayLike,
        stroke: ArrayLike,
    ) -> None:
        a, b, colour = np.reshape(a, (-1, 2)), np.reshape(b, (-1, 2)), np.asarray(colour)
        shapes = np.empty(len(a), _SHAPE)
        shapes["a"], shapes["b"], shapes["kind"] = a, b, kind
        shapes["style"][:, 0], shapes["style"][:, 1] = radius, stroke
        shapes["colour"][:, 3] = 255
        shapes["colour"][:, : colour.shape[-1]] = colour
        self._batches.append(shapes.tobytes())
