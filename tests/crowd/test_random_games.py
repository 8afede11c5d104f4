"""Random games, in which anything may happen at any time."""

import pickle

import numpy as np
import pytest
from hypothesis import example, given, settings

from pathplugin import Graph, Grid, HexGrid, Profile, find_path
from tests.crowd.playing import crowd_on, outcomes, play, stays_afloat, strides
from tests.scenes import DIAGONALS, LAYOUTS, Scene, seeds

SETTINGS = {
    "speed": [2, 5, 12],
    "radius": [0, 0.2, 0.4, 0.4, 0.7],
    "clearance": [None, None, 0],
    "acceleration": [None, None, 8],
    "turn_rate": [None, None, 3],
    "mass": [None, 5],
    "team": [0, 0, 0, 1],
    "layer": [0, 0, 0, 1],
    "priority": [1, 3],
}


class Game(Scene):
    def __init__(self, kind, seed):
        super().__init__(seed)
        world, self.orders, self.follows = self.make_world(kind, seed), [], []
        self.crowd = crowd_on(world, node_budget=self.pick([300, 20_000]))
        for _ in range(12):
            self.add()

    def make_world(self, kind, seed):
        random = self.random
        if kind is Graph:
            self.edges = [(node, (node + step) % 30) for node in range(30) for step in (1, 7)]
            return Graph(random.uniform(2, 16, (30, 2)), self.edges, directed=seed % 3 == 0)
        costs = random.choice(self.pick([[1], [1, 1, 1, 2]]), (22, 22))
        shape = (
            {"diagonal": self.pick(DIAGONALS)} if kind is Grid else {"layout": self.pick(LAYOUTS)}
        )
        return kind(costs * (random.random((22, 22)) > 0.1), flip_y=seed % 2 == 0, **shape)

    def point(self):
        return self.random.uniform(1, 18, 2)

    def unit(self):
        return self.pick(self.crowd.units)

    def terms(self):
        chances = self.random.random(2)
        return {
            "within": self.pick([0, 0, 3]),
            "in_sight": chances[0] < 0.2,
            "queue": chances[1] < 0.2,
        }

    def add(self):
        self.crowd.add(self.point(), **{name: self.pick(each) for name, each in SETTINGS.items()})

    def replace(self):
        self.unit().remove()
        self.add()

    def go(self):
        self.orders.append(self.unit().go_to(self.point(), **self.terms()))

    def chase(self):
        one, other = self.random.choice(self.crowd.units, 2, replace=False)
        give, orders = self.pick([(one.go_to, self.orders), (one.follow, self.follows)])
        orders.append(give(other, **self.terms()))

    def move(self):
        group = self.random.choice(self.crowd.units, 5, replace=False)
        formation = self.pick([None, "keep", self.random.uniform(-4, 4, (5, 2))])
        self.orders.append(
            self.crowd.move(group, self.point(), formation=formation, **self.terms())
        )

    def interfere(self):
        unit = self.unit()
        self.pick(
            [unit.stop, unit.hold, self.crowd.replan, *(order.cancel for order in self.orders[-1:])]
        )()

    def displace(self):
        if self.crowd.scheduler.world.is_graph or self.pick([False, True]):
            self.unit().position = self.point()
        else:
            self.unit().push(self.random.normal(0, 15, 2))

    def change(self):
        name = self.pick([*SETTINGS])
        setattr(self.unit(), name, self.pick(SETTINGS[name]))

    def edit(self):
        world, (one, other) = (
            self.crowd.scheduler.world,
            self.random.choice(22, (2, 2), replace=False),
        )
        if world.is_graph:
            self.pick([world.close_edge, world.open_edge])(*self.pick(self.edges))
        elif self.random.random() < 0.2:
            world.add_link(one, other, 1, duration=self.pick([0, 0.5]))
        else:
            world.paste(np.full((2, 2), self.pick([0, 1, 3])), at=one % 20)

    def reload(self):
        saved = pickle.dumps((self.crowd, self.orders, self.follows))
        self.crowd, self.orders, self.follows = pickle.loads(saved)

    def run(self, actions):
        usual = [self.go, self.move, self.edit]
        others = [self.replace, self.chase, self.interfere, self.displace, self.change]
        for _ in range(actions):
            self.reload() if self.random.random() < 0.02 else self.pick(2 * usual + others)()
            play(
                self.crowd,
                frames=self.pick([1, 1, 9]),
                dt=self.pick([0, 1 / 144, 1 / 60, 0.1, 0.4]),
            )
            assert np.isfinite(self.crowd.routes()).all()

    def play_out(self):
        """Returns the last positions of the units that do not hold."""
        self.run(60)
        for order in self.follows:
            order.cancel()
        play(self.crowd, *self.orders, dt=0.25, seconds=200)
        tracks = play(self.crowd, frames=120, dt=0.25)[-8:]
        assert strides(tracks).max() < 0.02
        return tracks[:, [not unit.holding for unit in self.crowd.units]]


@pytest.mark.parametrize("kind", [Grid, HexGrid, Graph])
@settings(max_examples=settings().max_examples // 8)
@given(seed=seeds)
@example(seed=191)
def test_every_order_ends_and_all_come_to_rest(kind, seed):
    game = Game(kind, seed)
    tracks = game.play_out()
    assert kind is Graph or stays_afloat(game.crowd.scheduler.world, tracks)


@pytest.mark.parametrize("kind", [Grid, HexGrid])
@settings(max_examples=settings().max_examples // 12)
@given(seed=seeds)
@example(seed=2493)
def test_no_unit_of_one_team_falls_short_of_a_goal_that_it_can_reach(kind, seed):
    random = np.random.default_rng(seed)
    grid = kind((random.random((30, 30)) > 0.15) * random.choice([1, 1, 1 + seed % 2], (30, 30)))
    crowd, orders, radius = crowd_on(grid), [], random.choice([0.25, 0.4])
    cells = random.permutation(np.argwhere(np.isfinite(grid.costs))[:, ::-1])
    for start, goal in cells[:120].reshape(-1, 2, 2):
        if find_path(grid, start, goal, profile=Profile(clearance=radius)).status == "complete":
            traits = {"speed": random.uniform(2, 6), "turn_rate": random.choice([None, None, 4])}
            unit = crowd.add(grid.to_world(start), radius=radius, **traits)
            orders.append(unit.go_to(grid.to_world(goal)))
    play(crowd, *orders, dt=0.1, seconds=150)
    assert outcomes(*orders) == {"arrived"}
