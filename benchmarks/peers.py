"""Other libraries. Each function sets one up for a case, untimed, and returns what to time."""

import math

import nano_astar
import numpy as np
import pyastar2d
import tcod.path
from pathfinding.core.diagonal_movement import DiagonalMovement as Movement
from pathfinding.core.grid import Grid as ObjectGrid
from pathfinding.finder.a_star import AStarFinder
from w9_pathfinding import envs, pf


def nano(case):
    """Knows no costs. Returns each path with its cost."""
    walls = np.isinf(case.costs).astype(np.uint8)
    options = {"heuristic": "manhattan", "diagonal": False} if case.diagonal == "never" else {}
    queries = [(start[::-1], goal[::-1]) for start, goal in case.queries]
    return lambda: [nano_astar.astar(walls, start, goal, **options) for start, goal in queries]


def w9_grid(case):
    rule = "never" if case.diagonal == "never" else "only_when_no_obstacle"
    return envs.Grid(
        weights=w9_weights(case.costs),
        diagonal_movement=getattr(envs.DiagonalMovement, rule),
        diagonal_movement_cost_multiplier=math.sqrt(2),
    )


def w9_weights(costs):
    return np.where(np.isinf(costs), -1, costs).tolist()


def w9_on(world, queries):
    finder = pf.AStar(world)
    return lambda: [finder.find_path(start, goal) for start, goal in queries]


def w9(case):
    return w9_on(w9_grid(case), case.queries)


def tcod_costs(costs):
    return np.where(np.isinf(costs), 0, costs).astype(np.int8)


def tcod_astar(case):
    """An easier problem: it cuts corners."""
    diagonal = 0 if case.diagonal == "never" else math.sqrt(2)
    finder = tcod.path.AStar(tcod_costs(case.costs).T.copy(), diagonal)
    return lambda: [finder.get_path(*start, *goal) for start, goal in case.queries]


def pyastar(case):
    """An easier problem: it cuts corners, and diagonals cost 1."""
    weights, diagonal = case.costs.astype(np.float32), case.diagonal != "never"
    queries = [(start[::-1], goal[::-1]) for start, goal in case.queries]
    return lambda: [pyastar2d.astar_path(weights, *query, diagonal) for query in queries]


def python_pathfinding(case):
    grid = ObjectGrid(matrix=tcod_costs(case.costs).tolist())
    rule = Movement.never if case.diagonal == "never" else Movement.only_when_no_obstacle
    finder = AStarFinder(diagonal_movement=rule)
    return lambda: [
        finder.find_path(grid.node(*start), grid.node(*goal), grid) for start, goal in case.queries
    ]
