"""The plain questions, beside the oracle, straight after edits."""

import math
import pickle

import numpy as np
import pytest
import shapely
from hypothesis import settings
from scipy.sparse.csgraph import dijkstra

from pathplugin import (
    Floors,
    Graph,
    Grid,
    HexGrid,
    PathResult,
    Profile,
    connected,
    find_path,
    line_of_sight,
    nearest_open,
    neighbors,
    random_nodes,
    raycast,
)
from tests.scenes import GraphScene, drawn
from tests.search.sight import outline, seen_by, sight_of, walls
from tests.worlds.shapes import STOREY, ShapedModel, ShapedScene

SEEDS = range(settings().max_examples // 10)


def states(scene, edits=3):
    """The scene's model and a profile, after each of some edits."""
    is_large = isinstance(scene.world, Grid) and scene.pick([True, False, False])
    for _ in range(edits):
        if is_large and not scene.model.closed and min(scene.model.costs.shape[-2:]) > 1:
            yield seen_by(scene.model, 2), Profile(size=2)
        else:
            yield scene.model, None
        scene.edit()


def any_scene(seed):
    return GraphScene(seed) if seed % 5 == 4 else ShapedScene(seed, side=14)


def as_nodes(array):
    return [tuple(node) if isinstance(node, list) else node for node in array.tolist()]


@pytest.mark.parametrize("seed", SEEDS)
def test_sight_is_the_line_that_touches_no_wall(seed):
    scene = ShapedScene(seed, side=14)
    for model, profile in states(scene, 2):
        pairs, sees = [(scene.node(), scene.node()) for _ in range(40)], sight_of(model)
        expected, (ones, others) = [sees(*pair) for pair in pairs], zip(*pairs, strict=True)
        assert [line_of_sight(scene.world, *pair, profile=profile) for pair in pairs] == expected
        assert line_of_sight(scene.world, others, ones, profile=profile).tolist() == expected
        for (a, b), is_seen in zip(pairs, expected, strict=True):
            are_open = model.is_open(model.index(a)) and model.is_open(model.index(b))
            if are_open and a[2:] == b[2:] and not (model.wrap or profile):
                assert (raycast(scene.world, *scene.world.to_world([a, b])) is None) == is_seen


@pytest.mark.parametrize("wrap", [None, "xy"])
@pytest.mark.parametrize(
    "shape",
    [{"diagonal": "never"}, {"diagonal": "always"}, {"layout": "odd_r"}, {"layout": "even_q"}],
)
def test_a_long_line_over_open_ground_misses_no_lone_wall(shape, wrap):
    random = np.random.default_rng(0)
    costs = np.where(random.random((30, 44)) < 0.02, math.inf, 1.0)
    grid = (HexGrid if "layout" in shape else Grid)(costs, wrap=wrap, **shape)
    sees = sight_of(ShapedModel(costs, wrap, **shape))
    ones, others = random.integers((44, 30), size=(2, 150, 2))
    expected = [*map(sees, as_nodes(ones), as_nodes(others))]
    assert line_of_sight(grid, ones, others).tolist() == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_a_ray_stops_at_the_first_wall(seed):
    scene = ShapedScene(seed, side=12)
    model, floor = scene.model, scene.node()[2:]
    axes = [1, 0] if (model.layout or "").endswith("q") else [0, 1]
    origin = np.array(scene.world.to_world((0, 0, *floor))[:2]) - np.array(model.place(0, 0))[axes]
    sizes = np.array([model.width, model.height]) * (0.8 if model.layout else 1)
    scene.edit()
    shapes = walls(model, floor)[0]
    ends = scene.random.uniform(-0.6, 1.45, (2, 40, 2)) * sizes  # the oracle has three copies
    points = np.concatenate([ends + origin, np.full((2, 40, len(floor)), floor)], axis=2)
    for start, end, hit, *ray in zip(
        *ends[..., axes], raycast(scene.world, *points), *points, strict=True
    ):
        assert raycast(scene.world, *(tuple(point.tolist()) for point in ray)) == hit
        met = shapely.intersection(shapes, shapely.LineString([start, end]))
        gaps = shapely.distance(met[~shapely.is_empty(met)], shapely.Point(start))
        assert (hit is None) == (len(gaps) == 0)
        if hit:
            point, normal = (hit.point[:2] - origin)[axes], np.array(hit.normal)[axes]
            assert math.dist(start, point) == pytest.approx(gaps.min(), abs=1e-6)
            assert math.hypot(*normal) == pytest.approx(1)
            assert normal @ (end - start) < 0
        if hit and gaps.min() > 0 and not model.wrap:
            centre = np.array(model.place(*hit.node[:2]))
            assert (point - centre) @ normal == pytest.approx(0.5)
            assert outline(model, *hit.node[:2]).distance(shapely.Point(point)) < 1e-6


def test_a_ray_is_in_world_units_and_can_bounce():
    grid = drawn("..#/.../...", cell_size=(10, 20), origin=(100, 0), flip_y=True)
    hit = raycast(grid, (105, 50), (1e30, 50))
    assert (hit.point, hit.normal, hit.node) == ((120, 50), (-1, 0), (2, 0))
    assert raycast(grid, hit.point, (0, 45)) is None
    assert raycast(grid, (125, -500), (125, 500)).normal == (0, -1)
    assert raycast(grid, (125, 50), (125, 0)) == ((125, 50), (0, 1), (2, 0))


@pytest.mark.parametrize("seed", SEEDS)
def test_steps_and_reach_are_the_oracles(seed):
    scene = any_scene(seed)
    world = scene.world
    for model, profile in states(scene, 6):
        steps, starts = model.steps(), [scene.node() for _ in range(8)]
        reaches = dijkstra(model.matrix(), indices=[*map(model.index, starts)]) < math.inf
        goals = [scene.node() for _ in starts]
        expected = [bool(row[model.index(goal)]) for row, goal in zip(reaches, goals, strict=True)]
        assert [
            connected(world, *pair, profile=profile) for pair in zip(starts, goals, strict=True)
        ] == expected
        if scene.pick([True, False]):
            every = [*map(model.node, range(model.count))]
            assert connected(world, starts, goals, profile=profile).tolist() == expected
            assert (connected(world, starts[0], every, profile=profile) == reaches[0]).all()

        for start, row, prices in zip(
            starts, *neighbors(world, starts, profile=profile), strict=True
        ):
            nodes, costs = neighbors(world, start, profile=profile)
            owed = {b: cost for (a, b), cost in steps.items() if a == model.index(start)}
            assert len(nodes) == len(owed)
            assert dict(
                zip(map(model.index, as_nodes(nodes)), costs, strict=True)
            ) == pytest.approx(owed)
            assert as_nodes(row) == as_nodes(nodes) + [start] * (len(row) - len(nodes))
            assert prices.tolist() == costs.tolist() + [math.inf] * (len(row) - len(nodes))


@pytest.mark.parametrize("seed", SEEDS)
def test_nearest_and_random_nodes_are_open_and_in_reach(seed):
    scene = any_scene(seed)
    for model, profile in states(scene):
        start, node = scene.pick([None, scene.node()]), scene.node()
        will_do = np.array([*map(model.is_open, range(model.count))])
        will_do &= start is None or model.costs_from(start) < math.inf
        options = {"reachable_from": start, "profile": profile}
        distances = model.distances(node)
        if not scene.world.is_graph and not model.wrap:  # it may lie outside
            node = (*(node[:2] + scene.random.integers(-9, 9, 2)).tolist(), *node[2:])
            cells = [*map(model.node, range(model.count))]
            distances = np.array([
                math.dist(model.place(*node[:2]), model.place(*cell[:2]))
                + STOREY * abs(sum(cell[2:]) - sum(node[2:]))
                for cell in cells
            ])  # fmt: skip
        nearest = nearest_open(scene.world, node, **options)
        if not will_do.any():
            assert nearest is None
            with pytest.raises(ValueError, match="no open node"):
                random_nodes(scene.world, 1, **options)
            continue
        assert will_do[model.index(nearest)]
        assert distances[model.index(nearest)] == pytest.approx(distances[will_do].min())
        assert as_nodes(nearest_open(scene.world, [node, node], **options)) == [nearest] * 2
        for count in (3, 40 * will_do.sum()):
            drawn_nodes = random_nodes(scene.world, int(count), seed=seed, **options)
            indices = [*map(model.index, as_nodes(drawn_nodes))]
            assert len(indices) == count
            assert will_do[indices].all()
        assert np.bincount(indices, minlength=model.count)[will_do].min() > 10


def test_a_seed_repeats_its_nodes_and_seams_are_crossed():
    grid = drawn(".####/#####/###.#", wrap="x")
    assert (random_nodes(grid, 50, seed=1) == random_nodes(grid, 50, seed=1)).all()
    assert nearest_open(grid, (4, 0)) == nearest_open(grid, (-6, -3)) == (0, 0)
    assert random_nodes(grid, 0).shape == nearest_open(grid, np.empty((0, 2))).shape == (0, 2)


def test_a_step_that_does_not_fit_waits_for_the_next_turn():
    grid = drawn("..3.9..")
    path = find_path(grid, (0, 0), (6, 0))
    assert path.turns(3).tolist() == [0, 1, 2, 3, 4, 5, 5]
    assert path.turns(5).tolist() == [0, 1, 1, 1, 2, 3, 3]
    assert find_path(Grid(np.full((1, 11), 0.1)), (0, 0), (10, 0)).turns(1).max() == 1
    copy = pickle.loads(pickle.dumps(path))
    grid.set_cost((3, 0), 0)
    with pytest.raises(ValueError, match="blocked this path"):
        path.turns(3)
    assert pickle.loads(pickle.dumps(copy)).turns(3).tolist() == [0, 1, 2, 3, 4, 5, 5]


def test_a_path_that_was_stored_without_its_steps_costs_opens_and_says_why_it_has_no_turns():
    state = find_path(drawn("..."), (0, 0), (2, 0)).__getstate__()
    del state["data"]["step_costs"]
    (old := PathResult.__new__(PathResult)).__setstate__(state)
    assert old.cost == 2
    with pytest.raises(RuntimeError, match="older pathplugin"):
        old.turns(1)


GRID, GRAPH = Grid(np.ones((3, 4))), Graph([(0, 0), (1, 0)], [(0, 1)])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: line_of_sight(GRAPH, 0, 1), "needs a grid"),
        (lambda: raycast(GRAPH, (0, 0), (1, 0)), "needs a grid"),
        (lambda: line_of_sight(GRID, (0, 0), (4, 0)), "outside"),
        (lambda: connected(GRID, [(0, 0)] * 2, [(0, 0)] * 3), "do not pair up"),
        (lambda: connected(np.ones((2, 2)), (0, 0), (0, 0)), "world must be"),
        (lambda: neighbors(GRAPH, 2), "no node 2"),
        (lambda: raycast(GRID, (0, math.nan), (1, 1)), "finite"),
        (lambda: raycast(GRID, (0, "a"), (1, 1)), "numbers"),
        (lambda: raycast(HexGrid(np.ones((2, 2)), wrap="x"), (1, 1), (1e30, 1)), "no longer"),
        (lambda: raycast(Floors(np.ones((2, 2, 2))), (1, 1, 0), (1, 1, 1)), "one floor"),
        (lambda: nearest_open(GRID, (0.5, 0)), "not whole"),
        (lambda: nearest_open(GRID, (0, 0), reachable_from=(9, 9)), "outside"),
        (lambda: random_nodes(GRID, -1), "count"),
        (lambda: find_path(GRID, (0, 0), (1, 1)).turns(0), "movement"),
    ],
)
def test_a_bad_question_says_why(ask, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ask()
