"""Serving whichever request looks nearest to done.

Each agent puts its nearest request forward. That counts for less the more the agent has been served
since it last had none, so a flood of requests holds up mainly its sender. A search that runs far
past its estimate gives way, and keeps its memory while there is room to park it. While that goes
on, the estimates cannot be trusted to find a short request, so the newest ones get a brief trial.
"""

import numpy as np

from pathplugin.jit import Int32, Span, Struct, kernel, routine, struct
from pathplugin.scheduling.policies import heaps
from pathplugin.scheduling.policies.books import Books, Ticket
from pathplugin.scheduling.policies.heaps import HeapNode

TRIALS = 4
_REMEMBERED = 0.98  # of the earlier searches, as each one begins


@struct
class NearestFirst(Struct):
    books: Books
    by_estimate: Span[HeapNode]  # of tickets
    by_urgency: Span[HeapNode]  # of agents
    ranking: int
    entries: int
    parked: Span[Int32]
    parked_count: int
    parking: int
    newest: Span[Int32]  # the first is the newest
    is_misled: bool
    patience: int  # a search that has spent no more than this holds nothing up
    # Recent work and recent estimates: their ratio turns one into the other.
    work: float
    estimates: float

    def __init__(self, books: Books, parking: int) -> None:
        self.books, self.parking, self.work, self.estimates = books, parking, 1, 1
        self.by_estimate = self.by_urgency = HeapNode.zeros(0)
        self.parked, self.newest = np.zeros(0, np.int32), np.zeros(TRIALS, np.int32)

    @kernel
    def note_new(self, slot: int) -> None:
        for index in range(TRIALS):
            self.newest[index], slot = slot, self.newest[index]

    @routine
    def add(self, slot: int) -> None:
        ticket = self.books.tickets[slot]
        share, remaining = self.books.shares[ticket.share], self._remaining(ticket)
        share.nearest = heaps.push(self.by_estimate, share.nearest, slot, remaining, ticket.number)
        if share.nearest == slot:
            self.rank(ticket.share)

    @routine
    def remove(self, slot: int) -> None:
        agent = self.books.tickets[slot].share
        share = self.books.shares[agent]
        share.nearest = heaps.remove(self.by_estimate, share.nearest, slot)
        self.rank(agent)

    @routine
    def rank(self, agent: int) -> None:
        share = self.books.shares[agent]
        if share.is_ranked:
            self.ranking = heaps.remove(self.by_urgency, self.ranking, agent)
        share.is_ranked, self.entries = share.nearest != 0, self.entries + 1
        if share.is_ranked:
            urgency = (share.served + self.by_estimate[share.nearest].key) / share.priority
            self.ranking = heaps.push(self.by_urgency, self.ranking, agent, urgency, self.entries)

    @kernel
    def choose(self) -> tuple[int, int]:
        """A request, and one that must give up its memory or 0. Asking again gives the first."""
        slot = self.books.shares[self.ranking].nearest
        ticket = self.books.tickets[slot]
        is_crowded = self.parked_count >= self.parking
        has_place = ticket.is_parked or ticket.is_seated
        return self._make_room(slot) if is_crowded and not has_place else (slot, 0)

    @kernel
    def next_trial(self, budget: int) -> int:
        """A new request that may end within a budget, or 0."""
        for index in range(TRIALS):
            ticket = self.books.tickets[self.newest[index]]
            if ticket.is_waiting and ticket.spent == 0 and ticket.estimate <= budget:
                return self.newest[index]
        return 0

    @kernel
    def learn(self, ticket: Ticket, spent: int) -> None:
        """Before a ticket is told what it has spent."""
        if ticket.spent == 0:
            self.work *= _REMEMBERED
            self.estimates = _REMEMBERED * self.estimates + ticket.estimate + 1
        self.work += max(spent - ticket.spent, 0)

    @kernel
    def as_estimate(self, work: int) -> float:
        return work * self.estimates / self.work

    @routine
    def park(self, slot: int) -> None:
        """Count it among those that hold memory."""
        ticket = self.books.tickets[slot]
        self.is_misled |= ticket.spent > max(2 * ticket.estimate, self.patience)
        if not (ticket.is_parked or ticket.is_seated):
            ticket.is_parked, self.parked[self.parked_count] = True, slot
            self.parked_count += 1

    @routine
    def unpark(self, slot: int) -> None:
        if self.books.tickets[slot].is_parked:
            index, self.books.tickets[slot].is_parked = 0, False
            while self.parked[index] != slot:
                index += 1
            self.parked_count -= 1
            self.parked[index] = self.parked[self.parked_count]

    @routine
    def _make_room(self, slot: int) -> tuple[int, int]:
        """Choose this one if a parked one can make way, or else a parked one."""
        first = last = self.parked[0]
        for index in range(self.parked_count):
            other = self.parked[index]
            first = other if self._urgency(other) < self._urgency(first) else first
            last = other if self._urgency(other) >= self._urgency(last) else last
        if 2 * self._urgency(slot) >= self._urgency(last):
            return first, 0
        self.unpark(last)
        return slot, last

    @kernel
    def _remaining(self, ticket: Ticket) -> float:
        """A search that has overrun its estimate probably has more to go, the longer it has run.

        It is slow to give way to those of its own length, as edits may undo its work meanwhile.
        """
        progress = self.as_estimate(ticket.spent)
        overrun = min(progress / 4, max(ticket.estimate / 2, progress / 8))
        return max(ticket.estimate - progress, overrun)

    @routine
    def _urgency(self, slot: int) -> float:
        ticket = self.books.tickets[slot]
        share = self.books.shares[ticket.share]
        return (share.served + self._remaining(ticket)) / share.priority
