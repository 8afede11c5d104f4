"""The kernels of a run: they take a policy's choices for as long as those need no Python."""

import numpy as np

from pathplugin.engine.best_first import FOUND, NEEDS_PAGES, Search
from pathplugin.jit import Int32, Span, Struct, call_at, entry, kernel, struct
from pathplugin.runtime.tasks import LONGEST_SLICE
from pathplugin.scheduling.policies.policy import Policy
from pathplugin.scheduling.queue import DELIVERY_WORK, SLICE_WORK
from pathplugin.search.batch import Batch
from pathplugin.search.problem import PathProblem
from pathplugin.search.stages import pose_row
from pathplugin.topology.base import Topology

MOST_ROWS = 64
_MISJUDGED = 3  # few searches take so many times their likely work


@struct
class Rows(Struct):
    batch: Batch
    slots: Span[Int32]
    estimates: Span[float]
    most: int
    work: int
    is_waiting: bool  # for memory, in the middle of a row

    def __init__(self, batch: Batch) -> None:
        self.batch, self.slots = batch, np.zeros(MOST_ROWS, np.int32)
        self.estimates = np.zeros(MOST_ROWS)

    @kernel
    def clear(self, most: int) -> None:
        batch, self.most, self.work = self.batch, min(most, MOST_ROWS), 0
        batch.backlog.taken = batch.backlog.count = 0
        batch.done = batch.numbers_used = batch.indices_used = batch.earlier_work = 0

    @kernel
    def take(self, policy: Policy) -> None:
        """Make a row of the chosen request."""
        backlog, ticket = self.batch.backlog, policy.books.tickets[policy.chosen]
        row, backlog.count = backlog.count, backlog.count + 1
        backlog.waiting[row], backlog.starts[row], backlog.goals[row] = (
            row,
            ticket.start,
            ticket.goal,
        )
        self.slots[row], self.estimates[row] = policy.chosen, ticket.estimate + 1

    @kernel
    def choose_like(self, policy: Policy) -> bool:
        """Have the policy choose again. Returns whether that can be the next row."""
        if self.batch.backlog.count >= self.most or policy.evicted or not policy.choose():
            return False
        first, ticket = policy.books.tickets[self.slots[0]], policy.books.tickets[policy.chosen]
        is_like = ticket.plan == first.plan and ticket.view == first.view
        return is_like and ticket.spent == 0 and not policy.evicted


@entry
def search_rows(
    policy: Policy, rows: Rows, most: int,
    advance: int, world: Topology, problem: PathProblem, search: Search,
) -> int:  # fmt: skip
    """Search from the chosen request on, until one does not finish. Returns its outcome.

    Once a need has been met, the next call carries on.
    """
    batch, problem.batch, problem.has_batch = rows.batch, rows.batch, True
    if not rows.is_waiting:
        rows.clear(most)
    while True:
        if not rows.is_waiting:
            batch.backlog.taken = batch.done
            rows.take(policy)
            pose_row(problem, batch)
            batch.may_hand_over = _MISJUDGED * policy.likely_work() > policy.slice
        budget = min(policy.slice, LONGEST_SLICE) - (batch.earlier_work - rows.work)
        outcome = call_at(advance, world, problem, search, budget)
        rows.is_waiting = outcome >= NEEDS_PAGES
        if rows.is_waiting:
            return outcome
        work, rows.work = max(batch.earlier_work - rows.work, 1), batch.earlier_work
        overhead = DELIVERY_WORK * (outcome == FOUND) + SLICE_WORK * (batch.backlog.count == 1)
        policy.note(policy.chosen, work, work, overhead, outcome == FOUND)
        if outcome != FOUND or rows.work >= LONGEST_SLICE or not rows.choose_like(policy):
            return outcome


@entry
def book_rows(policy: Policy, rows: Rows, most: int, ratio: float, ample: float, room: int) -> int:
    """Take requests for a thread, at `ratio` times their estimates, until they fill its `room`.

    Each must be less than `ample`. Returns how many they are.
    """
    rows.clear(most)
    is_turn = policy.is_turn
    while True:
        guess = (policy.books.tickets[policy.chosen].estimate + 1) * ratio
        if guess >= ample or policy.is_turn != is_turn:
            break
        rows.take(policy)
        rows.work += int(guess) + DELIVERY_WORK
        policy.note(policy.chosen, int(guess) + 1, int(guess) + DELIVERY_WORK, 0, True)
        if rows.work >= room or not rows.choose_like(policy):
            break
    return rows.batch.backlog.count
