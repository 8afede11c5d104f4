"""The keyword options of every search, and the kernel rules that they come to."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, Literal, TypedDict

from pathplugin.engine.best_first import IMPROVEMENT, NO_LIMIT
from pathplugin.runtime import checks
from pathplugin.search.rules import BY_DEPTH, BY_ESTIMATE, BY_RECENCY, BY_TOTAL, Rulebook, Rules
from pathplugin.topology.base import EUCLIDEAN, MANHATTAN, OCTILE, WALKING, ZERO, Traits
from pathplugin.topology.numbering import Node
from pathplugin.worlds.overlays import ExtraCosts
from pathplugin.worlds.profile import Profile

Heuristic = Callable[[Any, Any], float]


class SearchOptions(TypedDict, total=False):
    """What `Search`, `find_path` and `request_path` accept."""

    max_nodes: int | None
    """Give up after expanding this many nodes, with the way to the closest. Default: no limit."""
    accelerate: bool
    """Use look-up tables where they apply (the default). False: no tables."""
    algorithm: Literal["astar", "dijkstra", "greedy", "bfs", "dfs"]
    """Default: `"astar"`. It and `"dijkstra"` give the cheapest path."""
    heuristic: Literal["octile", "manhattan", "euclidean", "zero"] | Heuristic | None
    """A name, or a function of a node's position and the goal's. Default: the best exact one."""
    heuristic_weight: float
    """Above 1 (the default), A* is faster, and its path at most that many times the cheapest."""
    seed: int | None
    """Shuffles the order in which `"bfs"` and `"dfs"` try neighbours."""
    smooth: bool
    """Give any-angle `waypoints`. Default: one for each node."""
    profile: Profile | None
    """The kind of agent. Default: one cell, at the world's own costs."""
    avoid: Iterable[Node] | None
    """Nodes that are blocked for this search alone."""
    extra_costs: ExtraCosts | None
    """A layer that is added to the costs of cells for this search alone."""


class FieldOptions(TypedDict, total=False):
    """Those of the options that fields and ranges accept."""

    profile: Profile | None
    avoid: Iterable[Node] | None
    extra_costs: ExtraCosts | None


_ORDERS = {
    "astar": BY_TOTAL,
    "dijkstra": BY_TOTAL,
    "greedy": BY_ESTIMATE,
    "bfs": BY_DEPTH,
    "dfs": BY_RECENCY,
}
_UNINFORMED = ("dijkstra", "bfs", "dfs")
_HEAVIEST = 1e6  # a weight that is greedy already; more could overflow
_METRICS = {"octile": OCTILE, "manhattan": MANHATTAN, "euclidean": EUCLIDEAN, "zero": ZERO}
_A_FUNCTION = object()  # stands for any user's heuristic, so that the cache keeps none alive


class Plan:
    """Checked options. One plan serves every search with those options on that kind of world.

    `book` is what the caller asked for. The other rulebooks are for when edits keep landing (see
    `outlasting.py`).
    """

    def __init__(
        self,
        traits: Traits,
        max_nodes: Any = None,
        accelerate: Any = True,
        algorithm: Any = "astar",
        heuristic: Any = None,
        heuristic_weight: Any = 1.0,
        seed: Any = None,
        smooth: Any = False,
    ) -> None:
        self.accelerate = checks.flag("accelerate", accelerate)
        self.smooth = checks.flag("smooth", smooth)
        self.limited = max_nodes is not None
        limit = checks.whole("max_nodes", max_nodes) if self.limited else NO_LIMIT
        order = _ORDERS[checks.one_of("algorithm", algorithm, _ORDERS)]
        weight = min(checks.at_least("heuristic_weight", heuristic_weight, 1), _HEAVIEST)
        asks = heuristic is _A_FUNCTION
        named = heuristic is not None and not asks
        metric = _METRICS[checks.one_of("heuristic", heuristic, _METRICS)] if named else WALKING
        _refuse_nonsense(traits, algorithm, heuristic, weight, seed, self.smooth)

        thorough = Rules(
            order=BY_TOTAL,
            metric=WALKING,
            closeness=metric if named and metric != ZERO else EUCLIDEAN,
            weight=1,
            discount=1,
            asks=asks,
            improvement=IMPROVEMENT,
            reopens=True,
            is_exact=True,
            node_limit=min(limit, NO_LIMIT),
        )
        fast = self.accelerate and not asks
        exact = _but(thorough, uses_tables=fast, takes_shortcuts=fast, bounds_by_tables=fast)

        rules = _but(exact, order=order, weight=weight)
        rules.metric = ZERO if algorithm in _UNINFORMED else metric
        overestimates = metric in traits.inadmissible
        optimal = order == BY_TOTAL and weight == 1 and not overestimates
        # With a consistent heuristic a weight keeps its bound without reopening, and is faster.
        rules.reopens = order == BY_TOTAL and (optimal or asks)
        rules.improvement = {BY_DEPTH: 0, BY_RECENCY: float("inf")}.get(order, IMPROVEMENT)
        rules.takes_shortcuts &= order == BY_TOTAL and rules.metric != ZERO and not overestimates
        rules.bounds_by_tables = rules.takes_shortcuts and not named
        # At a limit, a later round would have forgotten the goal that an earlier one found.
        rules.holds_rounds = rules.bounds_by_tables and not self.limited
        if seed is not None:
            rules.seed = _scramble(checks.whole("seed", seed, -(2**64)))
        if metric == EUCLIDEAN:
            rules.discount = traits.euclidean_discount

        rules.is_exact = optimal

        def book(rules: Rules) -> Rulebook:
            return Rulebook(
                rules=rules,
                exact=exact,
                thorough=thorough,
                is_limited=self.limited,
                smooths=self.smooth,
            )

        self.book, self.thorough = book(rules), book(thorough)
        self.repairable = book(_but(exact, takes_shortcuts=False))
        if optimal and not fast:
            self.repairable = self.book
        if order == BY_DEPTH:
            self.repairable = book(_but(thorough, metric=ZERO, counts_steps=True))


def _but(rules: Rules, **changes: Any) -> Rules:
    changed = rules.clone()
    for name, value in changes.items():
        setattr(changed, name, value)
    return changed


def make_plan(traits: Traits, options: dict[str, Any]) -> tuple[Plan, Heuristic | None]:
    """Check options other than `FieldOptions`. Also returns the user's heuristic, if any."""
    function = None
    if "avoid" in options or "extra_costs" in options:
        options = options.copy()
        options.pop("avoid", None)
        options.pop("extra_costs", None)
    if "heuristic" in options and callable(options["heuristic"]):
        function, options = options["heuristic"], options | {"heuristic": _A_FUNCTION}
    try:
        plan = cached_plan(traits, **options)
    except TypeError:
        for name in options.keys() - SearchOptions.__annotations__.keys():
            raise TypeError(checks.unknown("option", name, SearchOptions.__annotations__)) from None
        plan = Plan(traits, **options)  # an unhashable value: let its own check speak
    return plan, function


cached_plan = functools.lru_cache(maxsize=256, typed=True)(Plan)


def _refuse_nonsense(
    traits: Traits, algorithm: str, heuristic: Any, weight: float, seed: Any, smooth: bool
) -> None:
    if algorithm in _UNINFORMED and heuristic not in (None, "zero"):
        raise ValueError(f"algorithm={algorithm!r} uses no heuristic: drop it, or use 'astar'")
    if weight != 1 and (algorithm != "astar" or heuristic == "zero"):
        raise ValueError(f"heuristic_weight={weight} needs algorithm='astar' and a heuristic")
    if algorithm == "greedy" and heuristic == "zero":
        raise ValueError("algorithm='greedy' follows its heuristic alone, so it cannot be 'zero'")
    if seed is not None and algorithm not in ("bfs", "dfs"):
        raise ValueError(f"seed only shuffles 'bfs' and 'dfs', not algorithm={algorithm!r}")
    if smooth and not traits.has_cells:
        raise ValueError(
            "smooth=True needs a grid: a graph says nothing of what lies off its edges"
        )
    if heuristic in _METRICS and _METRICS[heuristic] not in traits.metrics:
        raise ValueError(f"heuristic={heuristic!r} is for square grids: use 'euclidean', or None")


def _scramble(seed: int) -> int:
    """Spread neighbouring seeds over the generator's states, none of which is 0."""
    return (seed * 0x9E3779B97F4A7C15 + 0x2545F491) % (2**31 - 2) + 1
