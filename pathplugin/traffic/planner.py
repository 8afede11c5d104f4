"""A turn from the agents' nodes to their next ones, as a task that can pause.

The board is sound between any two calls of a kernel, and each sweep starts afresh. So a turn that
is interrupted or cancelled leaves nothing to mend.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.accelerators.components import Components
from pathplugin.accelerators.landmarks.upkeep import Landmarks
from pathplugin.engine import workspace
from pathplugin.engine.best_first import FOUND, PAUSED
from pathplugin.engine.workspace import Workspace
from pathplugin.jit import load_entries
from pathplugin.runtime.memory import zeros
from pathplugin.runtime.tasks import CALL_WORK, Meter, Steps
from pathplugin.topology.base import PAGE_SIZE, Box, Topology
from pathplugin.topology.numbering import NO_NODES, Nodes
from pathplugin.traffic import closest, keeping, moves, routing, sweeps
from pathplugin.traffic.records import LANES, NOBODY, STALE, Board, Guide, Mover, Spot

_ROUNDS = 4  # in the last, each lost agent has a search of its own
# How many nodes a turn may spend on guides that are only doubted: at least, and for each agent.
_ALLOWANCE, _ALLOWANCE_EACH = 8192, 24
_ITEMS_PER_WORK, _SEARCH_WORK = 16, 6 * CALL_WORK
# Landmarks are placed when a turn's searches are likely to expand each node this many more times.
_LANDMARKS_PRICE, _SAMPLE = 12, 8

Arrays = tuple[NDArray[np.int64], NDArray[np.float64], Nodes]


class Planner:
    def __init__(self, world: Topology, seed: int) -> None:
        self.board = board = Board(turn=1, seed=seed, unit=world.typical_cost, scale=world.min_cost)
        board.movers, board.guides, board.spots = Mover.zeros(0), Guide.zeros(1), Spot.zeros(0)
        board.fixed, board.flows = NO_NODES, np.empty(0, np.int16)
        self.arrays: dict[int, Arrays] = {}  # kernels hold only the addresses of these
        self._closest = closest.Closest(box=Box(), extent=Box())
        self.world = world
        self.fit(0)
        load_entries(type(world), "traffic")
        if world.HAS_CELLS:
            unused = "exports", "first_moves", "repair", "table"
            load_entries(type(world), "engine", "accelerators", without=unused)

    def fit(self, count: int) -> None:
        """Make room for the world, which may have grown, and for a guide for each agent."""
        board, world = self.board, self.world
        board.scale = min(board.scale, world.min_cost)
        if world.size > len(board.array("spots")):
            self._routing = routing.Routing(world)
            self._trace = keeping.Trace(world, self._routing)
            board.grow("flows", world.size * LANES, zeros)
            board.grow("spots", world.size, zeros)
        if count >= len(board.array("guides")):
            board.grow("guides", count + count // 4 + 1, np.zeros)

    def hear(self, meter: Meter, edited: list[Nodes]) -> Steps[None]:
        """Take in the nodes whose steps have changed, and the board's flags."""
        board = self.board
        board.mark += 1
        if edited or board.has_opened:
            self._routing.table = routing.NO_LANDMARKS
        for nodes in edited:
            yield from meter.sweep(len(nodes), 8, partial(sweeps.mark_edited, board, nodes))
        yield from self._sweep(meter, sweeps.HEAR)
        if board.has_opened:
            yield from self._sweep(meter, sweeps.RECONSIDER)
        board.has_eased = board.has_opened = False

    @property
    def has_landmarks(self) -> bool:
        return self._routing.table.ready > 0

    def place_landmarks(self, meter: Meter) -> Steps[None]:
        """They are its own, and last until an edit, so they depend on nothing but the cells."""
        components = Components(self.world)
        landmarks = Landmarks(self.world, components.record)
        for accelerator in (components, landmarks):
            accelerator.rebuild()
            while accelerator.building:
                yield from meter.spend(accelerator.work(max(meter.left, 1)))
        self._routing.table = landmarks.record

    def take_turn(self, meter: Meter, result: Nodes) -> Steps[None]:
        board, space = self.board, workspace.acquire()
        space.world = self.world
        for number in range(_ROUNDS):
            if board.lost:
                yield from self._find_targets(meter, space, number < _ROUNDS - 1)
            board.round, board.lost = board.round + 1, 0
            for stage in (sweeps.JOIN, sweeps.RELEASE, sweeps.FOUND_GUIDE, sweeps.APPRAISE):
                yield from self._sweep(meter, stage)
            if (yield from self._search_guides(meter, space, number == 0)):
                yield from self._sweep(meter, sweeps.REAPPRAISE)
            if not board.lost:
                break
        space.release()
        board.cursor, board.pushed = 0, NOBODY
        yield from meter.repeat(partial(moves.decide, self.world, board), CALL_WORK)
        yield from self._sweep(meter, sweeps.CONCLUDE, result)

    def _sweep(self, meter: Meter, stage: int, result: Nodes = NO_NODES) -> Steps[None]:
        self.board.cursor = 0
        return meter.repeat(partial(sweeps.sweep, self.world, self.board, stage, result), CALL_WORK)

    def _search_guides(self, meter: Meter, space: Workspace, with_doubted: bool) -> Steps[bool]:
        """Every stale guide, and then doubted ones in turn. Returns whether there were any."""
        board, guides, expanded = self.board, self.board.array("guides"), 0
        meter.left -= len(guides) // _ITEMS_PER_WORK
        waiting = guides["state"].nonzero()[0]
        if len(waiting) == 0:
            return False
        is_stale = guides["state"][waiting] == STALE
        stale = waiting[is_stale].tolist()
        for done, index in enumerate(stale, 1):
            yield from self._search(meter, space, index)
            expanded += space.search.expanded * (self._routing.scale > 0 and self.world.HAS_CELLS)
            likely = expanded * (len(stale) - done) / (done + _SAMPLE)
            if likely > _LANDMARKS_PRICE * self.world.size and not self.has_landmarks:
                yield from self.place_landmarks(meter)
        left = (_ALLOWANCE + _ALLOWANCE_EACH * len(board.array("movers"))) * with_doubted
        for index in sorted(waiting[~is_stale].tolist(), key=board.next_doubt.__gt__):
            if left <= 0:
                break
            yield from self._search(meter, space, index)
            left, board.next_doubt = left - space.search.expanded - _SEARCH_WORK, index + 1
        return True

    def _search(self, meter: Meter, space: Workspace, index: int) -> Steps[None]:
        world, problem, trace, search = self.world, self._routing, self._trace, space.search
        while (work := routing.begin(world, problem, self.board, search, index)) < 0:
            space.fit()
        meter.left -= work + _SEARCH_WORK
        yield from meter.sweep(
            problem.guide.members, 1, partial(routing.want_agents, world, problem)
        )
        yield from self._run(meter, space, problem, routing.advance)
        keeping.begin(trace, search)
        yield from meter.repeat(partial(keeping.walk, world, trace), CALL_WORK)
        tiles, route = trace.page_count, trace.array("route")[: trace.legs].copy()
        directory = np.zeros(2 << tiles.bit_length(), np.int64)
        self.arrays[index] = arrays = directory, zeros(tiles * PAGE_SIZE, np.float64), route
        keeping.attach(self.board, index, *arrays)
        yield from meter.sweep(tiles, 1 / 6, partial(keeping.copy_tiles, trace))
        keeping.finish(problem)

    def _find_targets(self, meter: Meter, space: Workspace, is_shared: bool) -> Steps[None]:
        world, board, problem, search = self.world, self.board, self._closest, space.search
        is_lost = board.array("movers")["is_lost"]
        for index in filter(is_lost.__getitem__, is_lost.nonzero()[0].tolist()):
            while not closest.begin(world, problem, board, search, index, is_shared):
                space.fit()
            meter.left -= 4 * CALL_WORK
            is_found = (yield from self._run(meter, space, problem, closest.advance)) == FOUND
            assign = partial(closest.assign, world, problem, search, is_found)
            yield from meter.repeat(assign, CALL_WORK)

    def _run(
        self, meter: Meter, space: Workspace, problem: routing.Heading, advance: Any
    ) -> Steps[int]:
        world = self.world
        if problem.scale and world.HAS_CELLS and world.has_edges:
            links = len(world.edges.table)
            yield from meter.sweep(links, 4, partial(routing.price_links, world, problem))
        space.problem, space.advance = problem, advance.by_class[type(world)]
        while True:
            outcome = space.run(max(meter.left, 1))
            yield from meter.spend(space.search.work)
            if outcome != PAUSED:
                return outcome
