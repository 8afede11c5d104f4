import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from demo_game.ocean.boats import COSTS, GALLEON
from demo_game.ocean.formation import ranks
from demo_game.ocean.islands import Islands, Terrain
from demo_game.ocean.waves import Waves
from pathplugin import Grid, find_path


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (37, 22)])
@pytest.mark.parametrize("dt", [0, 1 / 500, 1 / 60, 1 / 7, 30])
def test_waves_are_stable_at_any_size_and_frame_rate(shape, dt):
    waves = Waves(*shape)
    waves.disturb(np.array([[1.0, 1.0], [-5, 900]]), 10, 1)
    for _ in range(200):
        waves.update(dt)
    assert waves.height.shape == shape
    assert abs(waves.height).max() < 4


def test_a_ripple_spreads_and_land_reflects_it():
    def ripple(wall):
        waves = Waves(41, 80, swell=False)
        waves.water[:, 30] = not wall
        waves.disturb(np.array([[20.5, 20.5]]), 50, 0)
        for _ in range(70):
            waves.update(1 / 30)
        return waves.height

    free, walled = ripple(wall=False), ripple(wall=True)
    assert abs(free[:, 31:]).max() > 0.01
    assert not walled[:, 30:].any()
    assert abs(walled - free)[:, :28].max() > 0.01


@pytest.mark.parametrize(("size", "seed"), [(96, 0), (96, 5), (131, 2), (192, 1), (300, 3)])
def test_a_galleon_can_reach_every_port_and_no_lagoon(size, seed):
    islands = Islands(size, np.random.default_rng(seed))
    grid = Grid.from_terrain(islands.terrain(), COSTS)
    assert len(islands.ports) >= 3
    for port in islands.ports:
        corner = grid.to_cell(port.berth - 1)
        assert find_path(grid, (0, 0), corner, profile=GALLEON.profile).status == "complete"
    for lagoon in islands.lagoons:
        assert find_path(grid, (0, 0), grid.to_cell(lagoon)).reason == "unreachable"


def test_ranks_stand_apart_on_open_water_even_at_a_port():
    islands = Islands(96, np.random.default_rng(1))
    boats, target = islands.open_water[:20], islands.ports[0].shore
    places = target + ranks(boats, target, 4, islands)
    assert (islands.terrain()[tuple(places.astype(int).T[::-1])] == Terrain.DEEP).all()
    assert pdist(places).min() > 4
    assert max(math.dist(place, target) for place in places) < 30
    assert ranks(islands.open_water[:576], target, 4, islands) is None


def test_the_seed_chooses_the_islands():
    first, again, other = (Islands(96, np.random.default_rng(s)).elevation for s in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()
