"""Each table, repaired after edits, against one that is built afresh."""

import copy
import math

import numpy as np
import pytest
from hypothesis import assume, given
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from pathplugin import Grid
from pathplugin.accelerators.components import component_of
from pathplugin.accelerators.landmarks import upkeep
from pathplugin.accelerators.landmarks.bound import UNREACHED
from tests.oracle import GridModel
from tests.scenes import SCENES, GraphScene, GridScene, scheduler_on, seeds

every_scene = pytest.mark.parametrize("make_scene", SCENES.values(), ids=SCENES)


def edit_and_repair(scene):
    """Edits land on finished tables, and on half-built and half-repaired ones."""
    scene.build_some_tables()
    scheduler = scheduler_on(scene.world, node_budget=scene.pick([30, 1000]))
    for _ in range(scene.pick([1, 4, 12])):
        scheduler.tick()
        scene.edit()
    scheduler.config = scheduler.config.replace(node_budget=10**6)
    scene.world.views.plain.tables.searched += 40 * scene.model.count  # the price of new jumps
    while scheduler.tick().nodes:
        pass
    return records(scene.world)


def records(world):
    return world.views.plain.tables.records


def afresh(world):
    twin = copy.copy(world)
    twin.prepare()
    return twin


@given(seeds)
def test_repaired_jumps_are_those_of_a_new_table(seed):
    scene = GridScene(seed, links=seed % 2 == 1)
    repaired, fresh = edit_and_repair(scene).jump_points, records(afresh(scene.world)).jump_points
    assert repaired.ready == fresh.ready
    assume(fresh.ready)
    is_open = np.isfinite(scene.world.costs).reshape(-1)
    # The runs are in the same array as the onward moves.
    one, other = (table.array("onward").reshape(len(is_open), -1) for table in (repaired, fresh))
    assert one[is_open].tolist() == other[is_open].tolist()
    assert repaired.array("halts").tolist() == fresh.array("halts").tolist()


@every_scene
@given(seed=seeds)
def test_components_hold_all_that_is_connected_and_once_rebuilt_no_more(make_scene, seed):
    scene = make_scene(seed)
    forest, model = edit_and_repair(scene).components, scene.model
    nodes = [*filter(model.is_open, range(model.count))]
    ways = np.array([way for way in model.steps() if model.is_open(way[0])], int).reshape(-1, 2)
    graph = csr_array((np.ones(len(ways)), tuple(ways.T)), (model.count,) * 2)
    truth = connected_components(graph, directed=False)[1][nodes].tolist()
    found = [component_of(forest, node) for node in nodes]
    assert len({*zip(truth, found, strict=True)}) == len({*truth})
    scene.world.prepare()
    found = [component_of(forest, node) for node in nodes]
    assert len({*zip(truth, found, strict=True)}) == len({*truth}) == len({*found})


@every_scene
@given(seed=seeds)
def test_repaired_landmarks_never_differ_by_more_than_a_step(make_scene, seed):
    """Rising costs leave distances too low on purpose, so only this invariant is shared."""
    scene = make_scene(seed)
    table, model = edit_and_repair(scene).landmarks, scene.model
    assert table.ready == table.per_node
    distances = table.array("distances").reshape(-1, table.per_node).astype(float)
    steps, halves = model.steps(), not scene.world.views.plain.topology.has_edges
    for (here, there), cost in steps.items():
        if model.is_open(here):
            if halves:
                cost += (model.costs.flat[here] - model.costs.flat[there]) / 2
            gaps = np.abs(distances[here] - distances[there])
            assert gaps.max() * table.quantum <= cost * (1 + 1e-9) + 1e-9


def gains(table, model, has_edges):
    """For each landmark, the most by which any path undercuts its distances."""
    steps = {way: cost for way, cost in model.steps().items() if model.is_open(way[0])}
    (here, there), costs = np.array([*steps], int).reshape(-1, 2).T, np.array([*steps.values()])
    if not has_edges:
        costs += (model.costs.flat[here] - model.costs.flat[there]) / 2
    nodes, source = np.arange(model.count), np.full(model.count, model.count)
    ends = np.concatenate([here, source]), np.concatenate([there, nodes])
    for column in table.array("distances").reshape(-1, table.per_node).T[: table.placed]:
        lengths = np.concatenate([costs / table.quantum + 1e-6, column + 1.0])
        graph = csr_array((lengths, ends), (model.count + 1,) * 2)
        yield (column + 1.0 - dijkstra(graph, indices=model.count)[:-1]).max()


@pytest.mark.parametrize("seed", range(16))
def test_slack_covers_every_short_cut_while_floods_are_tried_and_edits_land(seed, monkeypatch):
    trials = [(kind, trial // 500) for kind, trial in upkeep._ATTEMPTS]
    monkeypatch.setattr(upkeep, "_ATTEMPTS", trials)
    monkeypatch.setattr(upkeep, "_MENDED_AT_ONCE", 20)
    scene = GridScene(seed, links=seed % 4 == 0, side=24)
    scene.world.prepare()
    scheduler = scheduler_on(scene.world, node_budget=scene.pick([10, 100, 500]))
    for _ in range(25):
        for act in [scene.edit] * scene.pick([0, 1]) + [scheduler.tick] * scene.pick([1, 3]):
            act()
        view = scene.world.views.plain
        table = view.tables.records.landmarks
        found = gains(table, scene.model, view.topology.has_edges)
        assert all(gain <= slack + 0.01 for gain, slack in zip(found, table.slack, strict=False))


def test_a_short_cut_beside_a_landmark_is_mended_without_flooding_the_world():
    costs = np.ones((300, 300))
    costs[:20, 3] = 0  # the first landmark is the first cell
    scheduler = scheduler_on(grid := Grid(costs), node_budget=10**6)
    grid.prepare()
    grid.set_cost((3, 0), 1)
    assert records(grid).landmarks.slack[0] > 0
    assert scheduler.tick().nodes < costs.size / 4
    assert not any(records(grid).landmarks.slack)


def test_a_small_breach_is_mended_by_the_edit_itself():
    costs = np.ones((150, 150))
    costs[30:35, 30:35] = 0
    costs[31:34, 31:34] = costs[30, 33] = 1  # a room, and its door
    scheduler = scheduler_on(grid := Grid(costs))
    grid.prepare()
    before = records(grid).landmarks.array("distances").reshape(150, 150, -1)[31, 31].copy()
    grid.set_cost((31, 30), 1)
    table = records(grid).landmarks
    assert (table.array("distances").reshape(150, 150, -1)[31, 31] < before).any()
    assert max(gains(table, GridModel(grid.costs), False)) < 0.01
    assert scheduler.tick().nodes == 0


@given(seeds)
def test_landmarks_repaired_after_cheaper_edges_hold_the_true_distances(seed):
    scene = GraphScene(seed)
    scheduler = scheduler_on(scene.world, node_budget=10**6)
    scene.world.prepare()
    table, edges = records(scene.world).landmarks, scene.model.edges
    distances = table.array("distances").reshape(-1, table.per_node)[: scene.model.count]
    assume(edges)
    for _ in range(2):
        way = scene.pick([*edges])
        edges[way] /= 4
        scene.world.set_edge_cost(*way, edges[way], two_way=False)
    sources = [np.flatnonzero(column == 0) for column in distances.T]
    scheduler.tick()
    ends, quanta = np.array([*edges]).T, np.floor(np.array([*edges.values()]) / table.quantum)
    graph = csr_array((quanta, tuple(ends)), (scene.model.count,) * 2)
    for column, source in zip(distances.T, sources, strict=True):
        expected = dijkstra(graph, directed=False, indices=source, min_only=True)
        assert np.where(column == UNREACHED, math.inf, column).tolist() == expected.tolist()


@given(seeds)
def test_first_moves_are_dropped_by_an_edit_and_come_back_as_new(seed):
    scene = GraphScene(seed)
    scene.world.prepare()
    table, version = records(scene.world).first_moves, scene.world.views.version
    scene.edit()
    assert table.ready == (scene.world.views.version == version)
    scene.world.prepare()
    fresh = records(afresh(scene.world)).first_moves
    assert table.array("moves").tobytes() == fresh.array("moves").tobytes()
