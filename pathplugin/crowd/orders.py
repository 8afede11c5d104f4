"""An order as the game sees it, and the errand that the crowd keeps for it."""

import enum
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin.crowd.records import NO_QUARRY
from pathplugin.crowd.roster import Point
from pathplugin.scheduling.futures import Future
from pathplugin.worlds.stored import Stored


class Outcome(enum.StrEnum):
    """How an order ended."""

    ARRIVED = "arrived"
    """At the point, or as near as the units already there allow; with a range, in it."""
    CLOSEST = "closest"
    """The point cannot be reached, and the unit is as close as it can get."""
    BLOCKED = "blocked"
    """Holding or hostile units bar every way."""
    REPLACED = "replaced"
    """By a later order."""
    STOPPED = "stopped"


# A group's order ends as the last of these that any of its units met.
_PRECEDENCE = Outcome.REPLACED, Outcome.STOPPED, Outcome.ARRIVED, Outcome.CLOSEST, Outcome.BLOCKED
_RANKS = {outcome: rank for rank, outcome in enumerate(_PRECEDENCE)}


class Order(Future[Outcome], Stored):
    """A future of an `Outcome`. Cancelling it, or the task that awaits it, stops its units."""

    __slots__ = ("_crowd", "_number")

    def __init__(self, crowd: Any, number: int) -> None:
        Future.__init__(self)
        self._crowd, self._number = crowd, number

    def withdraw(self) -> None:
        if self._crowd is not None:
            self._crowd._book.cancel(self._number)

    def to_data(self) -> dict[str, Any]:
        has_outcome = self.done() and not self.cancelled() and self.exception() is None
        outcome = self.result().value if has_outcome else None
        return {
            "crowd": self._crowd,
            "number": self._number,
            "done": self.done(),
            "outcome": outcome,
        }

    def from_data(self, **data: Any) -> None:
        Order.__init__(self, data["crowd"], data["number"])
        if data["outcome"]:
            self.settle(Outcome(data["outcome"]))
        elif data["done"]:
            self._crowd = None  # which may not be whole yet
            self.cancel()


class Goal(NamedTuple):
    """All that an order says. Two that are equal say the same."""

    point: Point  # unless there is a quarry
    quarry: int = NO_QUARRY
    within: float = 0.0
    in_sight: bool = False
    endless: bool = False
    formation: str | bytes | None = None
    options: dict[str, Any] | None = None

    @property
    def party(self) -> int:
        """Equal for all who make for one place."""
        return hash((self.point, self.quarry + 1, self.within)) % 2**62 + 1


class Errand:
    __slots__ = (
        "error", "given_at", "goal", "max_nodes", "members", "number", "order", "outcome", "places",
        "slots", "speed_limit", "version", "words",
    )  # fmt: skip

    def __init__(self, order: Order, number: int, goal: Goal, slots: list[int]) -> None:
        self.order, self.number, self.goal, self.slots = order, number, goal, slots
        self.members = set(slots)  # those that are on it, or have it queued
        self.outcome = Outcome.REPLACED  # so far
        self.error: BaseException | None = None  # of a search
        self.places: NDArray[np.float64] | None = None  # in a formation: `(x, y, z)` for each slot
        self.speed_limit = math.inf
        self.max_nodes: int | None = None  # if the one in its options has proved too low
        self.words: object = None  # the arguments of `go_to`
        self.given_at = 0  # the update, of its latest repetition
        self.version = -1  # of the world, when it ended

    def drop(self, slot: int, outcome: Outcome) -> bool:
        """Returns whether it has no members left."""
        if outcome is not self.outcome and _RANKS[outcome] > _RANKS[self.outcome]:
            self.outcome = outcome
        self.members.discard(slot)
        return not self.members


# Stands for the errand of any unit that walks back to its post. That is near, or not worth it.
HOMING = Errand(Order(None, -1), -1, Goal((0.0, 0.0, 0.0), options={"max_nodes": 2000}), [])
