"""Random scenes of polygons, and an oracle for them: a visibility graph, by brute force."""

import math
import os

import numpy as np
import pytest
import shapely
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

from pathplugin import NavMesh

SIDE = 20
OUTLINE = [(0, 0), (SIDE, 0), (SIDE, SIDE), (0, SIDE)]
GLUE = 1e-8  # obstacles are grown by this, so that no line passes between two that touch


def box(left, bottom, right, top):
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def turned(points, angle):
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.asarray(points, float) @ [[cosine, sine], [-sine, cosine]]


def clean_obstacle(rng):
    width, height = rng.uniform(0.2, 4), rng.uniform(0.2, 1.5)
    return turned(box(-width, -height, width, height), rng.uniform(0, 3)) + rng.uniform(0, SIDE, 2)


def dirty_obstacle(rng):
    """On whole coordinates, so that they often touch, line up, repeat and have no area."""
    corner = rng.integers(-1, SIDE, 2)
    if rng.random() < 0.6:
        return np.array(box(*corner, *(corner + rng.integers(0, 6, 2))), float)
    return corner + rng.integers(0, 6, (3, 2)).astype(float)


def hull(points):
    return shapely.MultiPoint(np.asarray(points)).convex_hull


class Oracle:
    def __init__(self, outline, obstacles, links=()):
        """Obstacles are convex, or Shapely's. `links` are one-way: two points and a cost."""
        shapes = [each if hasattr(each, "wkb") else hull(each) for each in obstacles]
        shapes = [shape for shape in shapes if shape.length]
        grown = shapely.buffer(shapes, GLUE, cap_style="square", join_style="mitre", mitre_limit=20)
        ground = outline if hasattr(outline, "wkb") else shapely.Polygon(outline)
        self.ground = ground.difference(shapely.union_all(grown))
        self._roomy = self.ground.buffer(GLUE / 4, join_style="mitre")
        self._lenient = self.ground.buffer(40 * GLUE)
        shapely.prepare(self._roomy)
        self.links = [link for link in links if self.is_open(link[0]) and self.is_open(link[1])]
        ends = np.reshape([link[:2] for link in self.links], (-1, 2))
        corners = np.unique(shapely.get_coordinates(self.ground), axis=0)
        self.nodes = np.concatenate([ends, corners])
        costs = self.legs(self.nodes, self.nodes)
        for index, (_, _, cost) in enumerate(self.links):
            costs[2 * index, 2 * index + 1] = min(costs[2 * index, 2 * index + 1], cost)
        self._between = dijkstra(csgraph_from_dense(costs, null_value=np.inf))

    def is_open(self, point):
        return self._roomy.covers(shapely.Point(point))

    def legs(self, points, others):
        ends = np.stack(np.broadcast_arrays(points[:, None], others[None]), axis=2)
        lengths = np.linalg.norm(ends[:, :, 0] - ends[:, :, 1], axis=-1)
        is_clear = shapely.covers(self._roomy, shapely.linestrings(ends)) | (lengths == 0)
        return np.where(is_clear, lengths, np.inf)

    def distances(self, start, goals):
        start, goals = np.array([start], float), np.array(goals, float).reshape(-1, 2)
        to_nodes = (self.legs(start, self.nodes).T + self._between).min(axis=0, initial=np.inf)
        onward = (self.legs(goals, self.nodes) + to_nodes).min(axis=1, initial=np.inf)
        return np.minimum(onward, self.legs(start, goals)[0])

    def nearest(self, point, parts):
        """Every point of some polygons that is nearest to another, and the distance."""
        if any(part.covers(shapely.Point(point)) for part in parts):
            return np.array([point], float), 0.0
        rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(parts)]
        a, b = (np.concatenate([ring[k : len(ring) - 1 + k] for ring in rings]) for k in (0, 1))
        along = ((point - a) * (b - a)).sum(1) / np.maximum(((b - a) ** 2).sum(1), 1e-300)
        feet = a + (b - a) * along.clip(0, 1)[:, None]
        gaps = np.linalg.norm(feet - point, axis=1)
        return feet[gaps <= gaps.min() + 4 * GLUE], gaps.min()

    def reachable(self, starts):
        parts = shapely.get_parts(self.ground)
        inside = shapely.get_coordinates(shapely.point_on_surface(parts))
        return parts[np.min([self.distances(start, inside) for start in starts], axis=0) < np.inf]

    def answer(self, start, goal):
        """The cost of the path that is owed, and how far from the goal it ends."""
        starts, way_out = self.nearest(start, shapely.get_parts(self.ground))
        ends, gap = self.nearest(goal, self.reachable(starts))
        return way_out + min(self.distances(each, ends).min() for each in starts), gap

    def check(self, path, start, goal):
        cost, gap = self.answer(start, goal)
        assert path.cost == pytest.approx(cost, rel=1e-6, abs=1e-6)
        assert math.dist(path.waypoints[-1], goal) == pytest.approx(gap, abs=1e-6)
        assert (path.status == "complete") == (gap < 1e-6)
        self.check_walkable(path, start)

    def check_walkable(self, path, start):
        points, total = path.waypoints, 0.0
        assert tuple(points[0]) == tuple(start)
        for index in range(len(points) - 1):
            a, b = points[index : index + 2]
            if index in path.links:
                ways = [c for p, q, c in self.links if math.dist(p, a) + math.dist(q, b) < 1e-6]
                total += min(ways)
            else:
                is_way_out = index == 0 and not self._lenient.covers(shapely.Point(a))
                assert self._lenient.covers(shapely.LineString([b if is_way_out else a, b]))
                total += math.dist(a, b)
        assert path.cost == pytest.approx(total)


class Scene:
    """A random mesh, and the same polygons for the oracle."""

    def __init__(self, seed, links=0):
        self.rng = rng = np.random.default_rng(seed)
        self.is_dirty = seed % 2
        self.obstacles = dict(enumerate(self.obstacle() for _ in range(rng.integers(4, 14))))
        self.mesh, self.links = NavMesh(OUTLINE, self.obstacles.values()), []
        for _ in range(links):
            self.link()

    def obstacle(self):
        return (dirty_obstacle if self.is_dirty else clean_obstacle)(self.rng)

    def point(self):
        return tuple(self.rng.uniform(0, SIDE, 2).tolist())

    def link(self):
        a, b, cost, two_way = (
            self.point(),
            self.point(),
            self.rng.uniform(0, 5),
            len(self.links) % 3,
        )
        self.mesh.add_link(a, b, cost, two_way=bool(two_way))
        self.links += [(a, b, cost), (b, a, cost)][: 1 + bool(two_way)]

    def edit(self):
        if self.rng.random() < len(self.obstacles) / 18:
            handle = int(self.rng.choice([*self.obstacles]))
            self.mesh.remove_obstacle(handle)
            del self.obstacles[handle]
        else:
            polygon = self.obstacle()
            self.obstacles[self.mesh.add_obstacle(polygon)] = polygon

    def oracle(self):
        return Oracle(OUTLINE, self.obstacles.values(), self.links)


def seeds(count):
    return range(count * int(os.environ.get("PATHPLUGIN_EXAMPLES", 120)) // 120)
