"""Deficit round robin among seated agents, each of which works on its oldest request.

There are as many seats as searches may be in memory. Other agents wait for one, by weighted fair
queueing: an agent of twice the priority is seated twice as often.
"""

import math

from pathplugin.jit import Span, Struct, kernel, routine, struct
from pathplugin.scheduling.policies import heaps
from pathplugin.scheduling.policies.books import ABSENT, SEATED, WAITING, Books
from pathplugin.scheduling.policies.heaps import HeapNode


@struct
class RoundRobin(Struct):
    books: Books
    by_age: Span[HeapNode]  # of tickets
    by_turn: Span[HeapNode]  # of agents, in one of the next two heaps
    seated: int
    waiting: int
    seats: int
    seats_taken: int
    seated_weight: float
    waiting_weight: float
    clock: float
    entries: int
    round_work: int

    def __init__(self, books: Books, seats: int) -> None:
        self.books, self.seats = books, seats
        self.by_age = self.by_turn = HeapNode.zeros(0)

    @kernel
    def add(self, slot: int) -> None:
        """One that comes back from its turn does not wait for another."""
        ticket = self.books.tickets[slot]
        share = self.books.shares[ticket.share]
        share.oldest = heaps.push(self.by_age, share.oldest, slot, 0.0, ticket.number)
        if share.place == ABSENT or (share.place == WAITING and ticket.is_seated):
            self._leave(ticket.share)
            self._wait(ticket.share, 0.0 if ticket.is_seated else 1.0)

    @kernel
    def seat_next(self, agent: int) -> None:
        """For one that holds memory. Were others seated first, they would take more."""
        if self.books.shares[agent].place == WAITING:
            self._leave(agent)
            self._wait(agent, -math.inf)

    @kernel
    def remove(self, slot: int) -> None:
        agent = self.books.tickets[slot].share
        share = self.books.shares[agent]
        share.oldest = heaps.remove(self.by_age, share.oldest, slot)
        if not share.oldest and agent != self.seated:  # whose callback may yet ask again
            self._leave(agent)

    @routine
    def begin(self, budget: int, shortest: int) -> None:
        """Give every seat a turn, unless that would make the turns too short."""
        if self.seated and not self.books.shares[self.seated].oldest:
            self._leave(self.seated)
        self._fill_seats()
        self.round_work = max(budget, shortest * self.seats_taken)

    @routine
    def choose(self, budget: int) -> tuple[int, int]:
        """A request and its slice. Asking again gives the same."""
        self._fill_seats()
        while True:
            share = self.books.shares[self.seated]
            if not share.oldest:
                self._leave(self.seated)
                self._fill_seats()
                continue
            if self.seats_taken == 1 and not self.waiting:
                share.credit = budget
            elif share.credit < 1:
                self.seated_weight += share.priority - share.weight
                share.weight = share.priority
                total = max(self.seated_weight, share.weight)
                share.credit += self.round_work * share.weight / total
            if share.credit >= 1:
                return share.oldest, min(int(share.credit), budget)
            self._seat(self.seated)

    @kernel
    def end_turn(self, agent: int, work: int, is_over: bool) -> None:
        """An agent whose request `is_over` gives its seat to one that waits."""
        share = self.books.shares[agent]
        if share.place == SEATED:
            share.credit -= work
            if is_over and self.waiting:
                self._leave(agent)
                if share.oldest:
                    self._wait(agent, 1.0)
            elif share.credit < 1:
                self._seat(agent)

    @routine
    def _fill_seats(self) -> None:
        while self.waiting and self.seats_taken < self.seats:
            agent = self.waiting
            share = self.books.shares[agent]
            self.clock += 1 / max(self.waiting_weight, share.weight)
            self._leave(agent)
            self._seat(agent)

    @routine
    def _seat(self, agent: int) -> None:
        """Behind all the others."""
        share = self.books.shares[agent]
        if share.place == SEATED:
            self.seated = heaps.remove(self.by_turn, self.seated, agent)
        else:
            share.place, self.seats_taken = SEATED, self.seats_taken + 1
            self.seated_weight += share.weight
        self.entries += 1
        self.seated = heaps.push(self.by_turn, self.seated, agent, 0.0, self.entries)

    @routine
    def _wait(self, agent: int, turns: float) -> None:
        share = self.books.shares[agent]
        share.place, share.weight, self.entries = WAITING, share.priority, self.entries + 1
        self.waiting_weight += share.weight
        due = self.clock + turns / share.weight
        self.waiting = heaps.push(self.by_turn, self.waiting, agent, due, self.entries)

    @routine
    def _leave(self, agent: int) -> None:
        share = self.books.shares[agent]
        if share.place == SEATED:
            self.seated = heaps.remove(self.by_turn, self.seated, agent)
            self.seated_weight = self.seated_weight - share.weight if self.seated else 0.0
            self.seats_taken -= 1
        elif share.place == WAITING:
            self.waiting = heaps.remove(self.by_turn, self.waiting, agent)
            self.waiting_weight = self.waiting_weight - share.weight if self.waiting else 0.0
        share.place, share.credit = ABSENT, 0.0
