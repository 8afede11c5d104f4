"""Searches that jump, and are repaired for the edits that land between their slices."""

import math
import os

import numpy as np
import pytest

from pathplugin import Floors, Grid, HexGrid, Search, find_path
from tests.oracle import GridModel
from tests.scenes import GridScene, checked_tick, finish, scheduler_on
from tests.worlds.shapes import ShapedScene

ROUNDS = int(os.environ.get("PATHPLUGIN_EXAMPLES", 120)) // 8
SCENES = {
    "grid": lambda seed: GridScene(seed, links=seed % 4 == 0, side=44),
    "thin walls and seams": lambda seed: ShapedScene(seed, Grid, side=20, least=12),
    "floors": lambda seed: ShapedScene(seed, Floors, side=24, least=8),
}


def open_node(scene):
    nodes = [scene.node() for _ in range(5)]
    return min(nodes, key=lambda node: scene.world.cost_at(node) == math.inf)


@pytest.mark.parametrize("make_scene", SCENES.values(), ids=SCENES)
def test_paths_are_the_cheapest_for_the_world_in_which_they_arrive(make_scene):
    repaired = 0
    for seed in range(ROUNDS):
        scene = make_scene(seed)
        scene.pastes_all = False
        cell = scene.node()  # so that no later edit undercuts the lowest cost
        scene.model.costs[cell[::-1]] = min(scene.palette) / 2
        scene.world.set_cost(cell, min(scene.palette) / 2)
        scene.world.prepare()
        with scheduler_on(scene.world, node_budget=scene.pick([3, 25]), policy="fifo") as scheduler:
            scene.edit()
            for _ in range(3):
                scene.world.prepare()
                start, goal = open_node(scene), open_node(scene)
                future = scheduler.register().request_path(start, goal)
                job, search = future.account.queue.job_of(future), None
                for _ in range(scene.pick([1, 3, 8])):
                    for _ in range(scene.pick([1, 1, 2, 9])):
                        checked_tick(scheduler)
                        search = job.space.search if job.space else search
                    for _ in range(0 if future.done() else scene.pick([1, 5])):
                        scene.edit()
                finish(scheduler, future)
                scene.model.check(future.result(), start, goal)
                repaired += bool(search and search.has_trail and search.trail.rounds)
    assert repaired > ROUNDS // 8


def test_a_hole_at_the_end_of_a_run_that_led_nowhere_is_found():
    costs = np.ones((90, 90))
    costs[:, 60] = costs[10::8, 5:40] = math.inf
    costs[89, 60] = 1
    for row in (0, 3, 7):
        grid = Grid(costs)
        grid.prepare()
        scheduler = scheduler_on(grid, node_budget=3)
        grid.set_cost((89, 89), 2)
        future = scheduler.register().request_path((0, 0), (89, 0))
        scheduler.tick()
        grid.set_cost((60, row), 1)
        finish(scheduler, future)
        GridModel(grid.costs).check(future.result(), (0, 0), (89, 0))


def test_a_long_search_keeps_its_work_while_a_storm_crosses_it():
    patches = np.random.default_rng(1).choice([1.0, 1, 2, 4], (16, 16))
    calm = np.kron(patches, np.ones((16, 16)))
    grid = Grid(calm)
    grid.prepare()
    scheduler, trip = scheduler_on(grid, node_budget=3000), ((3, 100), (250, 160))
    quiet = find_path(grid, *trip).expanded
    grid.set_cost((0, 0), 9)
    future = scheduler.register().request_path(*trip)
    for tick in range(40):
        scheduler.tick()
        if future.done():
            break
        grid.paste(calm[150:154, 200 + tick :][:, :5] * [1, 4, 4, 4, 4], at=(200 + tick, 150))
    path = future.result()
    assert (tick > 0, path.provisional) == (True, False)
    assert path.cost == pytest.approx(find_path(grid, *trip, accelerate=False).cost)
    assert path.expanded < 1.5 * quiet


@pytest.mark.parametrize("make_world", [Grid, HexGrid])
def test_a_blocked_start_takes_a_way_out_that_opens_meanwhile(make_world):
    edited = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        costs, start, goal = 1.0 * (random.random((24, 24)) > 0.3), (8, 8), (21, 10)
        costs[8, 8:10], costs[10, 21] = 0, 1
        options = {"layout": "odd_r"} if make_world is HexGrid else {}
        world = make_world(costs, **options)
        world.prepare()
        world.set_cost((0, 0), 0)
        search = Search(world, start, goal)
        if search.step(int(random.integers(5, 60))) == "in_progress":
            world.set_cost((9, 8), 1)
            costs[0, 0], costs[8, 9], edited = 0, 1, edited + 1
            while search.step(100) == "in_progress":
                pass
            GridModel(costs, **options).check(search.result, start, goal)
    assert edited > 10
