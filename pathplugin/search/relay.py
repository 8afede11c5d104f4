"""Slices of many searches, which one call runs in turn until its budget is spent."""

from pathplugin.engine.best_first import NEEDS_PAGES
from pathplugin.jit import Span, Struct, kernel, struct

NOT_BEGUN = -1  # as an outcome


@struct
class Slice(Struct):
    world: int  # these three are addresses
    problem: int
    search: int
    budget: int
    work: int
    outcome: int


@struct
class Relay(Struct):
    slices: Span[Slice]
    done: int
    left: int  # of the budget

    @kernel
    def goes_on(self) -> bool:
        """A slice that has come back for memory is always finished."""
        if self.done == len(self.slices):
            return False
        return self.left > 0 or self.slices[self.done].outcome >= NEEDS_PAGES

    @kernel
    def note(self, outcome: int, work: int) -> bool:
        """Returns whether the next slice can follow without Python."""
        each = self.slices[self.done]
        each.outcome, each.work, self.left = outcome, each.work + work, self.left - work
        self.done += outcome < NEEDS_PAGES
        return outcome < NEEDS_PAGES and self.goes_on()
