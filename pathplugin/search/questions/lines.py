"""Questions about straight lines."""

from collections.abc import Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.jit import Int32, Span, entry
from pathplugin.runtime import checks
from pathplugin.search.questions.asking import own_answers, paired, shaped_indices, view_of
from pathplugin.topology.lattice import Lattice
from pathplugin.topology.numbering import Node, Nodes, Numbering
from pathplugin.topology.rays import FARTHEST, TOO_LONG, cast
from pathplugin.topology.sight import NEEDS_CELLS, NOTHING, sees
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.world import World

_ROWS_FOLDED = 12_000  # beyond a floor's border


class Hit(NamedTuple):
    """Where a ray meets a wall, in world coordinates."""

    point: tuple[float, ...]
    normal: tuple[float, ...]
    """A unit vector out of the wall. If the ray starts inside one, it points back along the ray."""
    node: Node
    """The blocked cell, or the cell behind a thin wall."""


class Hits(Sequence[Hit | None]):
    """A `Hit` or None for each ray, made as it is read, and arrays of all of them.

    Where `hit` is False, `point` and `normal` are NaN, and `node` is -1.
    """

    def __init__(
        self, point: NDArray[np.float64], normal: NDArray[np.float64], node: Nodes
    ) -> None:
        self.point, self.normal, self.node = point, normal, node
        self.hit: NDArray[np.bool_] = ~np.isnan(point[:, 0])

    def __len__(self) -> int:
        return len(self.hit)

    @overload
    def __getitem__(self, index: int) -> Hit | None: ...
    @overload
    def __getitem__(self, index: slice) -> "Hits": ...
    def __getitem__(self, index: int | slice) -> "Hit | Hits | None":
        parts = self.point[index], self.normal[index], self.node[index]
        if isinstance(index, slice):
            return Hits(*parts)
        return Hit(*(tuple(part.tolist()) for part in parts)) if self.hit[index] else None

    def __repr__(self) -> str:
        return f"<Hits: {self.hit.sum()} of {len(self)} rays>"


def line_of_sight(
    world: World, a: ArrayLike, b: ArrayLike, *, profile: Profile | None = None
) -> Any:
    """Whether the line between two cells' centres is clear. Either may be an array of cells.

    It must touch no blocked cell, bar its ends, and no edge that is closed both ways.
    """
    if own := own_answers(world):
        return own.line_of_sight(world, a, b, profile)
    topology, numbering = _cells_of(world, profile, "line_of_sight"), world.numbering
    if numbering.is_one(a) and numbering.is_one(b):
        return _sees_one(topology, numbering.index(a), numbering.index(b))
    nodes, targets = paired(shaped_indices(world, a), shaped_indices(world, b))
    answers = np.empty(nodes.shape, np.bool_)
    _see_each(topology, nodes, targets, answers)
    return answers


def raycast(world: World, from_point: Any, to_point: Any, *, profile: Profile | None = None) -> Any:
    """The first `Hit` on the way between two points, or None; for arrays of points, `Hits`.

    The points are in world coordinates. Outside the world there is nothing to hit.
    """
    if own := own_answers(world):
        return own.raycast(world, from_point, to_point, profile)
    topology, numbering = _cells_of(world, profile, "raycast"), world.numbering
    axes = topology.NODE_LENGTH
    if type(from_point) is type(to_point) is tuple and len(from_point) == len(to_point) == axes:
        ends = from_point + to_point if axes == 3 else (*from_point, 0.0, *to_point, 0.0)
        try:
            node, x, y, normal_x, normal_y = _cast_one(topology, *ends)
        except (TypeError, ValueError, OverflowError):
            node = TOO_LONG  # the checks below say what is wrong
        if node == NOTHING:
            return None
        if node != TOO_LONG:
            point = (x, y) if axes == 2 else (x, y, float(ends[2]))
            return Hit(point, (normal_x, normal_y), numbering.describe(node))
    starts, stops = paired(
        checks.points("from_point", from_point, axes), checks.points("to_point", to_point, axes)
    )
    hits = _cast_all(topology, numbering, starts.reshape(-1, axes), stops.reshape(-1, axes))
    return hits[0] if starts.ndim == 1 else hits


def _cells_of(world: World, profile: Profile | None, question: str) -> Any:
    if world.is_graph:
        raise ValueError(f"{question} {NEEDS_CELLS}")
    return view_of(world, profile).topology


def _cast_all(
    topology: Lattice, numbering: Numbering, starts: NDArray[np.float64], ends: NDArray[np.float64]
) -> Hits:
    if (starts[:, 2:] != ends[:, 2:]).any():
        raise ValueError("a ray stays on one floor, so from_point and to_point must share theirs")
    if starts.shape[1] == 3:  # folding would bend a ray that ends far away
        rows = abs(ends - starts)[:, 1:2] / (_ROWS_FOLDED * topology.placement.pitch_y)
        ends = np.where(rows > 1, starts + (ends - starts) / rows.clip(1), ends)
    points, normals, indices = topology.fold(starts), topology.fold(ends), np.empty(len(ends), "i4")
    _cast_each(topology, points, normals, indices)
    if indices.min(initial=0) == TOO_LONG:
        raise ValueError(
            f"a ray must start within {FARTHEST:,.0f} cells of the grid, and be no longer than "
            "that where the grid wraps"
        )
    nodes = numbering.nodes(indices)
    nodes[np.flatnonzero(indices == NOTHING)] = -1
    return Hits(topology.unfold(points), normals, nodes)


@entry
def _sees_one(world: Lattice, node: int, target: int) -> bool:
    return sees(world, node, target)


@entry
def _see_each(world: Lattice, nodes: Span[Int32], targets: Span[Int32], seen: Span[bool]) -> None:
    for index in range(len(seen)):
        seen[index] = sees(world, nodes[index], targets[index])


@entry
def _cast_one(
    world: Lattice, x: float, y: float, floor: float, to_x: float, to_y: float, to_floor: float
) -> tuple[int, float, float, float, float]:
    lift = world.lift_of(floor, y)
    if lift != world.lift_of(to_floor, to_y):
        return TOO_LONG, x, y, 0.0, 0.0
    hit = cast(world, x, y + lift, to_x, to_y + lift)
    return hit.node, hit.x, hit.y - lift, hit.normal_x, hit.normal_y


@entry
def _cast_each(world: Lattice, starts: Span[float], ends: Span[float], nodes: Span[Int32]) -> None:
    """Each start is replaced by the point of its hit, and each end by the normal."""
    for index in range(len(nodes)):
        x, y = 2 * index, 2 * index + 1
        hit = cast(world, starts[x], starts[y], ends[x], ends[y])
        nodes[index], starts[x], starts[y], ends[x], ends[y] = hit
