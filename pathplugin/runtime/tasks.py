"""Long jobs, written as generators that pause whenever their budget is spent."""

from collections.abc import Callable, Generator
from typing import Concatenate, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

Steps = Generator[None, None, T]

# No call is given more than this, so that Ctrl-C works and any budget fits a kernel's integers.
LONGEST_SLICE = 1 << 20
# What a resumed generator and a kernel call cost, in nodes.
CALL_WORK = 30


class Meter:
    """What is left of a task's budget, in nodes."""

    __slots__ = ("given", "left")

    def __init__(self) -> None:
        self.left = self.given = 0

    @property
    def spent(self) -> int:
        return self.given - self.left

    def raise_to(self, least: int) -> None:
        """Overdraw the budget if less than this is left."""
        if self.left < least:
            self.left, self.given = least, self.given + least - self.left

    def spend(self, work: int) -> Steps[None]:
        """Book work that is done, and pause if that was the last of the budget."""
        self.left -= work
        if self.left <= 0:
            yield

    def repeat(self, run: Callable[[int], tuple[bool, int]], call_work: int = 0) -> Steps[None]:
        """Call `run(budget)`, which returns whether it is done and its work, until it is done."""
        is_done = False
        while not is_done:
            is_done, work = run(max(self.left, 1))
            yield from self.spend(work + call_work)

    def sweep(
        self, count: int, items_per_node: float, visit: Callable[[int, int], int | None]
    ) -> Steps[None]:
        """Call `visit(first, last)` over a range. It may return its work, if that varies."""
        first = 0
        while first < count:
            if self.left <= 0:
                yield
            last = min(count, first + max(int(self.left * items_per_node), 1))
            work = visit(first, last)
            self.left -= 1 + (int((last - first) / items_per_node) if work is None else work)
            first = last


class Task(Generic[T]):
    """Runs a generator function, whose first argument is a `Meter`, a budget at a time.

    An exception ends a generator for good, so the owner of a task that raises must drop it.
    """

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
        meter = self._meter
        before = meter.given - meter.left
        meter.left = max(min(budget, LONGEST_SLICE), 1)
        meter.given = before + meter.left
        try:
            next(self._steps)
        except StopIteration as finished:
            self.done, self.value = True, finished.value
        return meter.given - meter.left - before


def run_to_end(
    steps: Callable[Concatenate[Meter, P], Steps[T]], *args: P.args, **kwargs: P.kwargs
) -> T:
    meter = Meter()
    running = steps(meter, *args, **kwargs)
    try:
        while True:
            meter.raise_to(LONGEST_SLICE)
            next(running)
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]
