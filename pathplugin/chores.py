"""Long jobs, written as generators that pause whenever their budget is spent."""

from collections.abc import Callable, Generator, Iterator
from typing import Concatenate, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

Steps = Generator[None, None, T]

# Calls with no budget still return to Python this often, so that Ctrl-C works.
LONGEST_SLICE = 1 << 20
# What a resumed generator and a kernel call cost, in nodes.
CALL_WORK = 30


class Meter:
    """What is left of a chore's budget, in nodes."""

    __slots__ = ("left", "spent")

    def __init__(self) -> None:
        self.left = 0
        self.spent = 0  # before its last pause

    def spend(self, work: int) -> Iterator[None]:
        """Book work that is done, and pause if that was the last of the budget."""
        self.left -= work
        if self.left <= 0:
            yield

    def sweep(
        self, count: int, items_per_node: float, visit: Callable[[int, int], int | None]
    ) -> Iterator[None]:
        """Call `visit(first, last)` over a range. It may return its work, if that varies."""
        first = 0
        while first < count:
            last = min(count, first + max(int(min(self.left, LONGEST_SLICE) * items_per_node), 16))
            work = visit(first, last)
            work = int((last - first) / items_per_node) if work is None else work
            first = last
            yield from self.spend(work + 1)


class Chore(Generic[T]):
    """Runs a generator function, whose first argument is a `Meter`, a budget at a time."""

    __slots__ = ("_meter", "_steps", "done", "value")
    value: T

    def __init__(
        self, steps: Callable[Concatenate[Meter, P], Steps[T]], *args: P.args, **kwargs: P.kwargs
    ) -> None:
        self._meter = Meter()
        self._steps = steps(self._meter, *args, **kwargs)
        self.done = False

    def advance(self, budget: int) -> int:
        """Returns the work done, which the last piece may take a little past the budget."""
        self._meter.left = budget
        try:
            next(self._steps)
        except StopIteration as finished:
            self.done, self.value = True, finished.value
        work = budget - self._meter.left
        self._meter.spent += work
        return work


def run_to_end(
    steps: Callable[Concatenate[Meter, P], Steps[T]], *args: P.args, **kwargs: P.kwargs
) -> T:
    chore = Chore(steps, *args, **kwargs)
    while not chore.done:
        chore.advance(LONGEST_SLICE)
    return chore.value
