import itertools
import math
import sys
import time

import numpy as np
import pytest
from hypothesis import given

from pathplugin import AnyOf, Graph, Grid, Profile, Within, find_path, find_paths
from tests.interrupting import interrupt
from tests.oracle import GridModel
from tests.scenes import OVERSHOOT, SCENES, checked_tick, drawn, finish, scheduler_on, seeds

every_scene = pytest.mark.parametrize("make_scene", SCENES.values(), ids=SCENES)
OPTIONS = [
    {},
    {},
    {"accelerate": False},
    {"algorithm": "dfs", "seed": 3},
    {"algorithm": "bfs"},
    {"heuristic_weight": 2},
    {"max_nodes": 9},
    {"heuristic": lambda here, goal: 0},
]


def questions(scene, count):
    starts = [scene.node() for _ in range(count)]
    if scene.pick([True, False]):
        goal = scene.goal()
        return starts, goal, [goal] * count
    goals = [scene.node() for _ in range(count)]
    return starts, goals, goals


def whole(path):
    arrays = path.nodes, path.waypoints, path.links
    return path.status, path.reason, path.cost, path.expanded, *(a.tolist() for a in arrays)


@every_scene
@given(seed=seeds)
def test_each_row_is_what_find_path_gives(make_scene, seed):
    scene = make_scene(seed)
    scene.world.prepare()
    options = scene.pick(OPTIONS) | {"smooth": not scene.world.is_graph and seed % 2 == 0}
    starts, asked, goals = questions(scene, 2 if "heuristic" in options else scene.pick([1, 12]))
    if "heuristic" in options and isinstance(asked, Within):
        return
    with scheduler_on(scene.world):  # so that the tables stay as they are
        paths = find_paths(scene.world, starts, asked, workers=scene.pick([1, 3]), **options)
        singly = [
            find_path(scene.world, *ends, **options) for ends in zip(starts, goals, strict=True)
        ]
    assert [*map(whole, paths)] == [*map(whole, singly)]
    assert paths.costs.tolist() == [path.cost for path in singly]
    assert paths.complete.tolist() == [path.status == "complete" for path in singly]
    cut = np.split(paths.nodes, paths.offsets[1:-1])
    assert [nodes.tolist() for nodes in cut] == [path.nodes.tolist() for path in singly]


@every_scene
@given(seed=seeds)
def test_a_requested_batch_is_right_for_the_world_in_which_it_arrives(make_scene, seed):
    scene = make_scene(seed)
    scene.build_some_tables()
    scheduler = scheduler_on(scene.world, node_budget=scene.pick([100, 1000, 3000]))
    starts, asked, goals = questions(scene, 12)
    future, edits = scheduler.register().request_paths(starts, asked), scene.pick([1, 4, math.inf])
    while not (report := scheduler.tick()).finished:
        assert report.work <= scheduler.config.node_budget + OVERSHOOT
        if edits:
            edits -= 1
            scene.edit()
    paths = future.result()
    assert edits == math.inf or not paths.provisional.any()
    for path, start, goal in zip(paths, starts, goals, strict=True):
        scene.model.check(path, start, goal)
    assert paths.nodes.tolist() == [node for path in paths for node in path.nodes.tolist()]


def rocky(side):
    random = np.random.default_rng(0)
    costs = np.kron(random.random((side // 4,) * 2) > 0.15, np.ones((4, 4)))
    return Grid(costs), random.choice(np.argwhere(costs)[:, ::-1], (2, 600)), random


@pytest.mark.parametrize("smooth", [False, True])
def test_a_long_batch_keeps_up_with_an_edit_in_every_tick(smooth):
    grid, (starts, goals), random = rocky(200)
    grid.prepare()
    scheduler = scheduler_on(grid, node_budget=12_000)
    future = scheduler.register().request_paths(starts, goals, smooth=smooth)
    while not checked_tick(scheduler).finished:
        grid.set_cost(random.integers(200, size=2), random.choice([0, 1, 3]))
    paths = future.result()
    assert (scheduler.statistics().ticks > 5, paths.provisional.any()) == (True, False)
    np.testing.assert_allclose(paths.costs, find_paths(grid, starts, goals).costs)


def test_a_batch_that_is_restarted_keeps_its_finished_rows():
    grid, (starts, goals), _ = rocky(60)
    scheduler = scheduler_on(grid, node_budget=3000)
    future = scheduler.register().request_paths(starts, goals)
    for searches in itertools.islice(itertools.cycle([2, 3]), 10):
        scheduler.tick()
        scheduler.config = scheduler.config.replace(max_searches=searches)
    finish(scheduler, future)
    expected = find_paths(grid, starts, goals)
    np.testing.assert_allclose(future.result().costs, expected.costs)
    assert future.result().nodes[future.result().offsets[:-1]].tolist() == starts.tolist()


def test_smoothed_rows_avoid_a_wall_that_is_built_beside_their_nodes():
    grid = Grid(np.ones((30, 30)))
    grid.prepare()
    scheduler = scheduler_on(grid, node_budget=300)
    future = scheduler.register().request_paths([(0, 0)] * 100, (28, 14), smooth=True)
    scheduler.tick()
    grid.set_cost((14, 7), 0)
    finish(scheduler, future)
    assert min(len(path.waypoints) for path in future.result()) > 2


def test_a_batch_builds_the_tables_as_it_goes_and_threads_change_no_cost():
    grid, (starts, goals), _ = rocky(200)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        paths = find_paths(grid, starts, goals, workers=4)
    finally:
        sys.setswitchinterval(interval)
    assert sum(path.expanded for path in paths[:10]) > 5 * sum(p.expanded for p in paths[-10:])
    np.testing.assert_allclose(paths.costs, find_paths(grid, starts, goals, accelerate=False).costs)


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_an_interruption_leaves_no_thread_and_loses_no_row(error):
    grid, threads = drawn("..../.##./...."), len(sys._current_frames())
    starts, model = [(0, 0), (3, 0), (0, 2)], GridModel(grid.costs, "never")
    grid.prepare()
    for call in range(1, 10_000):
        scheduler = scheduler_on(grid)
        future = scheduler.register().request_paths(starts, (3, 2))
        was_raised = interrupt(scheduler.tick, call, error)
        was_raised |= interrupt(lambda: find_paths(grid, starts, (3, 2), workers=2), call, error)
        finish(scheduler, future)
        for path, start in zip(() if future.exception() else future.result(), starts, strict=False):
            model.check(path, start, (3, 2))
        if not was_raised:
            break
    while len(sys._current_frames()) > threads:  # a late one only has to start, and return
        time.sleep(0.01)
        call -= 1
        assert call


def test_rows_know_of_edits_made_after_they_were_found():
    grid = drawn("..../....")
    paths = find_paths(grid, [(0, 0)], [(2, 0)], profile=Profile(2))
    grid.set_cost((3, 1), 0)
    assert (paths[-1].is_valid(), paths[0].waypoints[0].tolist()) == (False, [1, 1])
    with pytest.raises(IndexError):
        paths[1]


@pytest.mark.parametrize("world", [drawn(".."), Graph([(0, 0)], [])])
def test_no_starts_give_no_paths(world):
    paths = find_paths(world, [], [])
    assert (list(paths), len(paths.nodes), paths.offsets.tolist()) == ([], 0, [0])


@pytest.mark.parametrize(
    ("starts", "goals", "message"),
    [
        ([(0, 0), (9, 0)], (0, 0), r"starts\[1\].*outside"),
        ([(0, 0)] * 3, [(0, 0), (1, 0), (0.5, 0)], r"goals\[2\].*not whole"),
        ([(0, 0), (math.nan, 0)], AnyOf([(0, 0)]), r"starts\[1\].*finite"),
        ([(0, 0)] * 3, [(0, 0)] * 2, "2 goals for 3 starts"),
        ((0, 0), (1, 0), "array of nodes"),
        (np.zeros((2, 2, 2)), (1, 0), "one node in each row"),
    ],
)
def test_a_bad_row_is_named_before_any_work(starts, goals, message):
    scheduler = scheduler_on(drawn("..."))
    with pytest.raises(ValueError, match=message):
        scheduler.register().request_paths(starts, goals)
    assert scheduler.statistics().pending == 0


def test_rows_are_searched_again_for_a_hole_through_a_wall_but_not_for_a_dead_end():
    costs = np.random.default_rng(0).uniform(1, 8, (60, 60))
    costs[29:31, :50] = 0
    starts, goals = [(x, 20) for x in range(40)], [(x, 40) for x in range(40)]

    def work_with(dug):
        (grid := Grid(costs)).prepare()
        scheduler = scheduler_on(grid, node_budget=3000)
        future = scheduler.register().request_paths(starts, goals)
        for _ in range(8):
            scheduler.tick()
        for cell in dug:
            grid.set_cost(cell, 1)
        assert not future.done()
        finish(scheduler, future)
        model = GridModel(grid.costs)
        for path, start, goal in zip(future.result(), starts, goals, strict=True):
            model.check(path, start, goal)
        return scheduler.statistics().nodes

    assert work_with([(45, 29)]) < work_with([]) + 6000
    work_with([(45, 29), (45, 30)])
