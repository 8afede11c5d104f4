"""How to search for a path: the caller's options, as numbers."""

from pathplugin.jit import Struct, struct

# What orders the frontier.
BY_TOTAL, BY_ESTIMATE, BY_DEPTH, BY_RECENCY = range(4)


@struct
class Rules(Struct):
    order: int
    metric: int  # of the estimate
    closeness: int  # the metric by which a node is closest to the goal
    weight: float
    discount: float  # keeps a named metric from overestimating
    asks: bool  # Python gives each estimate
    counts_steps: bool  # in place of their costs
    improvement: float  # a seen node is relabelled by a cost below this many times its own
    reopens: bool
    uses_tables: bool
    takes_shortcuts: bool
    bounds_by_tables: bool
    holds_rounds: bool
    is_exact: bool  # it finds the cheapest path
    seed: int  # 0 leaves successors in their order
    node_limit: int


@struct
class Rulebook(Struct):
    """A search that cannot reach its goal owes the cheapest path to the closest node.

    If its own `rules` do not give that, `exact` ones do; `thorough` ones also trust no table.
    """

    rules: Rules
    exact: Rules
    thorough: Rules
    is_limited: bool
    smooths: bool
