"""What the scenes share: panels, the help bar, and panning and zooming."""

from collections.abc import Callable
from typing import ClassVar

import arcade
from arcade import key
from arcade.types import LBWH, Rect

from demo_game import theme
from demo_game.camera import MapCamera, Point
from demo_game.widgets import Panel, Widget
from pathplugin.arcade import Canvas

_PAN_SPEED = 700  # pixels a second
_PAN_KEYS = {key.LEFT: (-1, 0), key.RIGHT: (1, 0), key.DOWN: (0, -1), key.UP: (0, 1)}
_ZOOM_STEP = 1.15
_HELP_ROW = 22


class Scene(arcade.View):
    """Gives each mouse gesture to a widget, to the camera, or to the map's `*_map` methods."""

    HELP: ClassVar[dict[str, str]]
    camera: MapCamera
    panels: list[Panel]
    shortcuts: dict[int, Callable[[], object]]

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas.window, theme.BACKDROP)
        self.canvas = canvas
        self.mouse = (-1.0, -1.0)
        self._held_widget: Widget | None = None
        self._holding_map = False
        self._pan_keys: set[int] = set()
        self._help: list[tuple[float, float]] = []
        self._help_bar = LBWH(0, 0, 0, 0)

    def arrange(self, rect: Rect) -> None:
        """Lay the scene out in the part of the window above the help bar."""

    def draw_map(self) -> None:
        """Draw all that lies under the panels."""

    def press_map(self, point: Point) -> None:
        """The left button went down on the map."""

    def drag_map(self, point: Point) -> None:
        """It has moved, and is still down."""

    def release_map(self, point: Point) -> None:
        """It came up."""

    def on_show_view(self) -> None:
        self._pan_keys.clear()
        self.on_resize(*self.window.size)

    def on_resize(self, width: int, height: int) -> None:
        x, row, places = 14.0, 0, []
        for control, effect in self.HELP.items():
            span = self.canvas.text_width(f"{control}  ", 12, bold=True)
            span += self.canvas.text_width(effect, 12)
            if x + span > width - 14:
                x, row = 14, row + 1
            places.append((x, row))
            x += span + 20
        self._help_bar = bar = LBWH(0, 0, width, (row + 1) * _HELP_ROW + 8)
        self._help = [(x, bar.top - 4 - (row + 0.5) * _HELP_ROW) for x, row in places]
        self.arrange(LBWH(0, bar.top, max(width, 640), max(height - bar.top, 300)))

    def on_update(self, delta_time: float) -> None:
        for symbol in self._pan_keys:
            self.camera.pan([_PAN_SPEED * delta_time * step for step in _PAN_KEYS[symbol]])

    def on_draw(self) -> None:
        self.clear()
        self.draw_map()
        canvas = self.canvas
        for panel in self.panels:
            panel.draw(canvas, self.mouse)
        canvas.rect(self._help_bar, theme.BACKDROP)
        canvas.text([*self.HELP], self._help, theme.GOLD, 12, bold=True)
        effects = [
            (x + canvas.text_width(f"{control}  ", 12, bold=True), y)
            for control, (x, y) in zip(self.HELP, self._help, strict=True)
        ]
        canvas.text([*self.HELP.values()], effects, theme.TEXT, 12)
        canvas.draw()

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if symbol in _PAN_KEYS:
            self._pan_keys.add(symbol)
        elif symbol in self.shortcuts:
            self.shortcuts[symbol]()

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._pan_keys.discard(symbol)

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        self.mouse = x, y

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        self.mouse = x, y
        if button != arcade.MOUSE_BUTTON_LEFT:
            return
        widgets = (widget for panel in self.panels for widget in panel)
        self._held_widget = next((w for w in widgets if w.rect.point_in_rect((x, y))), None)
        if self._held_widget:
            self._held_widget.press(x)
        elif self.aim_camera():
            self._holding_map = True
            self.press_map(self.camera.unproject((x, y)))

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        self.mouse = x, y
        if self._held_widget:
            self._held_widget.drag(x)
        elif self._holding_map:
            self.drag_map(self.camera.unproject((x, y)))
        elif not buttons & arcade.MOUSE_BUTTON_LEFT:
            self.camera.pan((-dx, -dy))

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        if button == arcade.MOUSE_BUTTON_LEFT:
            if self._holding_map:
                self.release_map(self.camera.unproject((x, y)))
            self._held_widget, self._holding_map = None, False

    def on_mouse_scroll(self, x: int, y: int, scroll_x: float, scroll_y: float) -> None:
        self.mouse = x, y
        if self.aim_camera():
            self.camera.zoom_at((x, y), _ZOOM_STEP**scroll_y)

    def aim_camera(self) -> bool:
        """Whether the mouse is over the map. A scene with several views picks that one here."""
        return self.camera.rect.point_in_rect(self.mouse)
