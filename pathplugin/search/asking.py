"""What a question has on every kind of world: options, a view, and a share in its tables."""

from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

from pathplugin.search.options import Heuristic, Plan
from pathplugin.search.rules import BY_TOTAL
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.world import World

HEURISTIC_CALL_WORK = 60  # nodes
_LARGEST_ESTIMATE = 1e200


class Asking:
    """A subclass fills in the defaults itself, which saves the usual search a call."""

    __slots__ = (
        "heuristic", "is_scheduled", "plan", "profile", "records", "result", "space", "view",
        "world",
    )  # fmt: skip

    world: World
    view: Any
    plan: Plan
    heuristic: Heuristic | None
    profile: Profile | None
    is_scheduled: bool

    def choose(
        self, options: Any, plan_for: Callable[[Any], tuple[Plan, Heuristic | None]],
        has_extra_costs: bool,
    ) -> None:  # fmt: skip
        """Replace the defaults by what the options and the profile say."""
        if options and (own := options.pop("profile", None)) is not None:
            self.profile = own
        if options:
            self.plan, self.heuristic = plan_for(options)
            if has_extra_costs and self.plan.book.rules.order != BY_TOTAL:
                raise ValueError(
                    f"algorithm={options['algorithm']!r} ignores costs, and so the extra_costs "
                    "of AnyOf: use 'astar' or 'dijkstra'"
                )
        views = self.world.views
        self.view = views.kept(self.profile) if self.is_scheduled else views.casual(self.profile)

    @property
    def wants_tables(self) -> bool:
        return self.plan.accelerate

    @property
    def can_travel(self) -> bool:
        return not self.heuristic

    @property
    def builds_tables(self) -> bool:
        """Whether some are due, with no scheduler to build them."""
        return self.plan.accelerate and self.view.tables.is_due and not self.view.schedulers

    def invest(self, most: int) -> int:
        """Build some, if so. Returns the work."""
        return self.view.tables.invest(most) if self.builds_tables and self.view.is_filled else 0

    def report(self, work: int, problem: Any = None) -> None:
        """Tell the tables how much searching they could have saved, and if they misled."""
        view = self.view
        if self.plan.accelerate and (self.is_scheduled or not view.schedulers):
            view.tables.searched += work
            if problem and problem.ran_dry:
                problem.ran_dry = False
                view.tables.doubt_components()


def least_estimate(heuristic: Heuristic, here: Any, goals: Iterable[Any]) -> float:
    values = [heuristic(here, goal) for goal in goals]
    for value in values:
        if not (isinstance(value, float | Real) and value >= 0):
            raise ValueError(f"the heuristic gave {value!r} at {here}: it must be 0 or more")
    return min(float(min(values)), _LARGEST_ESTIMATE)
