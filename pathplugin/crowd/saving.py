"""A crowd as data for a saved game. Ways are left out: each unit asks for its own again.

While a crowd is being restored its `Unit` and `Order` objects may not be whole yet, so this only
passes them on.
"""

from collections import deque
from typing import Any

from pathplugin.crowd import commands
from pathplugin.crowd.book import OrderBook
from pathplugin.crowd.orders import Errand, Goal, Outcome
from pathplugin.crowd.records import HOLDING, Crossing
from pathplugin.crowd.roster import Roster
from pathplugin.crowd.settings import Settings

_FIELDS = {
    "bodies": ("x", "y", "last_x", "last_y", "velocity_x", "velocity_y", "aloft"),
    "gaits": (
        "z", "last_z", "facing_x", "facing_y", "last_facing_x", "last_facing_y", "knock_x",
        "knock_y",
    ),
    "courses": ("node", "other_node"),
    "tasks": ("goal_x", "goal_y", "goal_z"),
    "crossings": tuple(Crossing.fields),
}  # fmt: skip


def save(roster: Roster, book: OrderBook) -> dict[str, Any]:
    slots = roster.slots
    return {
        "units": dict(roster.handles),
        "settings": [roster.settings[slot]._asdict() for slot in roster.handles],
        "records": {
            (record, field): roster.column(record, field)[slots]
            for record, fields in _FIELDS.items()
            for field in fields
        },
        "holding": slots[roster.column("bodies", "state")[slots] == HOLDING],
        "ahead": roster.units.ahead,
        "given": book.given,
        "errands": [_save_errand(errand) for errand in book.open.values()],
        "orders": {
            slot: [each.number for each in (errand, *book.queues.get(slot, ()))]
            for slot, errand in book.current.items()
        },
    }


def _save_errand(errand: Errand) -> dict[str, Any]:
    kept = ("order", "number", "slots", "places", "speed_limit")
    plain = {
        "goal": errand.goal._asdict(),
        "members": sorted(errand.members),
        "outcome": errand.outcome.value,
    }
    return {name: getattr(errand, name) for name in kept} | plain


def restore(roster: Roster, book: OrderBook, data: dict[str, Any]) -> None:
    for (slot, handle), values in zip(data["units"].items(), data["settings"], strict=True):
        settings = Settings(**values)
        roster.add(slot, handle, (0.0, 0.0, 0.0), settings, roster.habitat_for(settings))
    roster.keep_free(set(range(roster.units.count)) - roster.handles.keys())
    commands.halt(roster.units, data["holding"], True)
    for (record, field), values in data["records"].items():
        roster.column(record, field)[roster.slots] = values
    roster.units.ahead, book.given = data["ahead"], data["given"]
    for saved in data["errands"]:
        errand = Errand(saved["order"], saved["number"], Goal(**saved["goal"]), saved["slots"])
        errand.members, errand.outcome = set(saved["members"]), Outcome(saved["outcome"])
        errand.places, errand.speed_limit = saved["places"], saved["speed_limit"]
        book.reopen(errand)
    for slot, (first, *later) in data["orders"].items():
        book.begin(book.open[first], [slot])
        book.queues[slot] = deque(book.open[number] for number in later)
