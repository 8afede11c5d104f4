"""Buttons, sliders and text in panels. A widget keeps no value: it reads the game's each frame."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from arcade.types import LBWH, Rect

from demo_game import theme
from pathplugin.arcade import Canvas

PADDING, GAP, LINE = 14, 5, 16


class Widget:
    label = ""
    height = 27
    """0 takes the room that the panel has left."""
    rect: Rect = LBWH(0, 0, 0, 0)

    def draw(self, canvas: Canvas, hovered: bool) -> None:
        """Add the widget to the canvas."""

    def press(self, x: float) -> None:
        """The mouse went down on it."""

    def drag(self, x: float) -> None:
        """The mouse has moved, and is still down."""


@dataclass
class Heading(Widget):
    label: str = field()
    height: int = 24

    def draw(self, canvas: Canvas, hovered: bool) -> None:
        at = self.rect.left, self.rect.bottom + 7
        canvas.text(self.label.upper(), at, theme.MUTED, 11, bold=True)


@dataclass
class Custom(Widget):
    """An area that a function draws."""

    paint: Callable[[Canvas, Rect], None]
    height: int = 0

    def draw(self, canvas: Canvas, hovered: bool) -> None:
        self.paint(canvas, self.rect)


@dataclass
class Button(Widget):
    label: str = field()
    action: Callable[[], object]
    is_on: Callable[[], bool] = lambda: False
    colour: theme.Colour = theme.ACCENT
    swatch: theme.Colour | None = None

    def draw(self, canvas: Canvas, hovered: bool) -> None:
        on, rect = self.is_on(), self.rect
        canvas.rect(rect, self.colour if on else theme.HOVERED if hovered else theme.CONTROL, 5)
        ink = theme.BACKDROP if on else theme.TEXT
        if self.swatch:
            canvas.rect(LBWH(rect.left + 5, rect.y - 9, 18, 18), self.swatch, 4)
            canvas.text(self.label, (rect.left + 31, rect.y), ink, 12, bold=on)
        else:
            canvas.text(self.label, rect.center, ink, 12, bold=on, align=0.5)

    def press(self, x: float) -> None:
        self.action()


@dataclass
class Slider(Widget):
    """Whole numbers of two significant figures, on a logarithmic track, or an even one from 0."""

    label: str = field()
    least: int
    most: int
    read: Callable[[], float]
    write: Callable[[int], object]
    height: int = 38

    def draw(self, canvas: Canvas, hovered: bool) -> None:
        rect, value = self.rect, self.read()
        least, most = self.least, self.most
        share = min(max(math.log(value / least, most / least) if least else value / most, 0), 1)
        start, end = (rect.left + 7, rect.bottom + 10), (rect.right - 7, rect.bottom + 10)
        knob = start[0] + share * (end[0] - start[0]), start[1]
        figure = "none" if value == math.inf else f"{value:,.0f}"
        canvas.text(self.label, (rect.left, rect.top - 9), theme.TEXT)
        canvas.text(figure, (rect.right, rect.top - 9), theme.ACCENT, bold=True, align=1)
        canvas.lines(start, end, theme.CONTROL, 5)
        canvas.lines(start, knob, theme.ACCENT, 5)
        canvas.discs(knob, 8 if hovered else 7, theme.TEXT)

    def press(self, x: float) -> None:
        self.drag(x)

    def drag(self, x: float) -> None:
        share = min(max((x - self.rect.left - 7) / (self.rect.width - 14), 0), 1)
        value = self.least * (self.most / self.least) ** share if self.least else self.most * share
        self.write(round(float(f"{value:.2g}")))


def choices(
    labels: dict[str, str], read: Callable[[], str], write: Callable[[str], object]
) -> list[Widget]:
    """A button for each value; the one that `read` gives is lit."""

    def button(value: str) -> Button:
        return Button(labels[value], lambda: write(value), lambda: read() == value)

    return [*map(button, labels)]


class Panel:
    """Rows of widgets, from the top down. Those in one row share its width."""

    def __init__(self, *rows: Widget | Sequence[Widget]) -> None:
        self._rows = [[row] if isinstance(row, Widget) else row for row in rows]
        self.rect: Rect = LBWH(0, 0, 0, 0)

    def __iter__(self) -> Iterator[Widget]:
        return (widget for row in self._rows for widget in row)

    def place(self, rect: Rect) -> None:
        self.rect, top = rect, rect.top - PADDING
        spare = rect.height - 2 * PADDING + GAP - sum(row[0].height + GAP for row in self._rows)
        for row in self._rows:
            height = row[0].height or max(spare, 0)
            pitch = (rect.width - 2 * PADDING + GAP) / len(row)
            for column, widget in enumerate(row):
                left = round(rect.left + PADDING + column * pitch)
                widget.rect = LBWH(left, top - height, round(pitch - GAP), height)
            top -= height + GAP

    def draw(self, canvas: Canvas, mouse: tuple[float, float]) -> None:
        canvas.rect(self.rect, theme.PANEL)
        for widget in self:
            widget.draw(canvas, widget.rect.point_in_rect(mouse))


def title(name: str) -> Widget:
    def paint(canvas: Canvas, rect: Rect) -> None:
        canvas.text("pathplugin", (rect.left, rect.y), theme.TEXT, 20, bold=True)
        left = rect.left + canvas.text_width("pathplugin ", 20, bold=True)
        canvas.text(name, (left, rect.y), theme.ACCENT, 20)

    return Custom(paint, 24)


def draw_paragraph(canvas: Canvas, rect: Rect, text: str, colour: theme.Colour) -> None:
    """Wrap text into `rect`. If it is too long its start goes, since errors end with the cause."""
    lines = wrap(canvas, text, rect.width)
    room = max(int(rect.height // LINE), 1)
    if len(lines) > room:
        lines = ["…" + lines[-room], *lines[len(lines) - room + 1 :]]
    points = [(rect.left, rect.top - LINE * (row + 0.5)) for row in range(len(lines))]
    canvas.text(lines, points, colour, 12)


def wrap(canvas: Canvas, text: str, width: float) -> list[str]:
    lines, rest = [], " ".join(text.split())
    while rest:
        end = _fitting(canvas, rest, width - canvas.text_width("…", 12))
        lines.append(rest[:end])
        rest = rest[end:]
    return lines


def _fitting(canvas: Canvas, text: str, width: float) -> int:
    """How many letters go on the first line: up to a space or a slash, if there is one."""
    last_break = 0
    for index, letter in enumerate(text):
        width -= canvas.text_width(letter, 12)
        if width < 0 and index:
            return last_break or index
        if letter in " /\\":
            last_break = index + 1
    return len(text)
