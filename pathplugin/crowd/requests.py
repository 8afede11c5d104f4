"""Which request each unit waits for, from when it is made until its answer has been dealt with.

Each answer stays in the inbox until then, so an exception loses none.
"""

import functools
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from pathplugin.crowd.habitats import Habitat
from pathplugin.crowd.orders import Errand
from pathplugin.crowd.roster import Point
from pathplugin.scheduling.requests import PathFuture

_CANCELS_AT_ONCE, _CANCELS = 4, 256  # by an order, and in one update

Abandon = Callable[[list[int], BaseException | None], None]
"""Ends the orders of units whose request was cancelled, or failed."""


@dataclass(slots=True, eq=False)
class Request:
    errand: Errand
    habitat: Habitat
    point: Point
    made_at: int  # the update
    start: Any = None
    slots: set[int] = field(default_factory=set)  # that still wait for it
    key: Hashable = None  # under which others can share it
    version: int = 0  # of the view, when it was answered
    future: PathFuture[Any] = field(init=False)


class Requests:
    def __init__(self, abandon: Abandon) -> None:
        self._abandon = abandon
        self.of: dict[int, Request] = {}  # by slot
        self.shared: dict[Hashable, Request] = {}
        self.alone: OrderedDict[Request, int] = OrderedDict()  # unanswered, with its slot
        self._inbox: deque[Request] = deque()
        self._unwanted: list[Request] = []

    def watch(self, request: Request, future: PathFuture[Any]) -> Request:
        request.future = future
        future.call_when_done(functools.partial(self._hear, request))
        return request

    def join(self, request: Request, slots: list[int], key: Hashable = None) -> None:
        """With no key, it is one unit's own."""
        request.key = key
        request.slots.update(slots)
        self.of.update(dict.fromkeys(slots, request))
        if key is None:
            self.alone[request] = slots[0]
        else:
            self.shared[key] = request

    def leave(self, slots: list[int]) -> None:
        """One order may replace a thousand, and to cancel all their requests would hold it up."""
        of, unwanted = self.of, self._unwanted
        for slot in slots:
            if request := of.get(slot):
                request.slots.discard(slot)
                if not request.slots:
                    unwanted.append(request)
                del of[slot]
        if unwanted:
            self._cancel(_CANCELS_AT_ONCE)

    def deliver(self, take: Callable[[Request, list[int]], None]) -> None:
        """Hand over each answer that has come, with the units that still wait for it."""
        if self._unwanted:
            self._cancel(_CANCELS)
        while self._inbox:
            request = self._inbox[0]
            slots = sorted(request.slots)
            if slots and (error := request.future.exception()):
                self._abandon(slots, error)
            elif slots:
                take(request, slots)
                for slot in slots:
                    del self.of[slot]
                request.slots = set()
            self._inbox.popleft()

    def _cancel(self, most: int) -> None:
        for _ in range(min(len(self._unwanted), most)):
            if not self._unwanted[-1].slots:  # one that is shared may have been joined since
                self._unwanted[-1].future.cancel()
            self._unwanted.pop()

    def _hear(self, request: Request, future: PathFuture[Any]) -> None:
        if self.shared.get(request.key) is request:
            del self.shared[request.key]
        self.alone.pop(request, None)
        request.version = request.habitat.view.version
        if not future.cancelled():
            self._inbox.append(request)
        elif request.slots:  # by whoever closed the scheduler
            self._abandon(sorted(request.slots), None)
