import math
from itertools import permutations

import numpy as np
import pytest

from pathplugin import Graph, Grid, Profile, Traffic, distance_field, find_paths, load_map
from tests.traffic.playing import Game, field

TWO_DOORS = "....#..../........./....#..../....#..../....#..../........./....#...."


@pytest.mark.parametrize("diagonal", ["never", "no_corners", "always"])
@pytest.mark.parametrize("alcove", range(1, 8))
def test_two_agents_pass_in_a_corridor_with_one_alcove(alcove, diagonal):
    text = "#" * alcove + "." + "#" * (8 - alcove) + "/........."
    for seed, (a, b) in enumerate(permutations([(0, 1), (3, 1), (4, 1), (8, 1)], 2)):
        Game(text, [a, b], [b, a], diagonal, seed).run(30)


@pytest.mark.parametrize("diagonal", ["never", "no_corners"])
@pytest.mark.parametrize("seed", range(3))
def test_a_full_room_empties_through_one_door(diagonal, seed):
    text = "/".join("......" + "#."[y == 3] + "." * 12 for y in range(7))
    room = [(x, y) for x in range(6) for y in range(7)]
    outside = [(x, y) for x in range(8, 19) for y in range(7)]
    goals = np.random.default_rng(seed).permutation(outside)[: len(room)]
    Game(text, room, goals, diagonal, seed).run(2 * len(room) + 30)


def test_a_queue_for_an_exit_leaves_at_nearly_one_a_turn():
    text = "/".join("......" + "#."[y == 3] + "..." for y in range(7))
    game = Game(text, [(x, y) for x in range(6) for y in range(7)], (9, 3))
    for _ in range(42 + 12):
        game.step()
        for index in np.flatnonzero((game.positions == game.goals).all(axis=1)):
            game.positions = np.delete(game.positions, index, axis=0)
            game.traffic.remove(index)
    assert len(game.traffic) == 0


@pytest.mark.parametrize("is_fixed", [False, True])
@pytest.mark.parametrize("diagonal", ["never", "no_corners"])
def test_agents_pack_round_one_goal_and_then_stand_still(diagonal, is_fixed):
    game = Game(field(30, 17), [(x, y) for x in range(3) for y in range(14)], (20, 8), diagonal)
    ends = game.settle(70, fixed=[(20, 8)] * is_fixed)
    costs = game.model.costs_to((20, 8))
    taken = sorted(costs[[*map(game.model.index, ends)]])
    assert taken == pytest.approx(sorted(costs)[is_fixed:][:42])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("diagonal", ["never", "no_corners"])
def test_gatherings_that_overlap_come_to_rest(diagonal, seed):
    cells = np.random.default_rng(seed).permutation([*np.ndindex(16, 16)])[:60]
    goals = [(7, 7), (9, 8), (7, 10)]
    ends = Game(field(16, 16), cells, goals * 20, diagonal, seed).settle(100)
    for number, goal in enumerate(goals):
        assert goal in ends[number::3]


def test_an_agent_gets_through_a_gathering():
    game = Game(field(21, 3), [(x, y) for x in range(5, 11) for y in range(3)], [(10, 1)] * 18)
    game.settle(15)
    game.positions, game.goals = np.vstack([game.positions, (0, 1)]), [*game.goals, (20, 1)]
    assert game.settle(40)[-1] == (20, 1)


def test_an_agent_at_its_goal_steps_aside_and_goes_back():
    game = Game("####.####/.........", [(4, 1), (0, 1)], [(4, 1), (8, 1)])
    assert game.run(20) == 8


def test_nobody_is_pushed_over_a_ledge_with_no_way_back():
    grid = Grid.from_text(".....\n##.##", diagonal="never")
    grid.close_edge((2, 1), (2, 0), two_way=False)
    traffic, positions = Traffic(grid), [(2, 0), (0, 0)]
    for _ in range(40):
        positions = traffic.step(positions, [(2, 0), (4, 0)])
        assert (positions[:, 1] == 0).all()


def test_an_agent_makes_way_on_a_one_way_ring_by_going_round():
    edges = [(node, (node + 1) % 12) for node in range(12)] + [(6, 12)]
    traffic = Traffic(Graph([(node, 0) for node in range(13)], edges, directed=True))
    positions = [4, 0]
    for _ in range(30):
        positions = traffic.step(positions, [4, 12])
    assert positions.tolist() == [4, 12]


def test_those_that_are_cut_off_wait_at_the_closest_nodes_until_a_door_opens():
    game = Game("....#../....#../....#..", [(0, 0), (0, 2), (0, 1)], [(6, 0), (6, 2), (5, 2)])
    ends = game.settle(10)
    assert ends[0] == (3, 0)
    assert (3, 2) in ends[1:]
    game.set_cost((4, 1), 1)
    game.run(10)


def test_agents_take_each_side_of_a_goal_that_is_blocked():
    text = "......./......./......./...#.../......./......./......."
    game = Game(text, [(0, 3), (6, 3), (3, 0), (3, 6)], (3, 3))
    assert game.settle(2) == [(2, 3), (4, 3), (3, 2), (3, 4)]


def test_agents_turn_round_as_soon_as_a_door_far_ahead_is_shut():
    text = "/".join(["." * 40, "." + "#" * 38 + ".", "." * 40])
    game = Game(text, [(3, 0), (2, 0)], [(39, 0), (38, 0)])
    game.step()
    game.set_cost((30, 0), math.inf)
    assert game.run(60) <= 4 + 2 + 39 + 2 + 2


@pytest.mark.parametrize("goals", [[(8, 1), (7, 1)], (8, 1)])
def test_agents_go_round_a_node_that_stays_fixed(goals):
    game = Game(TWO_DOORS, [(0, 1), (1, 1)], goals)
    assert all(x > 4 for x, _ in game.settle(24, fixed=[(4, 1)]))


def test_an_agent_on_a_fixed_node_skips_its_turn():
    game = Game(".....", [(1, 0), (0, 0)], [(4, 0), (3, 0)])
    assert [game.step([(1, 0)]), game.step(), game.step([(1, 0)])] == [0, 2, 1]


def test_opposed_streams_take_a_door_each():
    left = [(x, y) for x in range(3) for y in range(7)]
    right = [(8 - x, y) for x, y in left]
    assert Game(TWO_DOORS, left + right, right + left).run(200) < 70


def test_a_profile_prices_the_terrain():
    grid = Grid.from_terrain([[0, 1, 0], [0, 0, 0]], {0: 1, 1: 50}, diagonal="never")
    for profile, first in [(None, [0, 1]), (Profile(terrain_costs={1: 1}), [1, 0])]:
        assert Traffic(grid, profile=profile).step([(0, 0)], [(2, 0)]).tolist() == [first]


def test_monsters_close_in_on_a_player_who_moves():
    costs = np.random.default_rng(1).random((25, 40)) > 0.15
    costs[12] = True
    grid = Grid(costs)
    cells = np.argwhere(distance_field(grid, (0, 12)).costs < math.inf)[:, ::-1]
    traffic, monsters, player = Traffic(grid), cells[cells[:, 0] < 6][:50], (20, 12)
    for turn in range(90):
        ahead = (min(player[0] + (turn % 3 == 0), 32), 12)
        player = player if (monsters == ahead).all(axis=1).any() else ahead
        monsters = traffic.step(monsters, player, fixed=[player])
    assert np.hypot(*(monsters - player).T).max() < 6


def test_a_thousand_agents_lose_under_a_twentieth_of_their_turns(data):
    grid = load_map(data / "movingai/dao/den520d.map", diagonal="never")
    cells, random = np.argwhere(grid.costs < math.inf)[:, ::-1], np.random.default_rng(5)
    positions, goals = (random.permutation(cells)[:1000] for _ in range(2))
    traffic, shortest, away = Traffic(grid), find_paths(grid, positions, goals).costs.sum(), 0
    for _ in range(500):
        away += (positions != goals).any(axis=1).sum()
        positions = traffic.step(positions, goals)
    assert (positions == goals).all()
    assert away <= 1.05 * shortest
