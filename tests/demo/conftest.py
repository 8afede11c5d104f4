import gc
import shutil

import arcade
import pytest

from demo_game.options import Options
from demo_game.widgets import Heading
from demo_game.window import DemoWindow

LEFT = arcade.MOUSE_BUTTON_LEFT


class Player:
    """Sends the real window the events that a mouse and a keyboard would."""

    def __init__(self, window):
        self.window = window

    @property
    def scene(self):
        return self.window.current_view

    def wait(self, seconds, dt=1 / 30):
        for _ in range(round(seconds / dt)):
            self.window.send("on_update", dt)

    def wait_until(self, condition, seconds=40):
        for _ in range(seconds * 30):
            if condition():
                return
            self.wait(1 / 30)
        pytest.fail(f"it did not happen in {seconds} s of game time")

    def press(self, symbol):
        self.window.send("on_key_press", symbol, 0)
        self.window.send("on_key_release", symbol, 0)

    def drag_pixels(self, start, end, button=LEFT):
        (x0, y0), (x1, y1) = (map(round, point) for point in (start, end))
        self.window.send("on_mouse_press", x0, y0, button, 0)
        if (x0, y0) != (x1, y1):
            self.window.send("on_mouse_drag", x1, y1, x1 - x0, y1 - y0, button, 0)
        self.window.send("on_mouse_release", x1, y1, button, 0)

    def drag(self, start, end):
        self.drag_pixels(*self.scene.camera.project([start, end]))

    def click(self, point):
        self.drag(point, point)

    def widget(self, label):
        widgets = (widget for panel in self.scene.panels for widget in panel)
        return next(w for w in widgets if w.label.startswith(label) and not isinstance(w, Heading))

    def push(self, label):
        centre = self.widget(label).rect.center
        self.drag_pixels(centre, centre)

    def slide(self, label, share):
        rect = self.widget(label).rect
        self.drag_pixels(rect.center, (rect.left + share * rect.width, rect.y))


@pytest.fixture
def play(tmp_path):
    """Opens a scene on a small sea, with files of its own."""
    config = shutil.copy(Options().config_file, tmp_path)
    windows = []

    def open_scene(name, **options):
        defaults = {"boats": 30, "size": 96, "map": tmp_path / "map.txt", "config": config}
        windows.append(DemoWindow(Options(**defaults | options)))
        windows[-1].show(name)
        return Player(windows[-1])

    yield open_scene
    for window in windows:
        window.close()
    gc.unfreeze()
