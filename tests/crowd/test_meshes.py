"""Crowds among polygons. Shapely measures how near to them a unit comes."""

import copy

import numpy as np
import pytest
import shapely

from pathplugin import NavMesh, Profile, Within, find_path
from tests.crowd.playing import block, crowd_on, field, outcomes, play, strides, wall_with_gap
from tests.crowd.test_random_games import Game

ROOM = shapely.box(0, 0, 30, 20)


def two_doors(narrow=1.0, wide=3.0, **options):
    """In a wall at x = 15: round y = 10, and at the top."""
    walls = shapely.box(14, 0, 16, 10 - narrow / 2), shapely.box(14, 10 + narrow / 2, 16, 20 - wide)
    return NavMesh(ROOM, walls, **options)


def crates(random, count, scale=1.0):
    boxes = (
        shapely.box(*low, *low + random.uniform(0.1, 4, 2))
        for low in random.uniform(0, 20, (count, 2))
    )
    return [
        shapely.transform(shapely.affinity.rotate(box, random.uniform(0, 90)), lambda p: p * scale)
        for box in boxes
    ]


def gaps(mesh, tracks):
    walls = shapely.union_all([mesh.outline.boundary, *mesh.obstacles.values()])
    return shapely.distance(walls, shapely.points(tracks))


@pytest.mark.parametrize(("radius", "scale"), [(0, 1), (0.5, 1), (0, 1e4), (0.3, 1e-3)])
def test_a_unit_alone_walks_the_shortest_path_at_its_speed(radius, scale):
    random = np.random.default_rng(1)
    mesh = NavMesh(shapely.box(0, 0, 22 * scale, 22 * scale), crates(random, 25, scale))
    profile, crowd = Profile(clearance=radius * scale), crowd_on(mesh)
    for start, goal in random.uniform(0, 22 * scale, (8, 2, 2)):
        start = find_path(mesh, goal, start, profile=profile).waypoints[-1]
        path = find_path(mesh, start, goal, profile=profile)
        unit = crowd.add(start, speed=5 * scale, radius=radius * scale)
        tracks = play(crowd, order := unit.go_to(goal))
        assert gaps(mesh, tracks).min() >= 0.999 * radius * scale
        if path.status == "complete":
            assert (order.result(), unit.position) == ("arrived", pytest.approx(goal))
            assert len(tracks) / 60 == pytest.approx(path.cost / unit.speed, abs=0.05)
        else:
            assert order.result() == "closest"
        unit.remove()


@pytest.mark.parametrize(("least", "through"), [(0, [True, False]), (0.6, [False, False])])
def test_each_unit_uses_the_gaps_that_it_fits(least, through):
    crowd = crowd_on(mesh := two_doors(radius=least))
    units = crowd.add_many([(5, 9), (5, 12)], speed=5, radius=[0.5, 0.9])
    tracks = play(crowd, order := crowd.move(units, (25, 10), formation="keep"))
    assert order.result() == "arrived"
    assert (tracks[..., 1].max(axis=0) < 15).tolist() == through
    assert (gaps(mesh, tracks) >= 0.999 * np.maximum([0.5, 0.9], least)).all()


def test_an_army_files_through_a_gap_and_keeps_off_the_walls():
    crowd = crowd_on(mesh := NavMesh.from_grid(wall_with_gap(3)))
    order = crowd.move(crowd.add_many(block(12, 10, 7, 7), speed=3, radius=0.4), (40, 15))
    assert gaps(mesh, play(crowd, order, dt=0.1, seconds=22)).min() > 0.39
    assert order.result() == "arrived"
    assert np.linalg.norm(crowd.positions - (40, 15), axis=1).max() < 6


def test_obstacles_come_and_go_while_a_unit_walks():
    crowd = crowd_on(mesh := two_doors())
    unit = crowd.add((2, 10), speed=4, radius=0.4)
    order = unit.go_to((28, 10))
    play(crowd, frames=30)
    door = mesh.add_obstacle(shapely.box(14, 9, 16, 11))
    assert play(crowd, frames=90)[-1, 0, 1] > 12
    mesh.remove_obstacle(door)
    assert play(crowd, order)[:, 0, 1].max() < 15
    mesh.add_obstacle(shapely.box(26.5, 8, 29, 12))
    assert gaps(mesh, play(crowd, frames=60)[-1]) == pytest.approx(0.4)


def test_a_unit_that_is_wedged_behind_a_crate_does_not_leave_through_the_wall():
    crowd = crowd_on(mesh := NavMesh(ROOM, [[(15, 0), (15, 17)]]))
    unit = crowd.add((14.9, 10), speed=4, radius=0.5)
    mesh.add_obstacle(shapely.box(11, 8, 14.7, 12))
    tracks = play(crowd, order := unit.go_to((20, 10)))
    assert (order.result(), tracks[:, 0, 1].max() > 17) == ("arrived", True)


@pytest.mark.parametrize(("wide", "outcome"), [(3, "arrived"), (0, "blocked")])
def test_units_go_round_guards_if_there_is_a_way(wide, outcome):
    crowd = crowd_on(two_doors(2.4, wide))
    crowd.add_many([(15, 9.4), (15, 10.6)], speed=1, radius=0.5, team=1)
    squad = crowd.add_many(block(4, 9, 3, 3), speed=4, radius=0.4)
    tracks = play(crowd, order := crowd.move(squad, (25, 10)), dt=0.1, seconds=20)
    assert order.result() == outcome
    assert strides(tracks[:, :2]).max() == 0


def test_a_unit_finds_the_way_out_of_a_horseshoe_of_guards():
    crowd, turns = crowd_on(NavMesh(ROOM)), np.linspace(-2.2, 2.2, 20)
    for guard in crowd.add_many(4 * np.c_[np.cos(turns), np.sin(turns)] + 10, speed=1, radius=0.45):
        guard.hold()
    play(crowd, order := crowd.add((9, 10), speed=4, radius=0.4).go_to((25, 10)), seconds=15)
    assert order.result() == "arrived"


def test_a_range_can_ask_for_sight():
    crowd = crowd_on(mesh := NavMesh(ROOM, [shapely.box(14, 4, 15, 16)], radius=0.5))
    blind, keen = crowd.add_many([(3, 10), (3, 12)], speed=6, radius=0.3)
    orders = blind.go_to((16, 10), within=6), keen.go_to((16, 12), within=6, in_sight=True)
    play(crowd, *orders)
    assert outcomes(*orders) == {"arrived"}
    assert blind.position == pytest.approx((10, 10), abs=1e-3)
    assert not shapely.LineString([keen.position, (16, 12)]).crosses(mesh.obstacles[0])


def test_a_link_takes_its_time_in_a_saved_game_too():
    mesh, taken = two_doors(0, 0), []
    mesh.add_link((13.9, 5), (17, 6), 1, duration=1, kind="hatch")
    unit = (crowd := crowd_on(mesh)).add((10, 5), speed=6, radius=0.4)
    unit.on_link = lambda _, *ends: taken.append(ends)
    order = unit.go_to((20, 6))
    play(crowd, frames=60)
    crowd, unit, order = copy.deepcopy((crowd, unit, order))
    assert (unit.link.kind, [unit.link.ends]) == ("hatch", taken)
    assert taken == [((13.9, 5), (17, 6))]
    play(crowd, order)
    assert (order.result(), unit.position) == ("arrived", (20, 6))


def test_what_a_mesh_cannot_mean_is_refused():
    crowd = crowd_on(two_doors())
    with pytest.raises(ValueError, match="outside the mesh"):
        crowd.add((40, 5), speed=1)
    with pytest.raises(ValueError, match="needs a grid"):
        crowd.add((4, 5), speed=1, profile=Profile(size=2))
    with pytest.raises(ValueError, match="no meaning on a mesh"):
        crowd.add((4, 5), speed=1).go_to((6, 6), algorithm="bfs")


class MeshGame(Game):
    def make_world(self, kind, seed):
        return NavMesh(shapely.box(0, 0, 22, 22), crates(self.random, 10), radius=seed % 3 / 10)

    def edit(self):
        mesh, chance = self.crowd.scheduler.world, self.random.random()
        if chance < 0.15:
            mesh.add_link(self.point(), self.point(), 1, duration=self.pick([0, 0.5]))
        elif chance < 0.2 and mesh.links:
            mesh.remove_link(*mesh.links[0][:2])
        elif chance < 0.6 and mesh.obstacles:
            mesh.remove_obstacle(self.pick([*mesh.obstacles]))
        else:
            mesh.add_obstacle(*crates(self.random, 1))


@pytest.mark.parametrize("seed", range(4))
def test_in_a_random_game_every_order_ends_and_all_come_to_rest(seed):
    game = MeshGame(NavMesh, seed)
    ends = game.play_out()
    solid = shapely.union_all([*game.crowd.scheduler.world.obstacles.values()]).buffer(-1e-9)
    assert not shapely.contains_xy(solid, ends).any()


@pytest.mark.parametrize("edge", [14.25, 14.6, 15, 15.1])
@pytest.mark.parametrize("radius", [0, 0.4])
def test_a_unit_that_is_built_beside_or_over_is_not_put_through_another_wall(edge, radius):
    mesh = NavMesh(ROOM, [shapely.box(15, 0, 15.2, 20)])
    crowd = crowd_on(mesh)
    unit = crowd.add((14.5, 10), speed=5, radius=radius)
    mesh.add_obstacle(shapely.box(11, 7, edge, 13))
    for _ in range(200):
        crowd.scheduler.tick()
        crowd.update(1 / 60)
        assert unit.position[0] < 15


@pytest.mark.parametrize("gap", [0.998, 1, 1.002])
def test_no_unit_gets_through_a_gap_beside_a_corner_that_searches_find_closed(gap):
    mesh = NavMesh(ROOM, [[(14.1, 0), (22, 0), (15, 20 - gap)]])
    crowd, goal = crowd_on(mesh), (15.6, 19.5)
    assert find_path(mesh, (9, 19), goal, profile=Profile(clearance=0.5)).reason == "unreachable"
    units = crowd.add_many(block(9, 15, 3, 3), speed=5, radius=0.5)
    tracks = play(crowd, crowd.move(units, goal), seconds=10)
    for unit in units:
        unit.push((20, 5))
    assert max(tracks[..., 0].max(), play(crowd, frames=60)[..., 0].max()) < 15.1


def test_a_unit_sent_twice_to_a_goal_behind_two_walls_that_touch_stays_on_its_side():
    crowd = crowd_on(NavMesh(ROOM, [shapely.box(0, 10, 10, 20), shapely.box(10, 0, 30, 10)]))
    unit = crowd.add((8, 7), speed=9)
    for _ in range(2):
        play(crowd, order := unit.go_to((11, 11)))
        assert (order.result(), unit.position) == ("closest", pytest.approx((10, 10)))


def test_a_unit_of_a_new_radius_sets_off_while_ticks_build_its_inset():
    mesh = NavMesh(shapely.box(-3, -3, 27, 27), crates(np.random.default_rng(2), 30))
    unit = (crowd := crowd_on(mesh)).add((-2, -2), speed=9, radius=0.3)
    assert not mesh.views.kept(Profile(clearance=0.3)).is_filled
    tracks = play(crowd, order := unit.go_to((26, 26)))
    assert (order.result(), gaps(mesh, tracks).min() > 0.299) == ("arrived", True)


def test_a_unit_that_waits_for_its_inset_takes_no_gap_that_will_be_closed():
    mesh = NavMesh(ROOM, [[(14, 0), (22, 0), (15, 9.4995)], [(14, 20), (22, 20), (15, 10.5005)]])
    unit = (crowd := crowd_on(mesh)).add((12, 10), speed=9, radius=0.5)
    order = unit.go_to((18, 10))
    for _ in range(60):
        crowd.update(1 / 60)
    play(crowd, order)
    assert find_path(mesh, (12, 10), (18, 10), profile=Profile(clearance=0.5)).reason
    assert (order.result(), unit.position[0] < 15) == ("closest", True)


def test_a_point_in_a_wall_is_in_sight_from_where_a_search_ends():
    mesh = NavMesh(ROOM, [shapely.box(10, 5, 20, 15) - shapely.box(12, 10, 20, 10.4)])
    goal, crowd = (13, 9.8), crowd_on(mesh)
    sought, profile = Within(goal, 4, in_sight=True), Profile(clearance=0.5)
    assert find_path(mesh, (3, 3), sought, profile=profile).status == "complete"
    play(
        crowd, order := crowd.add((3, 3), speed=9, radius=0.5).go_to(goal, within=4, in_sight=True)
    )
    assert order.result() == "arrived"


def test_a_unit_on_the_very_edge_of_a_turned_wall_gains_its_clearance():
    crowd = crowd_on(mesh := NavMesh(ROOM, [[(3, 2), (27, 9), (4, 17)]]))
    edge = np.linspace((3, 2), (27, 9), 14)[1:-1]
    crowd.add_many(edge, speed=5, radius=0.4)
    assert gaps(mesh, play(crowd, frames=40)[-1]).min() > 0.399


def thin_wall(kind):
    """Along x = 15, from the top down to y = 10."""
    if kind == "line":
        return NavMesh(ROOM, [[(15, 10), (15, 20)]])
    grid = field(30, 20)
    grid.close_edge([(14, y) for y in range(10, 20)], [(15, y) for y in range(10, 20)])
    return grid if kind == "grid" else NavMesh.from_grid(grid)


@pytest.mark.parametrize("kind", ["line", "from_grid", "grid"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"acceleration": 10}, {"turn_rate": 6}, {"driven": True}, {"radius": 0.4, "clearance": 0}],
    ids=str,
)
def test_units_with_no_clearance_turn_round_the_tip_of_a_thin_wall(kind, settings):
    crowd, random = crowd_on(thin_wall(kind)), np.random.default_rng(0)
    units = crowd.add_many(random.uniform((10, 11), (14.8, 17), (8, 2)), speed=5, **settings)
    goals = np.c_[15.5 + np.arange(8) % 2 * 2, 12 + np.arange(8) // 2 * 2]
    orders = [unit.go_to(goal) for unit, goal in zip(units, goals, strict=True)]

    def drive():
        for unit in units if "driven" in settings else ():
            unit.position = np.add(unit.position, np.divide(unit.desired_velocity, 60))

    tracks = play(crowd, *orders, seconds=8, each_frame=drive)
    assert outcomes(*orders) == {"arrived"}
    assert np.linalg.norm(tracks[-1] - goals, axis=1).max() < 0.5
    assert tracks[..., 1].min(axis=0).max() < 10.1  # none went through it


@pytest.mark.parametrize("offset", [0, 1e5, 1e7])
def test_a_range_is_reached_where_its_rim_meets_a_wall(offset):
    outline, house = shapely.transform([ROOM, shapely.box(8, 4, 20, 14)], lambda p: p + offset)
    crowd = crowd_on(NavMesh(outline, [house]))
    goals = np.random.default_rng(0).uniform((14, 11.2), (17, 13), (20, 2)) + offset
    units = crowd.add_many(np.full((20, 2), (4, 13)) + offset, speed=8)
    orders = [unit.go_to(goal, within=3) for unit, goal in zip(units, goals, strict=True)]
    away = np.linalg.norm(play(crowd, *orders, seconds=5)[-1] - goals, axis=1)
    assert outcomes(*orders) == {"arrived"}
    assert 2.999 < away.min() <= away.max() <= 3
