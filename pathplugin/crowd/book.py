"""Which order each unit is on, and which it has queued.

Records are changed first, and futures are settled last, as their callbacks may do anything. Each
step can be done twice, so whatever an exception cuts short, the next update completes.
"""

import contextlib
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.crowd import commands, readings
from pathplugin.crowd.orders import HOMING, Errand, Goal, Order, Outcome
from pathplugin.crowd.planning import ASKS, Planner
from pathplugin.crowd.records import (
    ARRIVED,
    BARRED,
    BLOCKED,
    CLOSEST,
    ENDED,
    LOST,
    NO_QUARRY,
    STALE,
)
from pathplugin.crowd.roster import Roster, Slots, as_slots
from pathplugin.scheduling.queue import QueueFullError
from pathplugin.scheduling.scheduler import PathScheduler

_OUTCOMES = {ARRIVED: Outcome.ARRIVED, CLOSEST: Outcome.CLOSEST, BLOCKED: Outcome.BLOCKED}
_REQUEST_WORK = 150  # in nodes: an update asks for no more new paths than a tick could deliver
_ASKS_AT_ONCE = 8  # by an order. Updates ask for the rest

Places = Callable[[], NDArray[np.float64]]


class OrderBook:
    def __init__(
        self, crowd: Any, scheduler: PathScheduler, roster: Roster, planner: type[Planner]
    ) -> None:
        self._crowd, self._scheduler, self._roster = crowd, scheduler, roster
        self.current: dict[int, Errand] = {}
        self.queues: dict[int, deque[Errand]] = {}
        self.open: dict[int, Errand] = {}  # by number: all whose order has not been settled
        self.given = 0
        self.planner = planner(scheduler, roster, self.current, self._abandon)
        self._latest: dict[int, Errand] = {}  # that each unit was given, even if it has ended
        self._closing: dict[Errand, None] = {}
        self._spent: list[Errand] = []  # an update frees them, as a thousand would hold up an order

    def give(
        self,
        slots: list[int],
        goal: Goal,
        queue: bool,
        places: Places | None = None,
        words: object = None,
    ) -> Order:
        if self._scheduler.closed:
            raise RuntimeError("the scheduler is closed: make a new PathScheduler")
        earlier = self._repeated(slots, goal, queue)
        if earlier and earlier.members:
            earlier.given_at = self.planner.updates
            return earlier.order
        errand = Errand(Order(self._crowd, self.given), self.given, goal, slots)
        errand.words = words
        errand.given_at, errand.places = self.planner.updates, places and places()
        if errand.places is not None:
            speeds = self._roster.column("traits", "speed")[as_slots(slots)]
            errand.speed_limit = speeds.min(initial=np.inf)
        self.open[errand.number], self.given = errand, self.given + 1
        self._latest.update(dict.fromkeys(slots, errand))
        if earlier or not slots:  # the next update tells that there is nothing to do
            errand.members, errand.outcome = set(), earlier.outcome if earlier else Outcome.ARRIVED
            self._close(errand)
            return errand.order
        if queue:
            for slot in [slot for slot in slots if slot in self.current]:
                self.queues.setdefault(slot, deque()).append(errand)
            slots = [slot for slot in slots if slot not in self.current]
        replaced = self._release(slots, Outcome.REPLACED)
        if slots and self.begin(errand, slots):
            with contextlib.suppress(QueueFullError):  # an update asks once there is room
                self.planner.ask(errand, slots, STALE, _ASKS_AT_ONCE)
        self._settle(replaced)
        self._spent = replaced
        return errand.order

    def said_again(self, slot: int, words: object) -> Order | None:
        """The order under way, if it was given in just these words, which so need no checking."""
        errand = self.current.get(slot)
        if errand is None or errand.words != words or self.queues.get(slot):
            return None
        errand.given_at = self.planner.updates
        return errand.order

    def begin(self, errand: Errand, slots: list[int]) -> bool:
        """Returns whether any of the units needs a way."""
        roster, goal, places = self._roster, errand.goal, errand.places
        if places is None:
            places = np.array(goal.point)
        elif len(slots) < len(places):
            places = places[[errand.slots.index(slot) for slot in slots]]
        has_quarry = goal.quarry != NO_QUARRY
        self.planner.redirect(
            slots, readings.find_place(roster.units, goal.quarry) if has_quarry else goal.point
        )
        terms = commands.Terms(
            goal.within, errand.speed_limit, goal.quarry, goal.party, goal.in_sight, goal.endless,
            errand.places is not None, bool(self.planner.options_of(errand).get("smooth")),
        )  # fmt: skip
        needs_way: bool = commands.begin(
            roster.topology, roster.units, as_slots(slots), places, terms
        )
        self.current.update(dict.fromkeys(slots, errand))
        self.planner.restrain(errand, slots)
        return needs_way

    def stop(self, slots: list[int], holds: bool = False) -> None:
        self._settle(self._halt(slots, holds))

    def remove(self, slot: int, on_removed: Callable[[], None]) -> None:
        """Take a unit out of the crowd, and end its orders and those that are after it."""
        ended = self._halt([slot], False)
        for errand in [errand for errand in self.open.values() if errand.goal.quarry == slot]:
            self._call_off(errand)
            ended.append(errand)
        on_removed()
        self.planner.dismiss(slot)
        self._roster.remove(slot)
        self._settle(ended)

    def reopen(self, errand: Errand) -> None:
        """List an errand from a saved game."""
        self.open[errand.number] = errand
        self._latest.update(dict.fromkeys(errand.members, errand))
        if not errand.members:
            self._close(errand)

    def disturb(self, slot: int) -> None:
        """After this, a unit's last order must be carried out anew if it is repeated."""
        if slot not in self.current:
            self._latest.pop(slot, None)

    def cancel(self, number: int) -> None:
        if errand := self.open.get(number):
            self._call_off(errand)
            self._closing.pop(errand, None)
            del self.open[number]

    def hear(self, slots: Slots) -> list[int]:
        """Deal with some units' events. Returns those whose order has ended."""
        events, verdicts = (
            self._roster.column("tasks", "events"),
            self._roster.column("tasks", "verdict"),
        )
        ended: list[int] = np.sort(slots[events[slots] & ENDED != 0]).tolist()
        for slot in ended:
            self._move_on(slot, _OUTCOMES[verdicts[slot]])
        needy = slots[events[slots] & ASKS != 0]
        if len(needy) and self._scheduler.closed:
            self._halt(needy.tolist(), False)
        elif len(needy):
            with contextlib.suppress(QueueFullError):
                self._ask(needy.tolist(), events[needy].tolist())
        return ended

    def settle_all(self) -> None:
        self._spent = []
        if self._closing:
            self._settle(list(self._closing))

    def _repeated(self, slots: list[int], goal: Goal, queue: bool) -> Errand | None:
        """The errand that this order only repeats: one under way, or one whose end still holds."""
        errand = self._latest.get(slots[0]) if slots else None
        if errand is None or errand.goal != goal or errand.slots != slots:
            return None
        if any(self._latest.get(slot) is not errand for slot in slots):
            return None
        if errand.members:
            is_queued = self.queues and any(self.queues.get(slot) for slot in slots)
            return None if is_queued and not queue else errand
        # A pack that was sent to its point again and again would never come to rest.
        is_packed = errand.outcome is Outcome.ARRIVED and not goal.within
        is_recent = (
            errand.given_at >= self.planner.updates - 1 and errand.version == self._version()
        )
        stays_put = (
            goal.quarry == NO_QUARRY and not self._roster.column("bodies", "driven")[slots].any()
        )
        return (
            errand
            if is_recent and stays_put and (is_packed or errand.outcome is Outcome.CLOSEST)
            else None
        )

    def _version(self) -> int:
        version: int = self._roster.world.views.version
        return version

    def _ask(self, slots: list[int], events: list[int]) -> None:
        groups: dict[tuple[Errand, int], list[int]] = {}
        for slot, event in zip(slots, events, strict=True):
            need = STALE if event & STALE else BARRED if event & BARRED else LOST
            groups.setdefault((self.current.get(slot, HOMING), need), []).append(slot)
        allowed = self._scheduler.config.node_budget // _REQUEST_WORK + 1
        for (errand, need), members in groups.items():
            allowed -= self.planner.ask(errand, members, need, allowed)
            if allowed <= 0:
                return

    def _move_on(self, slot: int, outcome: Outcome) -> None:
        """For a unit that has stopped: end its part in its order, and begin its next."""
        if errand := self.current.get(slot):
            self.planner.forget(slot)
            if errand.drop(slot, outcome):
                self._close(errand)
            del self.current[slot]
        queue = self.queues.get(slot)
        if queue:
            self.begin(queue[0], [slot])
            queue.popleft()
        else:
            commands.note_asking(self._roster.units, as_slots([slot]), False, ENDED)

    def _halt(self, slots: list[int], holds: bool) -> list[Errand]:
        ended = self._release(slots, Outcome.STOPPED)
        for slot in slots:
            self.planner.withdraw(slot)
        commands.halt(self._roster.units, as_slots(slots), holds)
        for slot in slots:
            self.current.pop(slot, None)
            self._latest.pop(slot, None)
        for slot in slots:
            self.planner.forget(slot)
        return ended

    def _release(self, slots: list[int], outcome: Outcome) -> list[Errand]:
        """Take units off all their errands, and return those that this ends."""
        current, queues = self.current, self.queues
        ended = {
            errand: None
            for slot in slots
            if (errand := current.get(slot)) and errand.drop(slot, outcome)
        }
        for slot in slots if queues else ():
            ended |= {errand: None for errand in queues.get(slot, ()) if errand.drop(slot, outcome)}
        self._closing |= ended
        for slot in slots if queues else ():
            queues.pop(slot, None)
        return [*ended]

    def _call_off(self, errand: Errand) -> None:
        """Its units stop, or go on to their next orders."""
        for slot in sorted(errand.members):
            if self._latest.get(slot) is errand:
                del self._latest[slot]
            if self.current[slot] is errand:
                commands.halt(self._roster.units, as_slots([slot]), False)
                self._move_on(slot, Outcome.STOPPED)
            else:
                self.queues[slot].remove(errand)
                errand.drop(slot, Outcome.STOPPED)
        self._close(errand)

    def _abandon(self, slots: list[int], error: BaseException | None) -> None:
        if error is None:
            self.stop(slots)
            return
        for slot in [slot for slot in slots if slot not in self.current]:
            self.planner.withdraw(slot)
        for errand in dict.fromkeys(self.current[slot] for slot in slots if slot in self.current):
            errand.error = error
            self._call_off(errand)

    def _close(self, errand: Errand) -> None:
        errand.version, self._closing[errand] = self._version(), None

    def _settle(self, errands: list[Errand]) -> None:
        unlist, unmark = self.open.pop, self._closing.pop
        for errand in errands:
            errand.order.fail(errand.error) if errand.error else errand.order.settle(errand.outcome)
            unlist(errand.number, None)
            unmark(errand, None)
