import copy
import itertools
import pickle

import numpy as np
import pytest

from pathplugin import Graph, Grid, NavMesh, Traffic
from tests.interrupting import interrupt
from tests.scenes import checked_tick, finish, scheduler_on
from tests.traffic.playing import Game, check_turn, field

POSITIONS, GOALS = [(0, 0), (3, 0), (1, 1)], [(3, 0), (0, 0), (3, 2)]


@pytest.fixture
def traffic():
    traffic = Traffic(Grid(np.ones((3, 4))))
    traffic.step(POSITIONS, GOALS)
    return traffic


@pytest.mark.parametrize(
    ("positions", "goals", "fixed", "message"),
    [
        ([(0, 0), (2, 1), (2, 1)], GOALS, (), r"agents 1 and 2 are both on \(2, 1\)"),
        (POSITIONS, GOALS[:2], (), "3 positions and 2 goals"),
        (POSITIONS, GOALS[:1], (), "3 positions and 1 goal"),
        ([(0, 0), (4, 0), (1, 1)], GOALS, (), r"\(4, 0\) is outside"),
        (POSITIONS, (0, -1), (), r"\(0, -1\) is outside"),
        (POSITIONS, GOALS, [(0, 3)], r"\(0, 3\) is outside"),
        ([(0.5, 0)], [(1, 1)], (), "not whole"),
        ((0, 0), (1, 1), (), "array of nodes"),
        ([POSITIONS], [GOALS], (), "array of nodes"),
    ],
)
def test_a_bad_step_is_refused_and_changes_nothing(traffic, positions, goals, fixed, message):
    before = repr(traffic.to_data())
    with pytest.raises(ValueError, match=message):
        traffic.step(positions, goals, fixed=fixed)
    assert repr(traffic.to_data()) == before


def test_other_mistakes_are_named(traffic):
    with pytest.raises(IndexError, match="no agent 3"):
        traffic.remove(3)
    with pytest.raises(TypeError, match="NavMesh"):
        Traffic(NavMesh([(0, 0), (4, 0), (0, 4)]))
    with pytest.raises(ValueError, match="seed"):
        Traffic(traffic.world, seed=-1)
    agent = scheduler_on(Grid(np.ones((3, 4)))).register()
    with pytest.raises(ValueError, match="another world"):
        agent.request_step(traffic, POSITIONS, GOALS)
    with pytest.raises(TypeError, match="must be a Traffic"):
        agent.request_step(POSITIONS, POSITIONS, GOALS)


def test_there_may_be_no_agents(traffic):
    assert traffic.step([], []).shape == traffic.step([], (0, 0)).shape == (0, 2)
    assert Traffic(Graph([(0, 0)], [])).step([], []).shape == (0,)


def test_the_seed_decides_ties():
    def track(seed):
        game = Game(field(6, 6), [*np.ndindex(3, 6)], [*np.ndindex(6, 6)][:17:-1], seed=seed)
        return [game.step() and game.positions.tolist() for _ in range(8)]

    assert track(1) == track(1) != track(2)


def test_removing_an_agent_leaves_the_others_their_priorities():
    traffic = Traffic(Grid.from_text("#.#\n...\n###\n..."))
    for _ in range(5):  # the second waits, and so gains priority
        traffic.step([(0, 3), (0, 1)], [(0, 3), (1, 0)], fixed=[(1, 1)])
    traffic.remove(0)
    assert traffic.step([(0, 1), (2, 1)], [(1, 0), (1, 1)]).tolist() == [[1, 1], [2, 1]]


def test_a_world_that_holds_its_traffic_can_be_saved():
    level = Grid.from_text("..#.")
    level.traffic = Traffic(level)
    assert level.traffic.step([(1, 0)], [(3, 0)]).tolist() == [[1, 0]]
    level = pickle.loads(pickle.dumps(level))
    level.set_cost((2, 0), 1)
    assert level.traffic.step([(1, 0)], [(3, 0)]).tolist() == [[2, 0]]
    assert level.traffic.world is level


def test_a_busy_traffic_is_saved_with_its_landmarks():
    random = np.random.default_rng(0)
    grid = Grid(random.choice([0, 1, 3], (60, 60), p=[0.2, 0.6, 0.2]))
    cells = np.argwhere(grid.costs < np.inf)[:, ::-1]
    traffic, positions = Traffic(grid), random.permutation(cells)[:400]
    positions = traffic.step(positions, random.permutation(cells)[:400])
    saved, goals = pickle.loads(pickle.dumps(traffic)), random.permutation(cells)[:400]
    assert traffic.to_data()["has_landmarks"]
    for _ in range(10):
        before, positions = positions, traffic.step(positions, goals)
        assert (saved.step(before, goals) == positions).all()


def test_a_graph_may_grow_between_turns_and_during_one():
    graph = Graph([(0, 0), (1, 0)], [(0, 1)])
    traffic, scheduler, positions = Traffic(graph), scheduler_on(graph, node_budget=100), [1, 0]
    for _ in range(40):
        goals = [len(graph) - 1, len(graph) - 2]
        future = scheduler.register().request_step(traffic, positions, goals)
        scheduler.tick()
        graph.add_edge(len(graph) - 1, graph.add_node((len(graph), 0)))
        finish(scheduler, future)
        positions = future.result().tolist()
        assert positions == goals


def test_a_large_turn_is_spread_over_ticks():
    random = np.random.default_rng(0)
    grid = Grid(random.random((150, 150)) > 0.2)
    positions, goals = (random.permutation([*np.ndindex(150, 150)])[:1500] for _ in range(2))
    scheduler, traffic = scheduler_on(grid, node_budget=3000), Traffic(grid)
    for _ in range(2):
        future = scheduler.register().request_step(traffic, positions, goals)
        assert finish(scheduler, future) > 1
        positions = future.result()


def test_one_step_is_pending_at_a_time_and_may_be_cancelled(traffic):
    scheduler = scheduler_on(traffic.world, node_budget=5)
    agent = scheduler.register()
    for ticks in range(6):
        future = agent.request_step(traffic, POSITIONS, GOALS[::-1] if ticks % 2 else GOALS)
        for _ in range(ticks):
            checked_tick(scheduler)
        with pytest.raises(RuntimeError, match="pending"):
            traffic.step(POSITIONS, GOALS)
        assert future.cancel()
    future = agent.request_step(traffic, POSITIONS, GOALS)
    traffic.remove(0)
    finish(scheduler, future)
    assert (len(future.result()), len(traffic)) == (3, 2)


def test_ctrl_c_anywhere_leaves_a_traffic_right():
    first = Game("....#./....#./....#.", POSITIONS, GOALS)
    first.step()
    first.traffic.remove(0)
    first.set_cost((2, 2), 3)
    positions, goals = [(3, 0), (1, 1), (0, 2), (2, 2)], [(0, 0), (5, 2), (2, 0), (1, 2)]
    for call in itertools.count(1, 3):
        traffic = copy.deepcopy(first.traffic)
        if not interrupt(lambda t=traffic: t.step(positions, goals), call, KeyboardInterrupt):
            break
        after = positions
        for _ in range(8):
            before, after = after, traffic.step(after, goals)
            check_turn(first.model, before, after)
        assert after.tolist() == [[0, 0], [3, 2], [2, 0], [1, 2]]
    assert call > 50
