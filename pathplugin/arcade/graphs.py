"""Live graphs of a scheduler's last ticks."""

from typing import NamedTuple

import numpy as np
from arcade.types import LBWH, Rect
from numpy.typing import NDArray

from pathplugin.arcade.canvas import Canvas
from pathplugin.scheduling.scheduler import RECENT_TICKS, PathScheduler

_FRAME_MS = 1000 / 60
_GAP, _PADDING, _HEADING = 6, 8, 22
_CARD, _TITLE, _ALARM = (6, 14, 26, 225), (165, 184, 204), (255, 105, 97)
_UPKEEP, _UPKEEP_LABEL = (52, 66, 88), (120, 138, 164)


class _Series(NamedTuple):
    title: str
    form: str
    colour: tuple[int, int, int]
    least_scale: float
    limit: float = np.inf


_NODES = _Series("Nodes", "{:,.0f}", (94, 214, 200), 100)
_SERIES = (
    _Series("Tick, ms", "{:,.1f}", (255, 205, 92), 5, _FRAME_MS),
    _NODES,
    _Series("Queue", "{:,.0f}", (255, 150, 92), 20),
    _Series("Mean wait, ticks", "{:,.1f}", (178, 160, 255), 5),
)


class TickGraphs:
    """Tick time, nodes, queue and wait. Call `record` once a frame."""

    def __init__(self, scheduler: PathScheduler) -> None:
        self.scheduler = scheduler
        self.history = np.zeros((len(_SERIES), RECENT_TICKS))
        """A row for each graph, oldest tick first."""
        self.upkeep = np.zeros(RECENT_TICKS)
        """The part of each tick's nodes that went to tables."""
        self._ticks = 0

    def record(self) -> None:
        """Add the latest tick, unless it is there already."""
        now = self.scheduler.statistics()
        if now.ticks != self._ticks:
            self._ticks, tick = now.ticks, now.last_tick
            self.history[:, :-1] = self.history[:, 1:]
            self.history[:, -1] = tick.elapsed_ms, tick.nodes, tick.pending, now.mean_wait_ticks
            self.upkeep[:] = np.append(self.upkeep[1:], tick.upkeep)

    def draw(self, canvas: Canvas, rect: Rect) -> None:
        """Stack the graphs in `rect`. A tick longer than a 60 Hz frame is red; upkeep is grey."""
        pitch = (rect.height + _GAP) // len(_SERIES)
        for row, (series, values) in enumerate(zip(_SERIES, self.history, strict=True)):
            card = LBWH(rect.left, rect.top - (row + 1) * pitch + _GAP, rect.width, pitch - _GAP)
            if series is _NODES:
                _draw_graph(canvas, card, series, values - self.upkeep, values)
            else:
                _draw_graph(canvas, card, series, values, values)


def _draw_graph(
    canvas: Canvas,
    card: Rect,
    series: _Series,
    values: NDArray[np.float64],
    totals: NDArray[np.float64],
) -> None:
    """The figures are those of `values`. What `totals` has beyond them is upkeep."""
    left, right, floor = card.left + _PADDING, card.right - _PADDING, card.bottom + 5
    middle, peak, limit = card.top - _HEADING / 2 - 1, values.max(), series.limit
    canvas.rect(card, _CARD, 6)
    canvas.text(series.title, (left, middle), _TITLE, 12)
    figures = f"{series.form.format(values[-1])}   peak {series.form.format(peak)}"
    colour = _ALARM if peak > limit else series.colour
    canvas.text(figures, (right, middle), colour, 12, bold=True, align=1)

    scale = max(card.top - _HEADING - floor, 1) / max(totals.max(), series.least_scale)
    edges = np.linspace(left, right, len(values) + 1).round()
    corners = np.column_stack([edges[:-1] - 1, np.full(len(values), floor)])
    if (totals > values).any():
        canvas.boxes(corners, np.column_stack([edges[1:], floor + totals * scale]), _UPKEEP)
        beside = left + canvas.text_width(f"{series.title} ", 12)
        canvas.text("+ tables", (beside, middle), _UPKEEP_LABEL, 12)
    opposites = np.column_stack([edges[1:], floor + np.maximum(values * scale, 1)])
    canvas.boxes(corners, opposites, np.where(values[:, None] > limit, _ALARM, series.colour))
    if peak > limit:
        level = round(floor + limit * scale)
        canvas.boxes((left, level), (right, level + 1), (*_ALARM, 130))
