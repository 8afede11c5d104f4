"""A crowd as a saved game, and as a replay."""

import copy
import pickle

import numpy as np
import pytest

from pathplugin import Profile, SchedulerConfig, find_path
from tests.crowd.playing import (
    block,
    crowd_on,
    outcomes,
    play,
    road,
    wall_with_gap,
)


def battle():
    grid = wall_with_gap(3)
    grid.add_link((5, 25), (45, 25), 1, duration=3, kind="ferry")
    crowd = crowd_on(grid, node_budget=5000)
    units = crowd.add_many(block(3, 8, 4, 4), speed=5, radius=0.4, team="blue")
    units.pop(3).remove()
    units[0].hold()
    units[1].on_link, units[1].name = lambda *_: None, "ferryman"
    units[1].position = 5.5, 25.5
    orders = [
        units[1].go_to((47, 25)),
        units[2].go_to(units[1], within=3),
        crowd.move(units[3:9], (40, 8), formation="keep"),
        crowd.move(units[9:], (40, 18)),
        crowd.move(units[9:], (30, 18), queue=True),
    ]
    orders[0].add_done_callback(lambda _: None)
    play(crowd, frames=70, dt=1 / 144)
    return {"orders": orders, "units": units, "crowd": crowd, "grid": grid}


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]
)
@pytest.mark.parametrize("first", ["orders", "units", "crowd"])
def test_copies_of_a_game_carry_on_with_its_orders_exactly_alike(duplicate, first):
    game, tracks = battle(), []
    for saved in [duplicate({first: game[first]} | game) for _ in range(2)]:
        crowd, units = saved["crowd"], saved["units"]
        assert (crowd.units, crowd.scheduler.world) == (units, saved["grid"])
        assert crowd.scheduler.config == SchedulerConfig(node_budget=5000)
        assert np.array_equal(crowd.positions, game["crowd"].positions)
        assert (units[0].holding, units[0].team, units[1].name) == (True, "blue", "ferryman")
        assert (units[1].link, units[1].on_link) == (game["units"][1].link, None)
        assert units[1].link.kind == "ferry"
        assert units[-1].order is saved["orders"][3]
        tracks.append(play(crowd, *saved["orders"], dt=0.05, seconds=30))
        assert outcomes(*saved["orders"]) == {"arrived"}
        assert crowd.add((1, 1), speed=1).position == (1, 1)
    assert np.array_equal(*tracks)
    assert outcomes(*game["orders"]) == {"under way"}


def test_orders_that_have_ended_and_units_that_are_gone_are_saved_as_such():
    crowd = crowd_on(road())
    unit = crowd.add((0, 0), speed=50)
    orders = [unit.go_to((x, 0)) for x in (100, 200)]
    orders[1].cancel(), unit.remove()
    unit, (replaced, cancelled) = pickle.loads(pickle.dumps((unit, orders)))
    assert (replaced.result(), cancelled.cancelled()) == ("replaced", True)
    assert (unit.removed, unit.position, unit.speed) == (True, (0, 0), 50)


def test_saving_and_looking_up_paths_do_not_change_a_game():
    def looks(game):
        find_path(game["grid"], (1, 1), (48, 28), profile=Profile(clearance=0.7))
        game["crowd"].routes(), game["crowd"].near((9, 9), 9)

    plain, watched = battle(), battle()
    pickle.dumps(watched)
    assert np.array_equal(
        play(plain["crowd"], frames=200),
        play(watched["crowd"], frames=200, each_frame=lambda: looks(watched)),
    )


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_world_may_hold_its_own_crowd(clone):
    crowd = crowd_on(level := wall_with_gap(3))
    level.crowd, level.hero = crowd, crowd.add((5.5, 5.5), speed=5)
    level.order = level.hero.go_to((9.5, 5.5))
    saved = clone(level)
    assert (saved.crowd.scheduler.world, vars(saved).keys()) == (saved, vars(level).keys())
    for _ in range(60):
        saved.crowd.scheduler.tick()
        saved.crowd.update(1 / 30)
    assert (saved.order.result(), saved.hero.position) == ("arrived", (9.5, 5.5))
