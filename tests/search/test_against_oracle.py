import math

import numpy as np
import pytest
from hypothesis import given

from pathplugin import Grid, PathStatus, Search, Within, distance_field, find_path, reachable
from tests.oracle import GridModel
from tests.scenes import SCENES, GridScene, checked_tick, scheduler_on, seeds
from tests.worlds.shapes import shaped_or_growing

WORLDS = SCENES | {"walls, seams, floors and growth": shaped_or_growing}
every_scene = pytest.mark.parametrize("make_scene", WORLDS.values(), ids=WORLDS)


def run_in_steps(search, size):
    while search.step(size) == PathStatus.IN_PROGRESS:
        pass
    return search.result


@every_scene
@given(seed=seeds)
def test_paths_are_optimal_with_any_tables_and_straight_after_edits(make_scene, seed):
    scene = make_scene(seed)
    for _ in range(3):
        scene.build_some_tables()
        for _ in range(scene.pick([0, 1, 6])):
            scene.edit()
        if scene.pick([True, False]):
            scene.build_some_tables()
        for accelerate in (True, True, True, True, False):
            start, goal = scene.node(), scene.goal()
            result = find_path(scene.world, start, goal, accelerate=accelerate)
            scene.model.check(result, start, goal)


@every_scene
@given(seed=seeds)
def test_slicing_changes_nothing(make_scene, seed):
    scene = make_scene(seed)
    scene.world.prepare()
    question = scene.world, scene.node(), scene.goal()
    options = {"accelerate": scene.pick([True, False]), "smooth": not scene.world.is_graph}
    whole = find_path(*question, **options)
    for size in (1, 7, None):
        sliced = run_in_steps(Search(*question, **options), size)
        assert sliced.nodes.tolist() == whole.nodes.tolist()
        assert sliced.waypoints.tolist() == whole.waypoints.tolist()
        assert (sliced.cost, sliced.expanded) == (whole.cost, whole.expanded)


@every_scene
@given(seed=seeds)
def test_every_algorithm_reports_true_costs_and_cheapest_partial_paths(make_scene, seed):
    scene = make_scene(seed)
    scene.build_some_tables()
    for options, within in [
        ({"algorithm": "dijkstra"}, 1),
        ({"algorithm": "greedy"}, math.inf),
        ({"algorithm": "bfs", "seed": scene.pick([None, seed])}, math.inf),
        ({"algorithm": "dfs", "seed": scene.pick([None, seed])}, math.inf),
        ({"heuristic": "zero"}, 1),
        ({"heuristic": "euclidean"}, 1),
        ({"heuristic_weight": 1.2}, 1.2),
        ({"heuristic_weight": 3, "accelerate": False}, 3),
    ]:
        start, goal = scene.node(), scene.goal()
        result = find_path(scene.world, start, goal, **options)
        scene.model.check(result, start, goal, within=within)


@given(seeds)
def test_a_named_heuristic_decides_what_is_closest(seed):
    scene = GridScene(seed)
    scene.build_some_tables()
    for name in ("octile", "manhattan") * 3:
        start, goal = scene.node(), scene.goal()
        overestimates = name == "manhattan" and scene.model.diagonal != "never"
        result = find_path(scene.world, start, goal, heuristic=name)
        scene.model.check(result, start, goal, metric=name, within=2 if overestimates else 1)


@given(seeds)
def test_an_admissible_but_inconsistent_heuristic_gives_the_optimal_path(seed):
    scene = GridScene(seed, side=14)
    start, goal, model = scene.node(), scene.node(), scene.model
    guesses = np.nan_to_num(model.costs_to(goal), posinf=0) * scene.random.random(model.count)
    result = find_path(scene.world, start, goal, heuristic=lambda at, _: guesses[model.index(at)])
    model.check(result, start, goal, metric="any")


@every_scene
@given(seed=seeds)
def test_a_few_edits_during_a_search_leave_it_optimal(make_scene, seed):
    scene = make_scene(seed)
    scene.build_some_tables()
    start, goal = scene.node(), scene.goal()
    search = Search(scene.world, start, goal, accelerate=scene.pick([True, False]))
    for _ in range(3):
        if search.step(3) == PathStatus.IN_PROGRESS:
            scene.edit()
            assert search.result.cost == pytest.approx(scene.model.price(search.result.nodes))
    scene.model.check(run_in_steps(search, 50), start, goal)


@every_scene
@given(seed=seeds)
def test_endless_edits_neither_starve_a_search_nor_make_it_lie(make_scene, seed):
    scene = make_scene(seed)
    scene.build_some_tables()
    start, goal, size = scene.node(), scene.goal(), scene.pick([2, 10, 40])
    smooth = not scene.world.is_graph and scene.pick([True, False])
    algorithm = scene.pick(["astar", "astar", "astar", "dijkstra", "greedy", "bfs", "dfs"])
    options = {"accelerate": scene.pick([True, False]), "smooth": smooth, "algorithm": algorithm}
    search = Search(scene.world, start, goal, **options)
    for _ in range(20_000):
        if search.step(size) != PathStatus.IN_PROGRESS:
            break
        scene.edit()
    within = 1 if algorithm in ("astar", "dijkstra") else math.inf
    scene.model.check(search.result, start, goal, within=within)


@every_scene
@given(seed=seeds)
def test_a_small_edit_in_every_tick_leaves_no_path_provisional(make_scene, seed):
    scene = make_scene(seed)
    scene.pastes_all = False
    scene.build_some_tables()
    scheduler, asked = scheduler_on(scene.world, policy=scene.pick(["balanced", "round_robin"])), {}
    for _ in range(40):
        question = scene.node(), scene.goal()
        asked[scheduler.register().request_path(*question, accelerate=seed % 2 == 0)] = question
    while asked:
        checked_tick(scheduler)
        for future in [future for future in asked if future.done()]:
            assert not future.result().provisional
            scene.model.check(future.result(), *asked.pop(future))
        scene.edit()


@every_scene
@given(seed=seeds)
def test_a_field_holds_every_cost_to_its_goal(make_scene, seed):
    scene = make_scene(seed)
    goal, limit, model = scene.goal(), scene.pick([None, None, 0, 7.7]), scene.model
    field = distance_field(scene.world, goal, max_cost=limit)
    expected = model.costs_to(goal)
    expected[expected > (math.inf if limit is None else limit + 1e-9)] = math.inf
    np.testing.assert_allclose(field.costs.reshape(-1), expected, rtol=1e-9)

    nodes = [model.node(index) for index in range(model.count)]
    assert field.cost_at(nodes).tolist() == field.costs.reshape(-1).tolist()
    assert list(field) == [node for node in nodes if node in field]
    for (here, there), price in model.steps().items():
        if not model.is_open(here):  # an agent may step off a wall
            expected[here] = min(expected[here], price + expected[there])
    for node, following in zip(nodes, field.next_steps(nodes).tolist(), strict=True):
        here, there = model.index(node), model.index(following)
        if here == there:
            assert expected[here] in (0, math.inf)
        else:
            assert expected[here] == pytest.approx(model.steps()[here, there] + expected[there])
    start = scene.node()
    if limit is None and not (isinstance(goal, Within) and not model.is_open(model.index(start))):
        model.check(field.path_from(start), start, goal)


@every_scene
@given(seed=seeds)
def test_a_range_holds_every_cost_from_its_start(make_scene, seed):
    scene = make_scene(seed)
    start, limit, model = scene.node(), scene.pick([0, 3, 7.7, 50]), scene.model
    field = reachable(scene.world, start, limit)
    expected = model.costs_from(start)
    expected[expected > limit + 1e-9] = math.inf
    np.testing.assert_allclose(field.costs.reshape(-1), expected, rtol=1e-9)

    target = scene.node()
    path, gaps = field.path_to(target), model.distances(target)
    end = model.index(path.nodes[-1].tolist())
    assert path.cost == pytest.approx(model.price(path.nodes)) == expected[end]
    assert gaps[end] == pytest.approx(gaps[expected < math.inf].min())
    assert (path.status == PathStatus.COMPLETE) == (expected[model.index(target)] < math.inf)


@every_scene
@given(seed=seeds)
def test_a_field_that_edits_keep_hitting_arrives_right_or_says_that_it_is_outdated(
    make_scene, seed
):
    scene = make_scene(seed)
    model, limit, edits = scene.model, scene.pick([None, None, 7.7]), scene.pick([2, 4, math.inf])
    scheduler = scheduler_on(scene.world, node_budget=scene.pick([20, 150, 500]))
    agent, is_range = scheduler.register(), scene.pick([True, False])
    source = scene.node() if is_range else scene.goal()
    future = (agent.request_reachable if is_range else agent.request_field)(source, max_cost=limit)
    while not checked_tick(scheduler).finished:
        assert scheduler.statistics().ticks < 20_000
        if edits and (edits == math.inf or scene.random.integers(4) == 0):
            edits -= 1
            for _ in range(scene.pick([1, 1, 3])):
                scene.edit()
    field, nodes = future.result(), [model.node(index) for index in range(model.count)]
    assert edits == math.inf or not field.outdated
    if not field.outdated:
        expected = model.costs_from(source) if is_range else model.costs_to(source)
        expected[expected > (math.inf if limit is None else limit + 1e-9)] = math.inf
        np.testing.assert_allclose(field.costs.reshape(-1), expected, rtol=1e-9)
    for node in (scene.node() for _ in range(5)):
        path = field.path_to(node) if is_range else field.path_from(node)
        assert path.cost == pytest.approx(model.price(path.nodes))
        if node in field and not field.outdated:
            assert path.cost == pytest.approx(field.cost_at(node))
    if not is_range:
        steps = zip(nodes, field.next_steps(nodes).tolist(), strict=True)
        ways = {(model.index(node), model.index(following)) for node, following in steps}
        assert all(here == there for here, there in ways - model.steps().keys())


@pytest.mark.parametrize("max_cost", [None, 150])
def test_a_field_of_many_ticks_keeps_up_with_an_edit_in_each(max_cost):
    random, model = np.random.default_rng(1), GridModel(np.ones((200, 200)))
    scheduler = scheduler_on(Grid(model.costs), node_budget=3000)
    future = scheduler.register().request_field((5, 5), max_cost=max_cost)
    while not checked_tick(scheduler).finished:
        (x, y), cost = random.integers(200, size=2), random.choice([math.inf, 0.5, 3])
        model.costs[y, x] = cost
        scheduler.world.set_cost((x, y), cost)
    expected = model.costs_to((5, 5))
    expected[expected > (max_cost or math.inf) + 1e-9] = math.inf
    assert scheduler.statistics().ticks > 8
    assert not future.result().outdated
    np.testing.assert_allclose(future.result().costs.reshape(-1), expected, rtol=1e-9)


@pytest.mark.parametrize("away", range(4, 16))
def test_a_link_that_comes_back_does_not_keep_a_cut_off_field_alive(away):
    grid, link = Grid.from_text("." * 30 + "#" + "." * 5), ((29, 0), (31, 0))
    grid.add_link(*link, 1)
    scheduler = scheduler_on(grid, node_budget=10)
    future = scheduler.register().request_field((0, 0))
    edits = {
        1: lambda: grid.set_cost((35, 0), 2),
        3: lambda: grid.set_cost((1, 0), 0),
        away: lambda: grid.remove_link(*link),
        away + 1: lambda: grid.add_link(*link, 1),
    }
    while not future.done():
        edits.get(scheduler.statistics().ticks, lambda: None)()
        scheduler.tick()
    assert (future.result().outdated, list(future.result())) == (False, [(0, 0)])
