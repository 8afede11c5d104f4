"""Pinned counts of expanded nodes, which catch a slowdown without a clock."""

import numpy as np
import pytest

from pathplugin import AnyOf, Grid, HexGrid, Profile, Search, Within, find_path
from tests.scenes import scheduler_on

START, GOAL = (1, 1), (158, 150)


def archipelago():
    costs = np.ones((160, 160))
    for island in range(40):
        x, y = 5 + island * 53 % 140, 5 + island * 31 % 130
        costs[y : y + 4 + island % 13, x : x + 14 - island % 11] = 0
    return costs


def prepared(world, profile=None):
    world.prepare(profile)
    return world


def with_shallows():
    costs = archipelago()
    costs[60:90, 60:90] *= 3
    return costs


@pytest.mark.parametrize(
    ("world", "options", "expanded"),
    [
        (lambda: Grid(archipelago()), {"accelerate": False}, 2730),
        (lambda: Grid(archipelago()), {"accelerate": False, "heuristic_weight": 1.5}, 1632),
        (lambda: prepared(Grid(archipelago())), {}, 8),
        (lambda: prepared(Grid(archipelago(), diagonal="never")), {}, 2),
        (lambda: prepared(Grid(archipelago(), diagonal="always")), {}, 8),
        (lambda: prepared(Grid(with_shallows())), {}, 11),
        (lambda: prepared(HexGrid(archipelago())), {}, 295),
        (lambda: prepared(Grid(archipelago()), Profile(2)), {"profile": Profile(2)}, 5),
    ],
)
def test_a_search_expands_just_so_many_nodes(world, options, expanded):
    assert find_path(world(), START, GOAL, **options).expanded == expanded


@pytest.mark.parametrize("diagonal_cost", [2**0.5, 1.4, 1.414])
@pytest.mark.parametrize("cost", [1, 0.3, 7])
def test_of_equally_cheap_paths_only_one_is_followed(diagonal_cost, cost):
    """Pillars give a great many, and a wall near the goal leaves only landmarks to tell so."""
    costs = np.full((120, 120), float(cost))
    costs[2::4, 2::4] = costs[-3, :-1] = 0
    result = find_path(prepared(Grid(costs, diagonal_cost=diagonal_cost)), (0, 40), (0, 119))
    assert result.expanded < len(result.nodes)


def test_a_goal_in_plain_view_takes_one_jump():
    assert find_path(prepared(Grid(np.ones((50, 50)))), (3, 40), (45, 9)).expanded == 2


def test_a_goal_that_is_blocked_or_walled_in_needs_no_flood():
    costs = archipelago()
    costs[140:159, 140:159], costs[145:150, 145:150] = 0, 1
    grid = prepared(Grid(costs))
    for goal in [
        (142, 142),
        (147, 147),
        Within((147, 147), 3),
        AnyOf([(142, 142), (147, 147), (150, 155)]),
    ]:
        result = find_path(grid, START, goal)
        assert result.status == "partial"
        assert result.expanded < 200


def test_goals_all_round_the_start_need_no_flood():
    corners = AnyOf([(1, 1), (158, 1), (1, 158), (158, 158)])
    assert find_path(prepared(Grid(archipelago())), (80, 80), corners).expanded < 50


@pytest.mark.parametrize("distance", [3, 40])
def test_landmarks_guide_a_search_into_range(distance):
    world, goal = prepared(HexGrid(archipelago())), Within(GOAL, distance)
    guided, plain = (find_path(world, START, goal, accelerate=fast) for fast in (True, False))
    assert guided.cost == plain.cost
    assert guided.expanded < plain.expanded / 2


def test_a_wall_that_splits_the_map_costs_one_flood():
    grid = prepared(Grid(archipelago()))
    grid.set_cost([(x, 145) for x in range(160)], 0)
    results = [find_path(grid, START, GOAL) for _ in range(12)]
    assert {result.reason for result in results} == {"unreachable"}
    assert results[-1].expanded < 200


def test_find_path_alone_soon_has_all_the_tables():
    grid, ideal = Grid(archipelago()), find_path(prepared(Grid(archipelago())), START, GOAL)
    counts = [find_path(grid, START, GOAL).expanded for _ in range(150)]
    assert counts[0] > 20 * counts[-1] == 20 * ideal.expanded


def test_idle_ticks_build_the_tables_and_then_rest():
    grid, ideal = Grid(archipelago()), find_path(prepared(Grid(archipelago())), START, GOAL)
    scheduler = scheduler_on(grid)
    work = [scheduler.tick().nodes for _ in range(40)]
    assert (work[0], work[-1]) == (20_000, 0)
    assert find_path(grid, START, GOAL).expanded == ideal.expanded


def test_a_door_is_repaired_locally():
    grid = prepared(Grid(archipelago()))
    scheduler = scheduler_on(grid)
    for cost in (0, 1):
        grid.set_cost((100, 100), cost)
        assert sum(scheduler.tick().nodes for _ in range(5)) < 5000


def test_a_passing_storm_is_repaired_for_less_than_a_flood():
    grid = prepared(Grid(np.ones((400, 400))))
    scheduler = scheduler_on(grid, node_budget=10**6)
    for left in range(100, 110):
        storm = np.full((60, 61), 4)
        storm[:, 0] = 1
        grid.paste(storm, at=(left, 100))
        work = scheduler.tick().nodes
    assert 0 < work < 400 * 400 / 2
    assert find_path(grid, (0, 130), (399, 130)).expanded < 500


def test_a_wall_that_is_dug_into_needs_no_flood():
    costs = np.ones((100, 100))
    costs[40:60, 40:60] = 0
    scheduler = scheduler_on(prepared(Grid(costs)))
    for depth in range(5):
        scheduler.world.set_cost((40 + depth, 50), 1)
        assert scheduler.tick().nodes == 0


def test_maps_of_danger_leave_the_landmarks_in_use_and_the_budget_to_searches():
    scheduler, random = scheduler_on(prepared(Grid(archipelago()))), np.random.default_rng(0)
    grid, work = scheduler.world, []
    for _ in range(4):
        grid.paste(archipelago() * random.uniform(1, 1.1, (160, 160)))
        work.append(scheduler.tick().nodes)
    assert sum(work) < 100
    guided, plain = (find_path(grid, START, GOAL, accelerate=fast) for fast in (True, False))
    assert guided.cost == pytest.approx(plain.cost)
    assert guided.expanded < 0.9 * plain.expanded


def test_large_edits_that_outrun_the_jump_table_leave_the_budget_to_searches():
    scheduler, work = scheduler_on(prepared(Grid(np.ones((400, 400))))), []
    for turn in range(6):
        scheduler.world.paste(np.full((110, 110), 2 + turn), at=(50, 50))
        work.append(scheduler.tick().nodes)
    assert work[0] > 0 == sum(work[2:])


def test_a_short_request_goes_before_long_ones_that_were_made_before_a_map_of_danger():
    costs, random = np.ones((200, 200)), np.random.default_rng(0)
    scheduler = scheduler_on(prepared(Grid(costs)), node_budget=3000)
    long = [scheduler.register().request_path((0, y), (199, 199 - y)) for y in range(40)]
    scheduler.world.paste(costs + random.random(costs.shape))
    scheduler.tick()
    middling = [scheduler.register().request_path((0, y), (60, y)) for y in range(8)]
    while not all(future.done() for future in middling):
        scheduler.tick()
    assert sum(future.done() for future in long) <= 1


@pytest.mark.parametrize("asks_all_along", [False, True])
def test_a_search_that_jumps_still_knows_its_closest_node(asks_all_along):
    costs = np.where(np.random.default_rng(3).random((160, 160)) < 0.2, 0, 1)
    costs[:3, :3] = costs[148:153, 156:] = 1
    search = Search(prepared(Grid(costs)), START, GOAL)
    for _ in range(60):
        assert search.step(5) == "in_progress"
        assert not asks_all_along or tuple(search.result.nodes[0]) == START
    closed = search.snapshot().closed.nodes
    assert len(closed) > 20
    nearest = np.hypot(*(closed - GOAL).T).min()
    assert np.hypot(*(search.result.nodes[-1] - GOAL)) == pytest.approx(nearest)
