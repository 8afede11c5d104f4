"""`format_1` holds files that the first release wrote, and the answers that it gave for them."""

import copy
import json
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

from pathplugin import (
    AnyOf,
    Graph,
    Grid,
    HexGrid,
    PathResult,
    Profile,
    SchedulerConfig,
    distance_field,
    find_path,
)
from pathplugin.worlds import stored
from tests.scenes import SCENES, seeds

FOLDER = Path(__file__).parent / "format_1"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
PICKLES = sorted(file.name for file in FOLDER.glob("*.pickle"))


def opened(name):
    file = FOLDER / name
    return SchedulerConfig.load(file) if file.suffix == ".toml" else pickle.loads(file.read_bytes())


def ask(thing):
    match thing:
        case Grid() | HexGrid():
            cells = [(x, y) for y in range(thing.height) for x in range(thing.width)]
            terrains = [*map(thing.terrain_at, cells)]
            swimmer = Profile(terrain_costs=dict.fromkeys({"land", "~"} & {*terrains}, 2))
            goal, names = AnyOf(cells[::11]), [*map(str, terrains)]
            fields = [distance_field(thing, goal, profile=who).costs for who in (None, swimmer)]
            return [type(thing).__name__, thing.costs, thing.to_world(cells), names, *fields]
        case Graph():
            closed = distance_field(thing, 1).costs
            thing.open_edge(0, 1)
            return [thing.positions, closed, distance_field(thing, 1).costs]
        case Profile():
            return [thing.size, sorted(thing.terrain_costs.items())]
        case SchedulerConfig():
            return [thing.node_budget, thing.time_budget_ms, thing.policy, thing.max_pending]
        case PathResult():
            labels = [str(thing.status), str(thing.reason)]
            return [*labels, thing.nodes, thing.waypoints, thing.links, thing.cost]
    return [find_path(Grid(np.ones((9, 14))), (0, 0), thing).cost]


def answers(thing):
    text = json.dumps(ask(thing), default=np.ndarray.tolist)
    return json.loads(text, parse_float=lambda number: round(float(number), 5))


@pytest.mark.parametrize("name", ANSWERS)
def test_files_of_the_first_release_open_whole_and_can_be_stored_again(name):
    assert answers(opened(name)) == ANSWERS[name]
    assert answers(pickle.loads(pickle.dumps(opened(name)))) == ANSWERS[name]


@pytest.mark.parametrize("name", PICKLES)
def test_a_pickle_names_one_public_class_and_otherwise_only_numpy(name):
    thing = opened(name)
    operations = pickletools.genops(pickle.dumps(thing, 3))
    named = {argument for operation, argument, _ in operations if operation.name == "GLOBAL"}
    ours = {name for name in named if not name.startswith("numpy")}
    assert ours == {f"pathplugin {type(thing).__name__}"}


@pytest.mark.parametrize("name", PICKLES)
def test_a_newer_format_is_refused(name, monkeypatch):
    thing = opened(name)
    with monkeypatch.context() as patch:
        patch.setattr(stored, "FORMAT", stored.FORMAT + 1)
        data = pickle.dumps(thing)
    with pytest.raises(ValueError, match="newer pathplugin"):
        pickle.loads(data)


@pytest.mark.parametrize("make_scene", SCENES.values(), ids=SCENES)
@given(seed=seeds)
def test_an_edited_world_is_stored_whole_and_edited_on(make_scene, seed):
    scene = make_scene(seed)
    for duplicate in (copy.copy, lambda world: pickle.loads(pickle.dumps(world))):
        for _ in range(3):
            scene.edit()
        scene.world = duplicate(scene.world)
    scene.edit()
    start, goal = scene.node(), scene.goal()
    scene.model.check(find_path(scene.world, start, goal), start, goal)


class Level(Grid):
    def __init__(self, title):
        super().__init__([[1, 2]], cell_size=8)
        self.title = title


def test_a_games_own_class_and_attributes_come_along():
    level = copy.deepcopy(Level("cave"))
    assert (type(level), level.title, level.cell_size) == (Level, "cave", (8, 8))
