"""A cost for each of some nodes: what it adds to end at a goal, or to begin at a root."""

from pathplugin.jit import Span, Struct, kernel, routine, struct


@struct
class NodeCosts(Struct):
    nodes: Span[int]  # sorted
    costs: Span[float]  # none is negative

    @kernel
    def of(self, node: int) -> float:
        """For one of its nodes; or for any node, if it has none."""
        return self.costs[bisect(self.nodes, node)] if len(self.nodes) else 0.0


@routine
def bisect(values: Span[int], value: int) -> int:
    """The index of the first of some sorted values that is not below another."""
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if values[middle] < value else (low, middle)
    return low


NO_COSTS = NodeCosts()
