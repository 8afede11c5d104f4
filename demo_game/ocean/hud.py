"""What is written on the sea: port names, the contract, and where an order leads."""

import math

import numpy as np
from arcade.types import LBWH, Rect

from demo_game import theme
from demo_game.camera import Point
from demo_game.ocean.boats import Boat
from demo_game.ocean.game import Game
from demo_game.ocean.mission import DOCKING_RANGE, Mission
from demo_game.widgets import LINE, draw_paragraph, wrap
from pathplugin import PartialReason
from pathplugin.arcade import Canvas, draw_path

_CONTRACT_SIZE = 345, 82
_NAME_ROOM = 100, 22
_NAMES_FROM_ZOOM = 3
_HURRY_SECONDS = 5
_SHORTFALLS = {
    PartialReason.GOAL_BLOCKED: "No room there: sailing to the nearest water",
    PartialReason.UNREACHABLE: "No way in: sailing as close as possible",
    PartialReason.START_BLOCKED: "Aground: sink the land to float free",
}


def draw_ports(canvas: Canvas, game: Game, view: Rect) -> None:
    """Name the ports, and keep the one that the cargo is for in sight."""
    ports, wanted = game.sea.islands.ports, game.mission.port
    berth, pulse = canvas.project(wanted.berth), game.clock.now % 1.2 / 1.2
    radius = max(DOCKING_RANGE * canvas.zoom, 14)
    canvas.discs(berth, radius, theme.GOLD, stroke=2.5)
    canvas.discs(berth, radius * (1 + pulse / 2), (*theme.GOLD, int(200 * (1 - pulse))), stroke=2)
    inland = [port.shore + (port.shore - port.berth) * 0.3 for port in ports]
    labels = canvas.project(inland) + np.array([0, 3.2 * canvas.zoom + 10])
    roomy = view.resize(view.width - _NAME_ROOM[0], view.height - _NAME_ROOM[1])
    card = _contract_card(view)
    covered = card.resize(card.width + _NAME_ROOM[0], card.height + _NAME_ROOM[1])
    for port, at in zip(ports, labels, strict=True):
        in_the_clear = roomy.point_in_rect(at) and not covered.point_in_rect(at)
        if in_the_clear and (canvas.zoom >= _NAMES_FROM_ZOOM or port is wanted):
            _draw_tag(canvas, port.name, at, theme.GOLD if port is wanted else theme.TEXT, 11)
    if not view.point_in_rect(tuple(berth)):
        _draw_pointer(canvas, berth, view)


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
    colour = theme.ALARM if seconds < _HURRY_SECONDS else theme.GOLD
    canvas.rect(card, theme.CARD, 9)
    aim = f"Bring {mission.cargo} to {mission.port.name}"
    canvas.text(aim, (left, card.top - 20), theme.TEXT, 15, bold=True)
    timer = "Paused" if paused else f"{math.ceil(seconds)} s"
    canvas.text(timer, (right, card.top - 20), colour, 15, bold=True, align=1)
    remaining = left + (right - left) * seconds / mission.seconds_allowed
    canvas.lines((left, card.y), (right, card.y), theme.CONTROL, 5)
    canvas.lines((left, card.y), (remaining, card.y), colour, 5)
    record = f"{mission.delivered} delivered, {mission.missed} missed"
    canvas.text(record, (left, card.bottom + 19), theme.MUTED)
    canvas.text(f"{mission.gold:,} gold", (right, card.bottom + 19), theme.GOLD, bold=True, align=1)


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


def _draw_pointer(canvas: Canvas, target: Point, view: Rect) -> None:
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


def _draw_tag(canvas: Canvas, text: str, at: Point, colour: theme.Colour, size: int = 12) -> None:
    reach = np.array([canvas.text_width(text, size, bold=True) / 2 + 8, size * 0.8])
    canvas.boxes(at - reach, at + reach, theme.CARD, size * 0.8)
    canvas.text(text, at, colour, size, bold=True, align=0.5)
