import math

import numpy as np
import pytest

from pathplugin import AnyOf, Graph, Grid, HexGrid, Profile, Search, Within, find_path
from tests.scenes import drawn

GRID = Grid(np.ones((12, 12)))
GRAPH = Graph([(0, 0), (1, 0)], [(0, 1)])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"max_node": 5}, TypeError, "unknown option 'max_node'. Did you mean 'max_nodes'"),
        ({"max_nodes": 0}, ValueError, "max_nodes must be at least 1, not 0"),
        ({"max_nodes": 2.5}, ValueError, "max_nodes must be a whole number"),
        ({"accelerate": "no"}, TypeError, "accelerate must be True or False"),
        ({"algorithm": "dijsktra"}, ValueError, "Did you mean 'dijkstra'"),
        ({"algorithm": ["astar"]}, ValueError, "unknown algorithm"),
        ({"heuristic": "euclid"}, ValueError, "Did you mean 'euclidean'"),
        ({"heuristic_weight": 0.5}, ValueError, "at least 1, not 0.5"),
        ({"heuristic_weight": math.nan}, ValueError, "not nan"),
        ({"algorithm": "dijkstra", "heuristic": "octile"}, ValueError, "uses no heuristic"),
        ({"algorithm": "bfs", "heuristic_weight": 2}, ValueError, "needs algorithm='astar'"),
        ({"algorithm": "greedy", "heuristic": "zero"}, ValueError, "cannot be 'zero'"),
        ({"seed": 1}, ValueError, "seed only shuffles"),
        ({"profile": 2}, TypeError, "must be a Profile"),
        ({"profile": 0}, TypeError, "must be a Profile"),
        ({"profile": Profile(terrain_costs={"bog": 2})}, ValueError, "unknown terrain 'bog'"),
    ],
)
def test_bad_options_raise_at_the_call(options, error, message):
    with pytest.raises(error, match=message):
        Search(GRID, (0, 0), (1, 1), **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: find_path(GRAPH, 0, 1, smooth=True), "needs a grid"),
        (lambda: find_path(GRAPH, 0, 1, profile=Profile(2)), "needs a grid"),
        (lambda: find_path(GRAPH, (0, 0), 1), "graph.nearest"),
        (lambda: find_path(HexGrid([[1]]), (0, 0), (0, 0), heuristic="octile"), "square grids"),
        (lambda: find_path(HexGrid([[1]]), (0, 0), (0, 0), profile=Profile(2)), "size must be 1"),
        (lambda: find_path(GRID, (0, 0), [(1, 1), (2, 2)]), "use AnyOf"),
        (lambda: find_path(GRID, (0, 0), AnyOf([(1, 1), (12, 2)])), r"\(12, 2\) is outside"),
        (lambda: find_path(GRID, (0, 0), AnyOf([])), "at least one"),
        (lambda: find_path(GRID, (0, 0), Within((1, 1), -1)), "at least 0, not -1"),
        (lambda: find_path(np.ones((2, 2)), (0, 0), (1, 1)), r"Grid\(costs\)"),
        (lambda: Search(GRID, (0, 0), (1, 1)).step(0), "at least 1, not 0"),
    ],
)
def test_questions_that_make_no_sense_raise(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("algorithm", ["bfs", "dfs"])
def test_a_seed_shuffles_repeatably(algorithm):
    def path(seed):
        return find_path(GRID, (0, 0), (11, 5), algorithm=algorithm, seed=seed).nodes.tobytes()

    assert [*map(path, range(8))] == [*map(path, range(8))]
    assert len({*map(path, range(8))}) > 3


def test_breadth_first_takes_the_fewest_steps_whatever_they_cost():
    result = find_path(drawn(".9./..."), (0, 0), (2, 0), algorithm="bfs")
    assert (len(result.nodes), result.cost) == (3, 10)


def test_a_step_is_priced_by_the_cheaper_of_a_walk_and_a_link():
    grid = drawn(".9")
    grid.add_link((0, 0), (1, 0), 2)
    for algorithm in ("astar", "greedy", "bfs", "dfs"):
        result = find_path(grid, (0, 0), (1, 0), algorithm=algorithm)
        assert (result.cost, result.links.tolist()) == (2, [0])


def test_the_classic_step_costs_are_a_diagonal_cost():
    grid = Grid(np.full((3, 4), 10), diagonal_cost=1.4)
    assert find_path(grid, (0, 0), (3, 2)).cost == pytest.approx(38)


@pytest.mark.parametrize("value", [math.nan, -1, None, "far"])
def test_a_heuristic_must_give_a_distance(value):
    with pytest.raises(ValueError, match="the heuristic gave"):
        find_path(GRID, (0, 0), (5, 5), heuristic=lambda here, goal: value)


def test_a_users_heuristic_decides_what_is_closest():
    def rows_apart(here, goal):
        return abs(here[1] - goal[1])

    result = find_path(drawn("...../.####/.#..."), (4, 0), (4, 2), heuristic=rows_apart)
    assert (result.reason, result.nodes[-1].tolist()) == ("unreachable", [0, 2])
