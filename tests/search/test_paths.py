"""Small maps with known answers: the faults that other pathfinders have shipped, and more."""

import math
import pickle
import threading

import numpy as np
import pytest

from pathplugin import (
    AnyOf,
    Graph,
    Grid,
    HexGrid,
    PathStatus,
    Search,
    Within,
    distance_field,
    find_path,
    reachable,
)
from pathplugin.engine import best_first, workspace
from tests.oracle import GridModel
from tests.scenes import DIAGONALS, LAYOUTS, drawn

ROOT_2 = math.sqrt(2)


@pytest.fixture(params=["textbook", "unprepared", "prepared"])
def route(request):
    def find(world, start, goal, **options):
        if request.param == "prepared":
            world.prepare()
        return find_path(world, start, goal, accelerate=request.param != "textbook", **options)

    return find


def test_cells_are_x_then_y(route):
    assert route(drawn(".#./..."), (0, 0), (2, 0)).cost == 4
    with pytest.raises(ValueError, match=r"\(0, 2\) is outside the 3 × 2 grid"):
        route(drawn(".#./..."), (0, 2), (2, 0))


@pytest.mark.parametrize("built_later", [False, True])
def test_corners_are_not_cut(route, built_later):
    for text, status, cost in [("#./.#", "partial", 0), ("#./..", "complete", 2)]:
        grid = drawn("../.." if built_later else text, "no_corners")
        grid.prepare()
        grid.set_cost(np.argwhere(drawn(text).costs == math.inf)[:, ::-1], 0)
        result = route(grid, (1, 0), (0, 1))
        assert (result.status, result.cost) == (status, cost)


def test_costs_below_one_attract(route):
    assert route(
        Grid([[1] * 5, [0.1] * 5], diagonal="never"), (0, 0), (4, 0)
    ).cost == pytest.approx(1.5)


def test_fast_tiles_attract(route):
    speeds = drawn("1111115/1511151/1155511/1111111").costs
    nodes = route(Grid(1 / speeds), (0, 0), (6, 0)).nodes.tolist()
    assert nodes[1:-1] == [[1, 1], [2, 2], [3, 2], [4, 2], [5, 1]]


def test_the_heuristic_does_not_overestimate(route):
    result = route(drawn("..../.#../....", "no_corners"), (0, 0), (3, 2))
    assert result.cost == pytest.approx(3 + ROOT_2)


@pytest.mark.parametrize("diagonal_cost", [ROOT_2, 1])
def test_paths_do_not_wander(route, diagonal_cost):
    grid = Grid(np.ones((3, 8)), diagonal_cost=diagonal_cost)
    assert set(route(grid, (0, 1), (7, 1)).nodes[:, 1]) == {1}


@pytest.mark.parametrize("diagonal_cost", [ROOT_2, 1, 2])
@pytest.mark.parametrize("diagonal", DIAGONALS)
def test_open_ground_is_crossed_with_one_turn(route, diagonal, diagonal_cost):
    grid = Grid(np.ones((41, 41)), diagonal=diagonal, diagonal_cost=diagonal_cost)
    for dx, dy in [(17, 6), (6, 17), (-17, 6), (-6, 17), (17, -6), (6, -17), (-17, -6), (-6, -17)]:
        steps = np.diff(route(grid, (20, 20), (20 + dx, 20 + dy)).nodes, axis=0)
        assert np.diff(steps, axis=0).any(axis=1).sum() == 1


@pytest.mark.parametrize(
    ("text", "goal", "status", "reason", "nodes"),
    [
        ("...", (0, 0), "complete", None, 1),
        ("#..", (2, 0), "complete", None, 3),
        ("##.", (2, 0), "partial", "start_blocked", 1),
        ("...#", (3, 0), "partial", "goal_blocked", 3),
        (".#.", (2, 0), "partial", "unreachable", 1),
        ("....#", Within((4, 0), 2), "complete", None, 3),
        (".....", AnyOf([(4, 0), (1, 0)]), "complete", None, 2),
    ],
)
def test_every_search_has_a_truthful_answer(route, text, goal, status, reason, nodes):
    result = route(drawn(text), (0, 0), goal)
    assert (result.status, result.reason, result.cost) == (status, reason, nodes - 1)
    assert result.nodes.tolist() == [[x, 0] for x in range(nodes)]


def test_a_node_limit_does_not_look_like_no_path(route):
    grid = Grid(np.ones((1, 600)))
    assert route(grid, (0, 0), (599, 0)).cost == 599
    result = find_path(grid, (0, 0), (599, 0), max_nodes=100, accelerate=False)
    assert (result.status, result.reason) == ("partial", "node_limit")
    assert (result.expanded, result.cost) == (100, 99)


def test_a_free_link_is_not_hidden_by_the_heuristic(route):
    grid = Grid(np.ones((1, 10)))
    grid.add_link((0, 0), (9, 0), 0)
    result = route(grid, (2, 0), (8, 0))
    assert (result.cost, result.links.tolist()) == (3, [2])
    grid.remove_link((9, 0), (0, 0))
    assert not result.is_valid()
    assert route(grid, (2, 0), (8, 0)).cost == 6


def test_a_range_goes_round_walls():
    costs = reachable(drawn(".#./.#./..."), (0, 0), 5).costs
    assert (np.isfinite(costs).sum(), costs[0, 2]) == (6, math.inf)


def test_interleaved_searches_do_not_disturb_each_other():
    grid = drawn(".#./...")
    searches = [Search(grid, (0, 0), (2, 0)), Search(grid, (2, 0), (0, 0))]
    for _ in range(10):
        for search in searches:
            search.step(1)
    assert [(search.status, search.result.cost) for search in searches] == [("complete", 4)] * 2


def test_a_path_avoids_a_wall_built_during_the_search():
    grid = drawn("...../.....")
    search = Search(grid, (0, 0), (4, 0), accelerate=False)
    search.step(2)
    grid.set_cost((1, 0), 0)
    assert (search.step(), search.result.cost) == ("complete", 6)


def test_depth_first_keeps_its_parents_in_order_through_edits():
    grid = Grid([[1, 2, 0.5, 0.5, 2, 0], [1, 2, 0, 0, 1, 1], [0.5, 1, 0.5, 0, 1, 0.5]])
    search = Search(grid, (2, 0), (1, 0), algorithm="dfs")
    for edit in [((4, 0), 1), ((5, 1), 0.5), ((3, 0), 1), ((0, 0), 0.5), ((1, 1), 1), ((5, 1), 1)]:
        grid.set_cost(*edit)
        search.step(1)
    assert search.step() == "complete"


def test_an_outdated_field_gives_no_path_through_a_wall():
    grid = drawn(".../...")
    field, moves = distance_field(grid, (0, 0)), reachable(grid, (0, 0), 3)
    grid.set_cost((1, 0), 0)
    assert field.path_from((2, 0)).cost == 4
    assert moves.path_to((2, 0)).status == "partial"


def test_a_chain_takes_several_single_steps_or_one_unlimited():
    graph = Graph([(x, 0) for x in range(6)], [(x, x + 1) for x in range(5)])
    search = Search(graph, 0, 5)
    statuses = [search.step(1) for _ in range(6)]
    assert statuses == [PathStatus.IN_PROGRESS] * 5 + [PathStatus.COMPLETE]
    assert search.result.nodes.tolist() == [0, 1, 2, 3, 4, 5]
    assert Search(graph, 0, 5).step() == PathStatus.COMPLETE


def test_a_search_in_progress_shows_its_best_path_and_its_nodes():
    search = Search(drawn("...../....."), (0, 0), (4, 0), accelerate=False)
    assert search.snapshot().open.nodes.tolist() == search.result.nodes.tolist() == [[0, 0]]
    search.step(2)
    assert (search.result.status, search.result.nodes.tolist()) == ("in_progress", [[0, 0], [1, 0]])
    snapshot = search.snapshot()
    assert sorted(snapshot.closed.nodes.tolist()) == [[0, 0], [1, 0]]
    head = snapshot.open
    assert head.nodes.tolist() == [[2, 0], [1, 1], [0, 1]]
    assert head.parents.tolist() == [[1, 0], [1, 0], [0, 0]]
    assert [head.g.tolist(), head.h.tolist(), head.f.tolist()] == [[2, 2, 1], [2, 4, 5], [4, 6, 6]]


def test_a_result_cannot_be_changed_and_can_be_pickled():
    result = find_path(drawn("...", cell_size=2), (0, 0), (2, 0))
    with pytest.raises(AttributeError):
        result.cost = 0
    for array in (result.nodes, result.waypoints):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    assert pickle.loads(pickle.dumps(result)).waypoints.tolist() == [[1, 1], [3, 1], [5, 1]]


def test_a_result_knows_whether_it_is_still_good():
    grid = drawn("..../....")
    result = find_path(grid, (0, 0), (3, 0))
    grid.set_cost((0, 1), 0)
    assert result.is_valid()
    grid.set_cost((1, 0), 5)
    assert (result.is_valid(), result.cost_from(0), result.cost_from(1)) == (False, 7, 2)
    grid.set_cost((3, 0), 0)
    assert result.cost_from(1) == math.inf


def test_threads_can_search_one_grid_while_its_tables_are_built():
    grid, costs = Grid(np.random.default_rng(0).choice([0, 1, 1, 1, 1], (120, 120))), []
    expected = find_path(grid, (60, 60), (119, 119), accelerate=False).cost

    def search():
        costs.extend(find_path(grid, (60, 60), (119, 119)).cost for _ in range(150))

    threads = [threading.Thread(target=search) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert costs == pytest.approx([expected] * 600)


def test_a_workspace_outlives_its_stamps():
    grid = Grid.from_text(".#.\n...")
    search = Search(grid, (0, 0), (2, 0), accelerate=False)
    search.step(1)
    search._job.space.labels.stamp = best_first.LAST_STAMP - 6
    del search
    assert [find_path(grid, (0, 0), (2, 0), accelerate=False).cost for _ in range(6)] == 6 * [4]
    assert workspace.acquire().labels.stamp < 20


@pytest.mark.parametrize("algorithm", ["bfs", "dfs"])
def test_a_step_beside_a_cheaper_link_costs_what_the_link_does(algorithm):
    grid = Grid.from_text("...")
    grid.add_link((1, 0), (2, 0), 0.25)
    paths = [find_path(grid, (0, 0), (2, 0), algorithm=algorithm, seed=seed) for seed in range(9)]
    assert {(path.cost, *path.links) for path in paths} == {(1.25, 1)}


@pytest.mark.parametrize("dear", [1e9, 1e13, 2.0**63, 1e30, 1e99])
@pytest.mark.parametrize("diagonal", DIAGONALS)
def test_costs_may_differ_by_any_factor(dear, diagonal):
    random = np.random.default_rng(0)
    for _ in range(25):
        costs = random.choice([1, 1, dear, dear, 0], (7, 7))
        grid, model = Grid(costs, diagonal=diagonal), GridModel(costs, diagonal)
        grid.prepare()
        for start, goal in random.integers(7, size=(8, 2, 2)).tolist():
            model.check(find_path(grid, start, goal), start, goal)


def test_any_of_refuses_what_may_be_weights():
    weights = {(1, 0): 100, (4, 0): 0}
    assert find_path(drawn("....."), (0, 0), AnyOf(weights.keys())).cost == 1
    with pytest.raises(TypeError, match="weights"):
        AnyOf(weights)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_within_is_a_hexagon_on_hexes(layout):
    hexes = HexGrid(np.ones((21, 21)), layout=layout)
    for steps in range(10):
        goal = Within((10, 10), steps)
        assert len(distance_field(hexes, goal, max_cost=0)) == 3 * steps * (steps + 1) + 1
        assert find_path(hexes, (10, 0), goal).cost == 10 - steps


def test_a_stray_node_stays_put_and_the_others_step():
    steps = distance_field(drawn("..."), (0, 0)).next_steps([(2, 0), (-1, 0), (1, 5), (1, 0)])
    assert steps.tolist() == [[1, 0], [-1, 0], [1, 5], [0, 0]]
    chain = Graph([(0, 0), (1, 0)], [(0, 1)])
    assert distance_field(chain, 0).next_steps([1, 2, -1]).tolist() == [0, 2, -1]


def test_a_copied_result_says_that_it_has_no_world():
    path = pickle.loads(pickle.dumps(find_path(drawn("..."), (0, 0), (2, 0))))
    for check in (path.is_valid, lambda: path.cost_from(0)):
        with pytest.raises(RuntimeError, match="copy"):
            check()


def test_a_field_keeps_its_own_copy_of_its_node():
    grid, position = drawn(".........."), np.array([0, 0])
    moves, field = reachable(grid, position, 3), distance_field(grid, Within(position, 0))
    position += (7, 0)
    grid.set_cost((1, 0), 2)
    assert moves.path_to((2, 0)).nodes[0].tolist() == [0, 0]
    assert field.path_from((3, 0)).nodes[-1].tolist() == [0, 0]


def test_a_limited_field_leads_off_a_wall():
    assert distance_field(drawn("...#"), (0, 0), max_cost=5).path_from((3, 0)).cost == 3
