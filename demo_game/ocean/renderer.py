"""The sea in one draw call, and every port and boat in another."""

from importlib import resources
from typing import Any

import arcade
import numpy as np
from arcade.gl import BufferDescription, geometry
from numpy.typing import NDArray

from demo_game.camera import MapCamera
from demo_game.ocean import art
from demo_game.ocean.boats import KINDS
from demo_game.ocean.game import Game
from demo_game.ocean.islands import SHELF
from demo_game.ocean.noise import smooth_noise

_SPRITE = np.dtype(
    [("position", "2f4"), ("heading", "f4"), ("reach", "f4"), ("column", "f4"), ("afloat", "f4")]
)
_PORT_REACH = 5.5
_NOISE_SIDE = 256


class Renderer:
    def __init__(self, window: arcade.Window, game: Game) -> None:
        self._window, self._game = window, game
        context, sea, sheet = window.ctx, game.sea, art.atlas()
        self._textures = {
            "heights": self._field(sea.waves.height),
            "foams": self._field(sea.waves.foam),
            "elevations": self._field(sea.islands.elevation),
            "noise": context.texture((_NOISE_SIDE, _NOISE_SIDE), data=_noise()),
            "atlas": context.texture(sheet.size, data=sheet.tobytes()),
        }
        self._textures["atlas"].build_mipmaps(max_level=5)
        self._textures["atlas"].filter = context.LINEAR_MIPMAP_LINEAR, context.LINEAR
        self._edits_drawn = -1
        self._sea, self._sprite = self._program("sea"), self._program("sprite")
        self._screen = geometry.quad_2d_fs()

        self._sprites = _sprites(game)
        self._buffer = context.buffer(reserve=self._sprites.nbytes, usage="stream")
        corners = context.buffer(data=np.array([-1, -1, 1, -1, -1, 1, 1, 1], "f4").tobytes())
        instances = BufferDescription(
            self._buffer, "2f 1f 1f 1f 1f", list(_SPRITE.names or ()), instanced=True
        )
        self._quads = context.geometry(
            [BufferDescription(corners, "2f", ["corner"]), instances], mode=context.TRIANGLE_STRIP
        )

    def draw_sea(self, camera: MapCamera) -> None:
        sea = self._game.sea
        self._textures["heights"].write(sea.waves.height.tobytes())
        self._textures["foams"].write(sea.waves.foam.tobytes())
        if self._edits_drawn != sea.edits:
            self._edits_drawn = sea.edits
            self._textures["elevations"].write(sea.islands.elevation.tobytes())
        self._aim(self._sea, camera)
        self._sea["time"], self._sea["shelf"] = self._game.clock.now, SHELF
        self._sea["storm"] = *sea.storm, sea.storm_radius
        context = self._window.ctx
        context.screen.scissor = camera.rect.lbwh_int  # the panels would hide the rest
        with context.enabled_only():
            self._screen.render(self._sea)
        context.screen.scissor = None

    def draw_sprites(self, camera: MapCamera) -> None:
        context, crowd = self._window.ctx, self._game.crowd
        boats = self._sprites[::-1][: len(crowd)]  # backwards, so that the flagship is on top
        boats["position"], boats["heading"] = crowd.positions, crowd.headings
        self._buffer.write(self._sprites.tobytes())
        self._aim(self._sprite, camera)
        context.blend_func = context.ONE, context.ONE_MINUS_SRC_ALPHA
        with context.enabled_only(context.BLEND):
            self._quads.render(self._sprite, instances=len(self._sprites))
        context.blend_func = context.BLEND_DEFAULT

    def _aim(self, program: arcade.gl.Program, camera: MapCamera) -> None:
        program["view_corner"] = tuple(camera.unproject((0, 0)))
        program["view_size"] = tuple(np.divide(self._window.size, camera.zoom))
        program["size"] = self._game.sea.islands.size
        for unit, (name, texture) in enumerate(self._textures.items()):
            texture.use(unit)
            program.set_uniform_safe(name, unit)

    def _field(self, values: NDArray[np.float32]) -> arcade.gl.Texture2D:
        context, (rows, columns) = self._window.ctx, values.shape
        edge = context.CLAMP_TO_EDGE
        return context.texture((columns, rows), components=1, dtype="f4", wrap_x=edge, wrap_y=edge)

    def _program(self, name: str) -> arcade.gl.Program:
        folder = resources.files("demo_game.ocean") / "shaders"
        return self._window.ctx.program(
            vertex_shader=(folder / f"{name}.vert").read_text("utf-8"),
            fragment_shader=(folder / f"{name}.frag").read_text("utf-8"),
        )


def _sprites(game: Game) -> NDArray[Any]:
    ports = [
        (port.shore, np.arctan2(*(port.berth - port.shore)[::-1]), _PORT_REACH, len(KINDS), 0)
        for port in game.sea.islands.ports
    ]
    kinds = [boat.kind for boat in reversed(game.boats)]
    boats = [((0, 0), 0, kind.length / 2 / art.HULL_REACH, KINDS.index(kind), 1) for kind in kinds]
    return np.array(ports + boats, _SPRITE)


def _noise() -> bytes:
    random = np.random.default_rng(0)
    fields = np.dstack([smooth_noise(random, _NOISE_SIDE, feature) for feature in (16, 16, 6, 6)])
    return (128 + fields * 42).clip(0, 255).astype(np.uint8).tobytes()
