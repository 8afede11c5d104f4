"""Thin walls, seams and floors. `test_against_oracle.py` searches them too."""

import copy
import math
import pickle
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings

from pathplugin import Floors, Grid, HexGrid, Profile, find_path, find_paths
from tests.accelerators.test_repairs import afresh, edit_and_repair, records
from tests.scenes import seeds
from tests.worlds.shapes import ShapedModel, ShapedScene

briefly = settings(max_examples=settings().max_examples // 2)


def squares(seed, side=14):
    return ShapedScene(seed, kind=[Grid, Floors][seed % 2], side=side, least=4)


def for_footprint(model, size, margin=0):
    """A node stands for a square of cells. With its margin, no thin wall may run through that."""
    options = {"diagonal": model.diagonal, "diagonal_cost": model.diagonal_cost}
    wide = ShapedModel(model.costs.copy(), model.wrap, **options)
    wide.links = model.links
    for node in map(model.node, range(model.count)):
        under = [model.moved(node, *at) for at in product(range(size), repeat=2)]
        room = {
            at: model.moved(node, *at) for at in product(range(-margin, size + margin), repeat=2)
        }
        pairs = {(room[x, y], room.get(at)) for x, y in room for at in ((x + 1, y), (x, y + 1))}
        fits = all(cell and model.costs[cell[::-1]] < math.inf for cell in room.values())
        fits = fits and not any({pair, pair[::-1]} <= model.closed for pair in pairs)
        wide.costs[node[::-1]] = (
            max(model.costs[cell[::-1]] for cell in under) if fits else math.inf
        )
        for side in model.sides(node):
            if any(cell and (cell, model.moved(cell, *side)) in model.closed for cell in under):
                wide.closed.add((node, model.moved(node, *side)))
    return wide


@briefly
@given(seeds)
def test_a_large_agent_neither_crosses_a_closed_edge_nor_stands_astride_a_wall(seed):
    scene = squares(seed)
    size, margin = scene.pick([(2, 0), (3, 0), (1, 1)])
    if margin and scene.model.diagonal not in ("never", "no_corners"):
        return
    profile = Profile(size, clearance=1.4 * margin)
    for _ in range(2):
        scene.world.prepare(profile)
        for _ in range(3):
            scene.edit()
        wide = for_footprint(scene.model, size, margin)
        starts = [
            node for node in (scene.node() for _ in range(8)) if wide.is_open(wide.index(node))
        ]
        goals = [scene.node() for _ in starts]
        paths = find_paths(scene.world, starts, goals, profile=profile) if starts else []
        for path, start, goal in zip(paths, starts, goals, strict=True):
            wide.check(path, start, goal)


@briefly
@given(seeds)
def test_smoothed_lines_take_the_short_way_round_and_only_open_steps(seed):
    scene = ShapedScene(seed, least=4)
    scene.edit()
    world, model = scene.world, scene.model
    steps, size = model.steps(), np.multiply(world.cell_size, (world.width, world.height))
    wraps, times = [axis in model.wrap for axis in "xy"], np.arange(0, 1, math.pi / 3000)
    for _ in range(4):
        path = find_path(world, scene.node(), scene.node(), smooth=True)
        legs = zip(pairwise(path.waypoints), pairwise(path.waypoint_indices), strict=True)
        for (start, end), (first, last) in legs:
            if last > first + 1:
                step = end - start
                step[:2] -= np.rint(step[:2] / size * (1 - 1e-9)) * size * wraps
                cells = world.to_cell(start + times[:, None] * step).tolist()
                for one, other in {*pairwise(map(model.index, cells))} - steps.keys():
                    onward = (by for node, by in steps if node == one)
                    assert one == other or any((by, other) in steps for by in onward)


@briefly
@given(seeds)
def test_jumps_that_are_repaired_round_thin_walls_and_seams_are_those_of_a_new_table(seed):
    scene = squares(seed, side=22)
    repaired, fresh = edit_and_repair(scene).jump_points, records(afresh(scene.world)).jump_points
    assert (
        repaired.ready
        == fresh.ready
        == (scene.model.diagonal == "never" or scene.model.diagonal_cost <= 2)
    )
    if fresh.ready:
        is_open = np.isfinite(scene.world.costs).reshape(-1)
        one, other = (each.array("runs").reshape(-1, 8)[is_open] for each in (repaired, fresh))
        # Besides the onward moves, these are runs. One right round may go on stopping at its seam.
        assert ((one == other) | (one == -other) & (one > 0) & bool(scene.world.wrap)).all()


def test_every_new_shape_keeps_its_accelerators_and_stairs_keep_the_straight_bound():
    house = Floors(np.ones((2, 100, 100)), wrap="x")
    house.add_link((50, 50, 0), (50, 50, 1), 0)
    trip = house, (40, 5, 0), (60, 95, 1)
    assert find_path(*trip, accelerate=False).expanded < 2500
    house.close_edge([(x, 30, 0) for x in range(98)], [(x, 31, 0) for x in range(98)])
    house.prepare()
    house.close_edge((98, 30, 0), (98, 31, 0))
    path, plain = find_path(*trip), find_path(*trip, accelerate=False)
    assert path.cost == pytest.approx(plain.cost)
    assert path.expanded < 50 < 5000 < plain.expanded


@briefly
@given(seeds)
def test_a_stored_world_keeps_its_edges_seams_and_floors(seed):
    scene = ShapedScene(seed, side=10)
    scene.edit()
    twin = scene.pick([copy.deepcopy, lambda world: pickle.loads(pickle.dumps(world))])(scene.world)
    assert (type(twin), twin.wrap) == (type(scene.world), scene.world.wrap)
    assert {tuple(map(tuple, step)) for step in twin.closed_edges.tolist()} == scene.model.closed
    start, goal = scene.node(), scene.node()
    scene.model.check(find_path(twin, start, goal), start, goal)


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ((0, 0), (1, 1), r"\(0, 0\) and \(1, 1\) share no side"),
        ((0, 0), (0, 0), "share no side"),
        ([(0, 0), (0, 0)], [(1, 0), (2, 0)], "share no side"),
        ([(0, 0), (0, 1)], [(1, 0)], "got 2 and 1 cells"),
        ((2, 0), (3, 0), "outside the 3 × 3 grid"),
    ],
)
def test_an_edge_needs_two_cells_that_share_a_side(a, b, message):
    grid = Grid(np.ones((3, 3)))
    for edit in grid.close_edge, grid.open_edge, grid.is_edge_closed:
        with pytest.raises(ValueError, match=message):
            edit(a, b)
    assert (len(grid.closed_edges), find_path(grid, (0, 0), (1, 0)).cost) == (0, 1)


def test_seams_and_floors_that_make_no_sense_are_refused():
    house = Floors.from_text(["..\n..", ".#\n.."])
    for attempt, message in [
        (lambda: Grid(np.ones((3, 3)), wrap="z"), "wrap"),
        (lambda: HexGrid(np.ones((3, 4)), wrap="y"), "even number of rows, not 3"),
        (lambda: Floors(np.ones((3, 3))), r"3-D, indexed \[z, y, x\]"),
        (lambda: Floors.from_text(["..", "..."]), "floors of one size"),
        (lambda: find_path(house, (0, 0), (1, 1)), "3 coordinates"),
        (lambda: find_path(house, (0, 0, 0), (0, 0, 2)), "outside the 2 × 2 × 2 grid"),
        (lambda: house.close_edge((0, 1, 0), (0, 0, 1)), "share no side"),
    ]:
        with pytest.raises(ValueError, match=message):
            attempt()


def test_points_and_patches_find_their_floor_and_wrap():
    house = Floors(np.ones((2, 3, 4)), cell_size=10, flip_y=True, wrap="xy")
    house.paste([[2, 3]], at=(1, 2, 1))
    assert house.costs[:, 2].tolist() == [[1, 1, 1, 1], [1, 2, 3, 1]]
    assert house.to_world((1, 2, 1)) == (15, 5, 1)
    assert house.to_cell([(15, 5, 1), (-25, 35, 1)]).tolist() == [[1, 2, 1]] * 2
