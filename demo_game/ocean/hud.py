"""What is written on the sea: port names, the contract, and where an order leads."""

import math

import numpy as np
from arcade.types import LBWH, Rect

from demo_game import theme
from demo_game.camera import Point
from demo_game.ocean.boats import Boat
from demo_game.ocean.game import Game
from demo_game.ocean.islands import Port
from demo_game.ocean.mission import CARGOES_TO_WIN, DOCKING_RANGE, MISSES_TO_LOSE, Mission, Stage
from demo_game.widgets import LINE, draw_paragraph, wrap
from pathplugin import PartialReason
from pathplugin.arcade import Canvas, draw_path

_CONTRACT_SIZE = 345, 82
_NAME_SIZE, _NAMES_FROM_ZOOM = 11, 3
_HURRY_SECONDS = 5
_VERDICTS = {
    Stage.WON: ("The voyage is won", theme.GOOD),
    Stage.LOST: ("The voyage is lost", theme.ALARM),
}
_SHORTFALLS = {
    PartialReason.GOAL_BLOCKED: "No room there: sailing to the nearest water",
    PartialReason.UNREACHABLE: "No way in: sailing as close as possible",
    PartialReason.START_BLOCKED: "Aground: sink the land to float free",
}


def draw_ports(canvas: Canvas, game: Game, view: Rect) -> None:
    """Name the ports, and keep the one that the cargo is for in sight."""
    ports, wanted = game.sea.islands.ports, None if game.mission.is_over else game.mission.port
    inland = [port.shore + (port.shore - port.berth) * 0.3 for port in ports]
    labels = canvas.project(inland) + np.array([0, 3.2 * canvas.zoom + 10])
    shores = canvas.project([port.shore for port in ports])
    for port, shore, label in zip(ports, shores, labels, strict=True):
        if port is wanted:
            _draw_destination(canvas, port, label, game.clock.now, view)
        elif canvas.zoom >= _NAMES_FROM_ZOOM and _is_in_sight(shore, view):
            _draw_name(canvas, port.name, label, theme.TEXT, view)


def place_name(at: Point, reach: Point, view: Rect) -> Point:
    """Slide a tag that reaches so far from its middle out from under the panel and the contract."""
    margin, card = reach + 4, _contract_card(view)
    x, y = np.clip(at, margin + view.bottom_left, -margin + view.top_right)
    right, below = card.right + margin[0], card.bottom - margin[1]
    if x < right and y > below:
        x, y = (right, y) if right - x < y - below else (x, below)
    return np.array([x, y])


def draw_order(canvas: Canvas, boat: Boat) -> None:
    """A boat's way to the player's target: red, if it falls short."""
    if boat.target is not None and (path := boat.unit.path):
        way = np.vstack([boat.unit.position, boat.unit.waypoints])
        draw_path(canvas, way, theme.ALARM if path.reason else theme.GOLD, 2.5)


def draw_shortfall(canvas: Canvas, boat: Boat, view: Rect) -> None:
    """If the player's target is out of reach, show the gap and say why."""
    path = boat.unit.path
    if boat.target is None or path is None or path.reason is None:
        return
    end, cross = canvas.project([path.waypoints[-1], boat.target])
    canvas.discs(np.linspace(end, cross, 2 + int(math.dist(end, cross) / 8)), 1.6, theme.TEXT)
    arms = np.array([(6, 6), (6, -6)])
    canvas.lines(cross - arms, cross + arms, theme.BACKDROP, 6)
    canvas.lines(cross - arms, cross + arms, theme.ALARM, 3)
    _draw_tag(
        canvas, _SHORTFALLS[path.reason], np.array([view.x, view.bottom + 30]), theme.ALARM, 15
    )


def draw_contract(canvas: Canvas, mission: Mission, view: Rect, paused: bool) -> None:
    card = _contract_card(view)
    left, right, seconds = card.left + 14, card.right - 14, mission.seconds_left
    canvas.rect(card, theme.CARD, 9)
    if mission.is_over:
        verdict, colour = _VERDICTS[mission.stage]
        canvas.text(verdict, (left, card.top - 20), colour, 15, bold=True)
    else:
        colour = theme.ALARM if seconds < _HURRY_SECONDS else theme.GOLD
        aim = f"Bring {mission.cargo} to {mission.port.name}"
        canvas.text(aim, (left, card.top - 20), theme.TEXT, 15, bold=True)
        timer = "Paused" if paused else f"{math.ceil(seconds)} s"
        canvas.text(timer, (right, card.top - 20), colour, 15, bold=True, align=1)
    if mission.stage is Stage.SAILING:
        remaining = left + (right - left) * seconds / mission.seconds_allowed
        canvas.lines((left, card.y), (right, card.y), theme.CONTROL, 5)
        canvas.lines((left, card.y), (remaining, card.y), colour, 5)
    else:
        prompt = "Press N for a new one" if mission.is_over else "Click to sail and start the clock"
        canvas.text(prompt, (left, card.y - 1), theme.ACCENT)
    record = f"{mission.delivered} of {CARGOES_TO_WIN} delivered, "
    record += f"{mission.missed} of {MISSES_TO_LOSE} missed"
    canvas.text(record, (left, card.bottom + 19), theme.MUTED)
    canvas.text(f"{mission.gold:,} gold", (right, card.bottom + 19), theme.GOLD, bold=True, align=1)


def draw_verdict(canvas: Canvas, mission: Mission, view: Rect) -> None:
    if mission.is_over:
        verdict, colour = _VERDICTS[mission.stage]
        _draw_tag(canvas, verdict, np.array([view.x, view.y + view.height / 4]), colour, 20)


def draw_config_error(canvas: Canvas, error: str, view: Rect) -> None:
    width = min(view.width - 80, 640)
    height = LINE * len(wrap(canvas, error, width))
    text = LBWH(view.x - width / 2, view.bottom + 66, width, height)
    card = LBWH(text.left - 14, text.bottom - 12, width + 28, height + 46)
    canvas.rect(card, theme.BACKDROP, 9)
    canvas.rect(card, theme.ALARM, 9, stroke=2)
    heading = "The config file is broken, so the last good settings stay"
    canvas.text(heading, (text.left, card.top - 19), theme.ALARM, 15, bold=True)
    draw_paragraph(canvas, text, error, theme.TEXT)


def _contract_card(view: Rect) -> Rect:
    width, height = _CONTRACT_SIZE
    return LBWH(view.left + 12, view.top - 12 - height, width, height)


def _is_in_sight(at: Point, view: Rect) -> bool:
    return view.point_in_rect(tuple(at)) and not _contract_card(view).point_in_rect(tuple(at))


def _draw_destination(canvas: Canvas, port: Port, label: Point, now: float, view: Rect) -> None:
    berth, pulse = canvas.project(port.berth), now % 1.2 / 1.2
    radius = max(DOCKING_RANGE * canvas.zoom, 14)
    canvas.discs(berth, radius, theme.GOLD, stroke=2.5)
    canvas.discs(berth, radius * (1 + pulse / 2), (*theme.GOLD, int(200 * (1 - pulse))), stroke=2)
    if not _is_in_sight(berth, view):
        pointer = _draw_pointer(canvas, berth, view)
        label = pointer + np.array([0, 30 if pointer[1] < view.y else -30])
    _draw_name(canvas, port.name, label, theme.GOLD, view)


def _draw_pointer(canvas: Canvas, target: Point, view: Rect) -> Point:
    """Returns where it is."""
    offset = target - view.center
    at = np.array(view.center) + offset / (abs(offset) / (np.array(view.size) / 2 - 24)).max()
    card = _contract_card(view)
    if at[0] < card.right + 20:
        at[1] = min(at[1], card.bottom - 24)
    along = offset / np.hypot(*offset) * 7
    across = along[::-1] * (1, -1)
    canvas.discs(at, 16, theme.GOLD)
    tails = [at - along, at + across * 0.8, at - across * 0.8]
    canvas.lines(tails, [at + along] * 3, theme.BACKDROP, 3)
    return np.asarray(at)


def _draw_name(canvas: Canvas, name: str, at: Point, colour: theme.Colour, view: Rect) -> None:
    at = place_name(at, _tag_reach(canvas, name, _NAME_SIZE), view)
    _draw_tag(canvas, name, at, colour, _NAME_SIZE)


def _draw_tag(canvas: Canvas, text: str, at: Point, colour: theme.Colour, size: int) -> None:
    reach = _tag_reach(canvas, text, size)
    canvas.boxes(at - reach, at + reach, theme.CARD, size * 0.8)
    canvas.text(text, at, colour, size, bold=True, align=0.5)


def _tag_reach(canvas: Canvas, text: str, size: int) -> Point:
    return np.array([canvas.text_width(text, size, bold=True) / 2 + 8, size * 0.8])
