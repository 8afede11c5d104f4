import copy
import math
import pickle

import numpy as np
import pytest
from hypothesis import example, given, settings

from pathplugin import Traffic
from tests.scenes import GraphScene, GridScene, finish, scheduler_on, seeds
from tests.traffic.playing import check_turn
from tests.worlds.shapes import ShapedScene

SCENES = {
    "grid": lambda seed: GridScene(seed, links=seed % 2 == 1, side=16),
    "hexes": lambda seed: GridScene(seed, hexes=True, links=seed % 2 == 1, side=16),
    "graph": GraphScene,
    "thin walls, seams and floors": lambda seed: ShapedScene(seed, side=14),
}
every_world = pytest.mark.parametrize("kind", SCENES)
some = settings(max_examples=settings().max_examples // 6)


class Players:
    """Agents that change their minds, come and go, are fixed and are carried off."""

    def __init__(self, scene):
        self.scene, model = scene, scene.model
        count = min(math.ceil(model.count * scene.pick([0.05, 0.3, 0.6, 1])), 60)
        self.positions = [
            model.node(int(at)) for at in scene.random.permutation(model.count)[:count]
        ]
        self.haunts = [scene.node() for _ in range(scene.pick([1, 4, 500]))]
        self.goals = [scene.pick(self.haunts) for _ in self.positions]

    def stir(self, *traffics):
        scene, kind = self.scene, self.scene.random.integers(8)
        index, node = int(scene.random.integers(len(self.goals))), scene.node()
        if kind == 0 and len(self.goals) > 1:
            del self.positions[index], self.goals[index]
            for traffic in traffics:
                traffic.remove(index)
        elif kind == 1 and node not in self.positions:
            self.positions.append(node)
            self.goals.append(scene.pick(self.haunts))
        elif kind == 2 and node not in self.positions:
            self.positions[index] = node
        elif kind == 3:
            self.goals[index] = node
        self.fixed = [scene.node() for _ in range(scene.pick([0, 0, 3]))]

    def step(self, traffic):
        return traffic.step(self.positions, self.goals, fixed=self.fixed)

    def request(self, agent, traffic):
        return agent.request_step(traffic, self.positions, self.goals, fixed=self.fixed)

    def move(self, after):
        check_turn(self.scene.model, self.positions, after, self.fixed)
        self.positions = [tuple(node) if after.ndim > 1 else node for node in after.tolist()]


def started(kind, seed):
    scene = SCENES[kind](seed)
    players, traffic = Players(scene), Traffic(scene.world, seed=seed)
    players.fixed = []
    players.move(players.step(traffic))
    return scene, players, traffic


@every_world
@some
@given(seeds)
def test_every_turn_is_legal_and_a_saved_game_takes_the_same_ones(kind, seed):
    scene, players, traffic = started(kind, seed)
    for turn in range(16):
        players.stir(traffic)
        if scene.pick([True, False, False]):
            scene.edit()
        saved = pickle.loads(pickle.dumps(traffic)) if turn % 4 == 0 else None
        after = players.step(traffic)
        if saved is not None:
            assert (players.step(saved) == after).all()
            ahead = copy.deepcopy(traffic).step(after, players.goals)
            assert (saved.step(after, players.goals) == ahead).all()
        players.move(after)


@every_world
@some
@given(seeds)
@example(3140679)  # a link shares a lane with the step back along its route
def test_an_agent_that_is_alone_takes_a_cheapest_path_to_its_goal_or_the_closest_node(kind, seed):
    scene = SCENES[kind](seed)
    model, traffic, node, goal = scene.model, Traffic(scene.world), scene.node(), scene.node()
    for _ in range(4):
        costs, path = model.costs_from(node), [node]
        distances = np.where(costs < math.inf, model.distances(goal), math.inf)
        reaches = costs[model.index(goal)] < math.inf
        ends = (
            [model.index(goal)] if reaches else np.flatnonzero(distances <= distances.min() + 1e-9)
        )
        for _ in range(model.count):
            node = traffic.step([node], [goal])[0].tolist()
            if model.index(node) == model.index(path[-1]):
                break
            path.append(node)
        assert model.index(node) in ends
        assert model.price(np.array(path)) == pytest.approx(costs[model.index(node)], 1e-6, 1e-6)
        node, goal = path[len(path) // 2], scene.pick([goal, goal, scene.node()])
        traffic.step([node], [goal])
        for _ in range(5):
            scene.edit()


@pytest.mark.parametrize("kind", ["grid", "graph"])
@some
@given(seeds)
def test_a_request_takes_the_same_turn_however_it_is_sliced(kind, seed):
    scene, players, traffic = started(kind, seed)
    twin = copy.copy(traffic)
    scheduler = scheduler_on(scene.world, node_budget=scene.pick([7, 200, 5000]))
    for _ in range(4):
        players.stir(traffic, twin)
        scene.edit()
        future = players.request(scheduler.register(), twin)
        finish(scheduler, future)
        assert (future.result() == players.step(traffic)).all()
        players.move(future.result())


@pytest.mark.parametrize("kind", ["grid", "graph"])
@some
@given(seeds)
def test_a_request_is_legal_in_the_world_in_which_it_is_delivered(kind, seed):
    scene, players, traffic = started(kind, seed)
    scheduler = scheduler_on(scene.world, node_budget=scene.pick([100, 1000]))
    for _ in range(4):
        players.stir(traffic)
        future = players.request(scheduler.register(), traffic)
        for _ in range(20_000):
            scene.edit()
            if scheduler.tick().finished:
                break
        players.move(future.result())
