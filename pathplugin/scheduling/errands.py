"""What worker threads do between two ticks."""

import itertools
from asyncio import CancelledError
from dataclasses import dataclass
from typing import Any

from pathplugin.engine.best_first import PAUSED
from pathplugin.engine.workspace import Workspace
from pathplugin.runtime.tasks import LONGEST_SLICE
from pathplugin.scheduling.requests import Request
from pathplugin.scheduling.runs import WORTH_REPAIRING, Run
from pathplugin.search.lanes import Guest, Lane
from pathplugin.search.relay import NOT_BEGUN


@dataclass(slots=True)
class Errand:
    """All the slices that one request, or a run of them, has been given in a tick."""

    request: Request
    job: Any
    travels: bool  # if not, it only sits the tick out
    estimate: float = 0
    budget: int = 0
    guess: int = 0  # at its work
    is_turn: bool = False  # a fair share depends on it, so it must not be crowded out
    space: Workspace | None = None  # if it needs no Python
    work: int = 0
    outcome: int = NOT_BEGUN
    wants_tick: bool = False  # for its last step
    failure: BaseException | None = None
    run: Run | None = None

    @property
    def is_brief(self) -> bool:
        return self.guess < self.budget


class Route:
    """One thread's errands, and its fixed part of the budget. So its timing decides nothing.

    More is booked than may fit. Turns go first, but a long one with only half of its budget.
    """

    def __init__(self, lane: Lane, budget: int, repairable: int) -> None:
        """So many brief searches may have labels of their own, and not be guests."""
        self.load, self._lane, self.left, self._repairable = 0, lane, budget, repairable
        self._first: list[tuple[Errand, int]] = []
        self._later: list[tuple[Errand, int]] = []

    def add(self, errand: Errand) -> None:
        job, budget, self.load = errand.job, errand.budget, self.load + errand.guess
        if errand.run:
            errand.space = errand.run.space
        elif hasattr(job, "set_out"):
            is_guest = errand.is_brief and job.space is None
            is_worth_repairing = errand.guess >= WORTH_REPAIRING or errand.request.setbacks
            if is_guest and is_worth_repairing and self._repairable:
                is_guest, self._repairable = False, self._repairable - 1
            errand.space = job.set_out(self._lane.guest() if is_guest else None, budget)
        early = errand.is_turn and (budget if errand.is_brief else -(-budget // 2))
        if early:
            self._first.append((errand, early))
        if early < budget:
            self._later.append((errand, budget - early))

    def run(self) -> None:
        slices = self._first + self._later
        for is_compiled, run in itertools.groupby(slices, lambda each: each[0].space is not None):
            if is_compiled:
                self._relay([*run])
            else:
                for errand, budget in run:
                    self._advance(errand, budget)

    def finish(self) -> None:
        """The last guest keeps the labels if it has not finished. Earlier ones have lost theirs."""
        for errand, _ in reversed(self._first + self._later):
            if isinstance(errand.space, Guest) and errand.outcome != NOT_BEGUN:
                if errand.outcome == PAUSED and errand.failure is None:
                    errand.space = self._lane.hand_over(errand.space)
                break

    def _relay(self, slices: list[tuple[Errand, int]]) -> None:
        try:
            rows = self._lane.run([(errand.space, most) for errand, most in slices], self.left)
        except Exception as error:
            self.left, self._lane.host = 0, self._lane.acquire()
            for errand, _ in slices:
                errand.failure = error
            return
        for (errand, _), (work, outcome) in zip(slices, rows, strict=True):
            if outcome != NOT_BEGUN:
                errand.outcome, errand.work = outcome, errand.work + work
                self.left -= work

    def _advance(self, errand: Errand, budget: int) -> None:
        """Python drives this one, and its long kernels drop the GIL."""
        try:
            while min(budget, self.left) > 0 and not (errand.wants_tick or errand.failure):
                given = min(budget, self.left, LONGEST_SLICE)
                work = errand.job.advance(given)
                errand.work, errand.wants_tick = errand.work + work, work < given
                budget, self.left = budget - work, self.left - work
        except (Exception, CancelledError) as error:
            errand.failure = error
