"""The three policies, and the ledger of a round's budget.

`round_robin` is only that. `fifo` is a round robin in which all requests belong to one agent.
`balanced` spreads a guaranteed part by round robin, so that nothing starves, and the rest nearest
first. Whoever serves requests calls `choose`, gives the chosen one its slice, and calls `note`.
"""

import math

import numpy as np

from pathplugin.jit import Struct, entry, kernel, routine, struct
from pathplugin.scheduling.policies.books import Books
from pathplugin.scheduling.policies.nearest_first import TRIALS, NearestFirst
from pathplugin.scheduling.policies.round_robin import RoundRobin

_TURNS, _TRIAL, _NEAREST = range(3)  # the phases of a round
_GUARANTEED_PART = 20  # under `balanced`, one part in this many is spread among all agents
_USEFUL_SLICE = 400  # nodes; shorter turns would be mostly overhead
_TURNS_IN_A_TICK = 16  # at least, under `round_robin`, however short that makes them
# Pausing a search is dear, so under `balanced` its first turn may borrow from its later ones.
_LOAN = 3  # guaranteed parts
# A search may label its whole world, so on worlds of over half a million nodes fewer run at once.
_NODES_IN_MEMORY, _FEWEST_SEARCHES = 32 << 20, 8


@struct
class Policy(Struct):
    left: int  # of the tick's budget
    free: int  # overhead that the tick may still have at no charge
    floor: int  # at which the round ends
    added: int  # requests, ever
    count: int  # of the requests that wait
    chosen: int  # until it is noted
    slice: int  # the work that the chosen one may do
    evicted: int  # a request whose memory Python is to take
    is_turn: bool  # an agent's fair share depends on that slice
    phase: int
    until: int  # turns end when no more than this is left
    part: float  # that is guaranteed, of the round's budget
    owed: float  # to the round robin
    result_price: int  # the least that it pays for a result, as a tick has only so many
    is_fifo: bool
    is_balanced: bool
    books: Books
    turns: RoundRobin
    nearest: NearestFirst

    def __init__(self, name: str, most_searches: int, world_size: int) -> None:
        searches = min(most_searches, max(_NODES_IN_MEMORY // world_size, _FEWEST_SEARCHES))
        self.is_fifo = name == "fifo" or searches == 1
        self.is_balanced = name == "balanced" and not self.is_fifo
        parking, self.books = searches // 2 * self.is_balanced, Books()
        self.turns = RoundRobin(self.books, searches - parking)
        self.nearest = NearestFirst(self.books, parking)

    def make_room(self, count: int) -> None:
        """For requests and agents with numbers below that."""
        for record in self.books, self.turns, self.nearest:
            for field in record.arrays().keys() - {"newest"}:
                record.grow(field, count, np.zeros)

    @routine
    def choose(self) -> int:
        """The request to serve next, or 0 at the end of the round. Asking again gives the same."""
        self.chosen, budget = 0, self.left - self.floor
        if self.count == 0 or budget <= 0:
            return 0
        if self.phase == _TURNS and self.left <= self.until:
            self.phase, self.is_turn = _TRIAL if self.nearest.is_misled else _NEAREST, False
            self.nearest.is_misled = False
        if self.phase == _TURNS:
            self.chosen, self.slice = self.turns.choose(self.left - self.until)
            if self.books.tickets[self.chosen].spent == 0:
                self.slice += int(_LOAN * self.part)
        if self.phase == _TRIAL:
            self.slice = int(self.part * _GUARANTEED_PART) // (2 * TRIALS)
            self.chosen = self.nearest.next_trial(self.slice) if self.slice else 0
            self.phase = _TRIAL if self.chosen else _NEAREST
        if self.phase == _NEAREST:
            (self.chosen, self.evicted), self.slice = self.nearest.choose(), budget
        self.slice = min(self.slice, budget)
        return self.chosen

    @kernel
    def likely_work(self) -> float:
        """Of the chosen request, if the policy has learnt what its estimates are worth."""
        estimate = self.books.tickets[self.chosen].estimate + 1
        return estimate / self.nearest.as_estimate(1) if self.is_balanced else math.inf

    @routine
    def note(self, slot: int, spent: int, work: int, overhead: int, is_over: bool) -> None:
        """Book a slice. The request has now `spent` so much in all, and may be over or away."""
        before, ticket = self.left, self.books.tickets[slot]
        self.left -= work + max(overhead - self.free, 0)
        self.free = max(self.free - overhead, 0)
        is_chosen, self.chosen = slot == self.chosen, 0
        if not ticket.is_waiting:
            return
        has_turn = is_chosen and self.is_turn
        ticket.is_seated |= has_turn
        if self.is_balanced:
            self._note_progress(slot, spent, before - self.left - work, is_chosen, is_over)
        ticket.spent = spent
        if is_over:
            self.remove(slot)
        elif self.is_balanced:
            self.nearest.remove(slot)
            self.nearest.add(slot)
        if has_turn:
            taken, most_debt = before - self.left, _USEFUL_SLICE + _LOAN * self.part
            self.turns.end_turn(ticket.share, max(taken, 1), is_over)
            price = max(taken, self.result_price * is_over)
            self.until += price - taken
            self.owed = max(self.owed - price, -most_debt) * (self.count > 0)

    @kernel
    def _note_progress(
        self, slot: int, spent: int, overhead: int, is_chosen: bool, is_over: bool
    ) -> None:
        nearest, ticket = self.nearest, self.books.tickets[slot]
        nearest.learn(ticket, spent)
        ticket.spent = spent
        if ticket.is_seated:
            nearest.unpark(slot)
        if is_over and not (is_chosen and self.is_turn):
            self.books.shares[ticket.share].served += nearest.as_estimate(spent + overhead)
        elif is_chosen and self.phase == _TRIAL and nearest.parked_count >= nearest.parking:
            self.evicted = slot
        elif is_chosen and not self.is_turn:
            nearest.park(slot)

    @kernel
    def enter(self, slot: int, share: int, priority: float, estimate: float, spent: int) -> None:
        self.remove(slot)  # an exception may have left it there
        ticket, self.added = self.books.tickets[slot], self.added + 1
        ticket.number, ticket.share = self.added, 1 if self.is_fifo else share
        ticket.estimate, ticket.spent, ticket.is_seated = estimate, spent, False
        self.books.shares[ticket.share].priority = priority
        self.add(slot)
        self.nearest.note_new(slot)

    @routine
    def add(self, slot: int) -> None:
        self.books.tickets[slot].is_waiting, self.count = True, self.count + 1
        self.turns.add(slot)
        if self.is_balanced:
            self.nearest.add(slot)

    @routine
    def remove(self, slot: int) -> None:
        ticket = self.books.tickets[slot]
        if ticket.is_waiting:
            ticket.is_waiting, self.count = False, self.count - 1
            self.owed *= self.count > 0
            self.turns.remove(slot)
            if self.is_balanced:
                self.nearest.unpark(slot)
                self.nearest.remove(slot)
            share = self.books.shares[ticket.share]
            share.served *= share.oldest != 0


@entry
def add(
    policy: Policy, slot: int, share: int, priority: float, estimate: float,
    spent: int, plan: int, view: int, start: int, goal: int,
) -> None:  # fmt: skip
    policy.enter(slot, share, priority, estimate, spent)
    policy.books.tickets[slot].describe(plan, view, start, goal)


@entry
def put_back(policy: Policy, slot: int, spent: int, has_memory: bool) -> bool:
    """Unless it is waiting still. Returns whether it may keep its memory."""
    ticket = policy.books.tickets[slot]
    if ticket.is_waiting:
        return True
    ticket.spent = spent
    policy.add(slot)
    ticket.is_seated = False
    if policy.is_balanced and has_memory:
        policy.nearest.park(slot)
    is_oldest = policy.books.shares[ticket.share].oldest == slot
    if has_memory and is_oldest and not policy.is_balanced:
        policy.turns.seat_next(ticket.share)
    return policy.is_balanced or is_oldest


@entry
def withdraw(policy: Policy, slot: int) -> None:
    policy.remove(slot)


@entry
def begin_round(policy: Policy, floor: int, most_results: float) -> int:
    """It spends the budget down to `floor`. Returns its first choice."""
    budget = turns = policy.left - floor
    shortest = min(_USEFUL_SLICE, max(budget // _TURNS_IN_A_TICK, 1))
    if policy.is_balanced:
        policy.part, shortest = budget / _GUARANTEED_PART, _USEFUL_SLICE
        policy.owed, policy.nearest.patience = policy.owed + policy.part, budget // 2
        policy.result_price = int(budget / most_results)
        turns = min(int(policy.owed), budget)
    policy.floor, policy.until = floor, policy.left - turns
    policy.phase, policy.is_turn = _TURNS, not policy.is_fifo
    policy.turns.begin(turns, shortest)
    return policy.choose()


@entry
def choose(policy: Policy) -> int:
    return policy.choose()


@entry
def note(policy: Policy, slot: int, spent: int, work: int, overhead: int, is_over: bool) -> None:
    policy.note(slot, spent, work, overhead, is_over)
