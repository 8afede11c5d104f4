import math


def drawn(world):
    """A world's costs as rows of text: # is blocked, and . costs 1."""
    names = {1: ".", math.inf: "#"}
    return ["".join(names.get(cost, f"{cost:g}") for cost in row) for row in world.costs]
