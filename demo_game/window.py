"""The window, which holds the scenes."""

import gc

import arcade
from PIL import Image

from demo_game import theme
from demo_game.lab.mesh_view import MeshView
from demo_game.lab.traffic_view import TrafficView
from demo_game.lab.view import LabView
from demo_game.ocean.view import OceanView
from demo_game.options import Options
from demo_game.scene import Scene
from pathplugin.arcade import Canvas

SIZE, SMALLEST = (1280, 720), (960, 640)
FRAME = 1 / 60
_VIEWS = {"ocean": OceanView, "lab": LabView, "mesh": MeshView, "traffic": TrafficView}
_LAB_KEYS = {arcade.key.M: "mesh", arcade.key.T: "traffic"}


class DemoWindow(arcade.Window):
    def __init__(self, options: Options, size: tuple[int, int] = SIZE) -> None:
        super().__init__(*size, "pathplugin", resizable=True, antialiasing=False)
        self.set_minimum_size(*SMALLEST)
        self.options = options
        self.canvas = Canvas(self)
        self._scenes: dict[str, Scene] = {}

    def show(self, name: str) -> Scene:
        """Change scene. Each is made when it is first shown, and then kept as it was left."""
        if name not in self._scenes:
            self._announce("Loading. The first run also compiles the search kernels, once.")
            self._scenes[name] = _VIEWS[name](self.canvas, self.options)
            # Numba leaves so many objects about that a full collection would cost a frame.
            gc.collect()
            gc.freeze()
        self.show_view(self._scenes[name])
        return self._scenes[name]

    def play(self) -> None:
        """Run until the window is closed, or for as many frames as the options say."""
        if self.options.frames is None:
            arcade.run()
            return
        for _ in range(self.options.frames):
            self.send("on_update", FRAME)
            if self.closed:
                return
            self.send("on_draw")
            self.flip()
        if self.options.screenshot:
            self.picture().save(self.options.screenshot)

    def send(self, event: str, *arguments: object) -> None:
        """Handle an event now, as the window's own loop would."""
        self.dispatch_event(event, *arguments)
        self.dispatch_events()

    def picture(self) -> Image.Image:
        self.send("on_draw")
        return arcade.get_image().convert("RGB")

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if (name := _LAB_KEYS.get(symbol)) and not isinstance(self.current_view, OceanView):
            self.show("lab" if isinstance(self.current_view, _VIEWS[name]) else name)
        if symbol != arcade.key.TAB:
            return
        if not isinstance(lab := self.current_view, LabView):
            self.show("lab")
            return
        try:
            self.show("ocean")
        except (OSError, ValueError) as error:  # a bad config must not cost an unsaved map
            lab.note = str(error), theme.ALARM

    def _announce(self, text: str) -> None:
        self.clear(color=theme.BACKDROP)
        self.canvas.text(text, self.center, theme.TEXT, 15, align=0.5)
        self.canvas.draw()
        self.flip()
