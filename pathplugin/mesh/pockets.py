"""Dead ends, which a shortest path enters only if it starts or ends there.

Triangles with one neighbour and no link are peeled off until none is left. They form trees, and
are numbered so that each branch, a *pocket*, is a range of numbers. Along ragged walls, that is
most of a mesh. An edit dissolves the pockets that it touches, and leaves their other branches.
"""

import numpy as np

from pathplugin.jit import Int32, Span, Struct, entry, kernel, struct
from pathplugin.mesh.records import (
    FIRST_LINK_END,
    NO_CORNER,
    UNUSED,
    WALL,
    Mesh,
    previous_edge,
    triangle_of,
)
from pathplugin.runtime.memory import zeros
from pathplugin.runtime.tasks import Meter, Steps

_BELOW, _ABOVE = -1, 1 << 30  # every number
_TRIANGLES_PER_WORK = 6


@struct
class Range(Struct):
    low: Int32
    high: Int32

    @kernel
    def meets(self, low: int, high: int) -> bool:
        return (self.low <= high) & (self.high >= low)

    @kernel
    def clear(self) -> None:
        """It then meets only a range that is full."""
        self.low, self.high = _ABOVE, _BELOW

    @kernel
    def fill(self) -> None:
        self.low, self.high = _BELOW, _ABOVE


@struct
class _Twig(Struct):
    number: Int32  # `_BELOW` if it is in no pocket
    size: Int32  # of its pocket; later, of the part of that which its children have not taken
    neighbours: Int32  # that have not been peeled
    way_out: Int32  # the half-edge to its parent, or `WALL`


@struct
class PocketTable(Struct):
    """Where there is no pocket, a range is full."""

    beyond: Span[Range]  # the pocket that each half-edge leads into
    around: Span[Range]  # the smallest that holds all of each corner's fan
    twigs: Span[_Twig]  # by triangle
    leaves: Span[Int32]  # in the order of peeling
    leaf_count: int
    numbered: int
    edition: int  # 0 while it cannot be trusted


@struct
class Scope(Struct):
    """The pockets that one search may enter."""

    table: PocketTable
    edition: int  # of the table, or 0 if it may enter all
    starts: Range
    goals: Range
    sought: Range  # one of those: what a look from a point should not miss

    def __init__(self) -> None:
        self.starts, self.goals = Range(), Range()
        self.sought = self.goals

    @kernel
    def reset(self, table: PocketTable, is_used: bool) -> None:
        self.table, self.edition = table, table.edition * is_used
        self.starts.clear()
        self.goals.clear()

    @kernel
    def take_in(self, ends: Range, triangle: int) -> None:
        number = self.table.twigs[triangle].number if self.edition else _BELOW
        if number != _BELOW:
            ends.low, ends.high = min(ends.low, number), max(ends.high, number)

    @kernel
    def has_corner(self, node: int) -> bool:
        if not self.edition:
            return True
        pocket, starts, goals = self.table.around[node], self.starts, self.goals
        return pocket.meets(starts.low, starts.high) | pocket.meets(goals.low, goals.high)


def find_pockets(meter: Meter, mesh: Mesh, table: PocketTable, edition: int) -> Steps[None]:
    count, table.leaf_count, table.numbered = len(mesh.components), 0, 0
    if not len(table.twigs):
        ranges, table.leaves = Range.zeros(0).dtype, zeros(count, np.int32)
        table.beyond, table.around = zeros(3 * count, ranges), zeros(len(mesh.corners), ranges)
        table.twigs = zeros(count, _Twig.zeros(0).dtype)
    yield from meter.sweep(
        count, _TRIANGLES_PER_WORK, lambda *span: _find_leaves(mesh, table, *span)
    )
    yield from meter.sweep(count, _TRIANGLES_PER_WORK, lambda *span: _peel(mesh, table, *span))
    count = table.leaf_count
    yield from meter.sweep(count, _TRIANGLES_PER_WORK, lambda *span: _number(mesh, table, *span))
    table.edition = edition


@entry
def _find_leaves(mesh: Mesh, table: PocketTable, first: int, last: int) -> None:
    for triangle in range(first, last):
        if mesh.components[triangle] != UNUSED:
            twig = table.twigs[triangle]
            twig.number, twig.size, twig.way_out = _BELOW, 1, WALL
            twig.neighbours = 2 * (mesh.link_ends_in[triangle] != 0)
            for index in range(3 * triangle, 3 * triangle + 3):
                twig.neighbours += mesh.edges[index].twin != WALL
                _open_up(table, index, mesh.edges[index].corner)
            _note_leaf(table, triangle)


@entry
def _peel(mesh: Mesh, table: PocketTable, first: int, last: int) -> None:
    """The last triangle of a component that has no holes is left, as its root."""
    while first < min(last, table.leaf_count):
        triangle, first = table.leaves[first], first + 1
        twig = table.twigs[triangle]
        for index in range(3 * triangle, 3 * triangle + 3):
            twin = mesh.edges[index].twin
            if twin != WALL and table.twigs[triangle_of(twin)].way_out == WALL:
                parent, twig.way_out = table.twigs[triangle_of(twin)], index
                parent.size, parent.neighbours = parent.size + twig.size, parent.neighbours - 1
                _note_leaf(table, triangle_of(twin))


@entry
def _number(mesh: Mesh, table: PocketTable, first: int, last: int) -> None:
    """Parents come before their children, which take their numbers from the top down."""
    for index in range(first, last):
        twig = table.twigs[table.leaves[table.leaf_count - 1 - index]]
        if twig.way_out != WALL:
            way_in = mesh.edges[twig.way_out].twin
            parent, pocket = table.twigs[triangle_of(way_in)], table.beyond[way_in]
            if parent.way_out == WALL:
                twig.number, table.numbered = table.numbered, table.numbered + twig.size
            else:
                parent.size -= twig.size
                twig.number = parent.number + parent.size
            pocket.low, pocket.high = twig.number, twig.number + twig.size - 1
            apex = mesh.edges[previous_edge(twig.way_out)].corner
            if apex != NO_CORNER:
                table.around[apex].low, table.around[apex].high = pocket.low, pocket.high


@entry
def dissolve(mesh: Mesh, table: PocketTable, triangles: Span[Int32]) -> None:
    """Those that held some new triangles, or now hold the end of a link."""
    for index in range(len(triangles)):
        twig = table.twigs[triangles[index]]
        twig.number, twig.way_out = _BELOW, WALL
    for index in range(3 * len(triangles)):
        place = 3 * triangles[index // 3] + index % 3
        edge = mesh.edges[place]
        _open_up(table, place, edge.corner)
        if edge.twin != WALL:
            table.beyond[edge.twin].fill()
            if table.twigs[triangle_of(edge.twin)].way_out != edge.twin:
                _dissolve_from(mesh, table, triangle_of(edge.twin))
    for node in range(FIRST_LINK_END, FIRST_LINK_END + len(mesh.link_ends)):
        if mesh.corners[node].edge != UNUSED:
            _dissolve_from(mesh, table, triangle_of(mesh.corners[node].edge))


@kernel
def _dissolve_from(mesh: Mesh, table: PocketTable, triangle: int) -> None:
    twig = table.twigs[triangle]
    while twig.way_out != WALL:
        way_in = mesh.edges[twig.way_out].twin
        _open_up(table, way_in, mesh.edges[previous_edge(twig.way_out)].corner)
        twig.number, twig.way_out = _BELOW, WALL
        twig = table.twigs[triangle_of(way_in)]


@kernel
def _open_up(table: PocketTable, edge: int, corner: int) -> None:
    table.beyond[edge].fill()
    if corner != NO_CORNER:
        table.around[corner].fill()


@kernel
def _note_leaf(table: PocketTable, triangle: int) -> None:
    if table.twigs[triangle].neighbours == 1:
        table.leaves[table.leaf_count] = triangle
        table.leaf_count += 1
