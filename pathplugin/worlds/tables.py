"""A layer's look-up tables, which build and repair themselves a slice at a time.

Each table tells the kernels, through a flag in the layer, whether it can be trusted right now.
"""

import math
from collections import Counter, deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin import workspace
from pathplugin.chores import CALL_WORK, LONGEST_SLICE, Chore, Meter, Steps
from pathplugin.kernels import jump_tables, landmarks, regions, steps
from pathplugin.kernels.best_first import NO_NODE
from pathplugin.kernels.layer import GRAPH, Layer
from pathplugin.kernels.state import SURVEY
from pathplugin.workspace import Nodes

_FARTHEST = landmarks.UNREACHED - 1
_ANY_SURVEY = workspace.flood_rules(SURVEY, _FARTHEST)


class Edit(NamedTuple):
    """What one edit changed in one layer."""

    changed: Nodes
    worsened: Nodes  # those that it blocked or made dearer; for an edge, both ends
    around: Nodes  # the changed nodes and their neighbours
    eased: bool  # some cost fell, perhaps from infinity
    opened: bool
    closed: bool


class Table:
    """Has work to do while it is `due`."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        self.building: Chore[None] | None = None

    @property
    def due(self) -> bool:
        return self.building is not None

    def work(self, budget: int) -> int:
        assert self.building is not None
        work = self.building.advance(budget)
        if self.building.done:
            self.building = None
        return work


class Regions(Table):
    """Stays trusted through every edit, as a region is allowed to be too large."""

    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        self._may_have_split = True
        self.refresh()

    def refresh(self) -> None:
        """Rebuild, if a wall may have split a region."""
        if self._may_have_split and not self.building:
            self._may_have_split = self.layer.regions_ready = False
            self.layer.regions_planted = 0
            self.building = Chore(_build_regions, self.layer)

    def note(self, edit: Edit) -> None:
        planted = self.layer.regions_planted
        self._may_have_split |= edit.closed and planted > 0
        if edit.opened and planted:
            regions.join_regions(self.layer, edit.changed[edit.changed < planted])


def _build_regions(meter: Meter, layer: Layer) -> Steps[None]:
    if not layer.regions_length:
        layer.regions = _zeros(meter, layer.size, np.int32)
        layer.page_regions = np.empty(layer.page_count, np.int32)
    yield from meter.sweep(
        layer.size,
        2 / (1 + layer.edges_length / layer.size),
        lambda first, last: regions.join_regions(layer, np.arange(first, last, dtype=np.int32)),
    )
    yield from meter.sweep(
        layer.page_count, 1 / 6, lambda first, last: regions.summarise_pages(layer, first, last)
    )
    layer.regions_ready = True


class Jumps(Table):
    """Repairs a small edit at once, queues a larger one, and rebuilds after a huge one."""

    _REPAIRED_AT_ONCE = 36  # cells

    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        self._backlog: deque[Nodes] = deque()
        self._backlog_size = 0
        self._done = 0  # of the repair of the first in the backlog
        self.building = Chore(_build_jumps, layer)

    @property
    def due(self) -> bool:
        return not self.layer.jumps_ready

    def note(self, edit: Edit) -> None:
        layer = self.layer
        if layer.jumps_ready and len(edit.around) <= self._REPAIRED_AT_ONCE:
            jump_tables.repair_jumps(layer, np.sort(edit.around), 0, LONGEST_SLICE)
        elif layer.jumps_length:
            layer.jumps_ready = False
            self._backlog.append(np.sort(edit.around))
            self._backlog_size += len(edit.around)
            if self._backlog_size > layer.size // 2:
                self._backlog, self._backlog_size, self._done = deque(), 0, 0
                self.building = Chore(_build_jumps, layer)

    def work(self, budget: int) -> int:
        if self.building:
            work = super().work(budget)
        else:
            cells = self._backlog[0]
            self._done, work = jump_tables.repair_jumps(self.layer, cells, self._done, budget)
            if self._done == jump_tables.REPAIR_PASSES * len(cells):
                self._backlog_size, self._done = (
                    self._backlog_size - len(self._backlog.popleft()),
                    0,
                )
        self.layer.jumps_ready = not self.building and not self._backlog
        return work


def _build_jumps(meter: Meter, layer: Layer) -> Steps[None]:
    size = layer.size
    if not layer.jumps_length:
        layer.turns = _zeros(meter, jump_tables.CELL_BYTES * size, np.uint8)
        layer.quiet = np.zeros(size, np.uint8)
        layer.uniform_turns = np.zeros(256 * jump_tables.PATTERN_BYTES, np.uint8)
        layer.jumps = layer.array("turns").view(np.int16)
    # A cell beside other terrain takes many times as long, so these slices are short.
    yield from meter.sweep(
        size, 1 / 8, lambda first, last: jump_tables.build_jumps(layer, first, last, False)
    )
    yield from meter.sweep(
        size, 2, lambda first, last: jump_tables.build_jumps(layer, size - last, size - first, True)
    )


class Landmarks(Table):
    """Places landmarks one by one, each as far as can be from those before it.

    After a cost falls, no landmark is trusted until a flood from the edit has mended it. Rises
    only weaken the bounds, which `is_worn` watches for.
    """

    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        self.discard()

    @property
    def due(self) -> bool:
        return self.layer.landmarks_ready < self.layer.landmark_count

    @property
    def is_worn(self) -> bool:
        """Whether enough has changed that new landmarks could be much better."""
        return 4 * self.edited > math.sqrt(self.layer.size)

    def discard(self) -> None:
        self._distrust()
        self.edited = 0
        # For each landmark begun, the edits that it has yet to be mended for.
        self._backlogs: list[list[Nodes]] = []
        self._mending: Chore[None] | None = None
        self._mended = 0
        self.building = Chore(_place_landmarks, self.layer, self._backlogs)

    def note(self, edit: Edit) -> None:
        if not self._backlogs:
            return
        self.edited += len(edit.changed)
        if not edit.eased:
            return
        too_many = self.layer.size // 4 + 64
        seeds = self._shortened(edit.around) if len(edit.around) <= too_many else edit.around
        if len(seeds):
            self._distrust()
            for backlog in self._backlogs:
                backlog.append(seeds)
                if len(backlog) > 64:
                    backlog[:] = [np.unique(np.concatenate(backlog))]
            if max(len(seeds), *(len(backlog[0]) for backlog in self._backlogs)) > too_many:
                self.discard()

    def _shortened(self, nodes: Nodes) -> Nodes:
        """Those that now offer a short cut, which a storm that clears does not."""
        space, nodes = workspace.acquire(), nodes.copy()
        space.begin(self.layer, _ANY_SURVEY, NO_NODE, NO_NODE)
        space.make_room()
        count = steps.keep_short_cuts(space.state, nodes, len(self._backlogs))
        space.release()
        return nodes[:count].copy()

    def work(self, budget: int) -> int:
        """Mend the first landmark that cannot be trusted; with none, go on placing them."""
        layer, backlogs = self.layer, self._backlogs
        if self._mending is None and layer.landmarks_ready < self._placed():
            self._mended = layer.landmarks_ready
            seeds = np.concatenate(backlogs[self._mended])
            backlogs[self._mended].clear()
            self._mending = Chore(_mend_landmark, layer, self._mended, seeds)
        work = self._mending.advance(budget) if self._mending else super().work(budget)
        if self._mending and self._mending.done:
            self._mending = None
        finished = self._mended if self._mending else self._placed()
        while layer.landmarks_ready < finished and not backlogs[layer.landmarks_ready]:
            layer.landmarks_ready += 1
        return work

    def _placed(self) -> int:
        return len(self._backlogs) - (self.building is not None)

    def _distrust(self) -> None:
        self.layer.landmarks_ready = 0
        self.layer.landmarks_edition += 1


def _zeros(meter: Meter, count: int, dtype: type[np.integer[Any]]) -> NDArray[Any]:
    """NumPy asks for huge pages, which speed up searches but can take a whole tick to touch."""
    if meter.left > LONGEST_SLICE // 2:
        return np.zeros(count, dtype)
    return np.frombuffer(workspace.map_memory(count * np.dtype(dtype).itemsize), dtype)


def typical_cost(costs: NDArray[np.float64]) -> float:
    """The median of a sample of the costs that can be paid."""
    sample = sorted(cost for cost in costs[:: len(costs) // 32 | 1].tolist() if 0 < cost < math.inf)
    return sample[len(sample) // 2] if sample else 1.0


def _place_landmarks(meter: Meter, layer: Layer, backlogs: list[list[Nodes]]) -> Steps[None]:
    if not layer.landmarks_length:
        layer.landmarks = _zeros(meter, layer.landmark_count * layer.size, np.int32)
    if layer.shape != GRAPH:
        layer.typical_cost = typical_cost(layer.array("costs"))
    # Leave room for a path that winds across the world hundreds of times.
    longest = layer.typical_cost * 512 * math.sqrt(layer.size)
    layer.quantum = 2.0 ** math.ceil(math.log2(longest / landmarks.UNREACHED))
    place = _corner_of_main_region(layer)
    space = workspace.Workspace()

    def clear(first: int, last: int) -> None:
        nonlocal place
        place = landmarks.clear_landmark(layer, len(backlogs) - 1, first, last, place)

    for landmark in range(layer.landmark_count):
        backlogs.append([])
        # The first pass also waits for the system to supply the memory.
        yield from meter.sweep(layer.size, 3 if landmark else 1, clear)
        layer.landmarks[place * layer.landmark_count + landmark] = 0
        yield from space.flood(
            meter,
            layer,
            workspace.flood_rules(SURVEY, _FARTHEST, landmark),
            np.array([place], np.int32),
        )
    while space.shed_chunk():
        yield from meter.spend(600)


def _corner_of_main_region(layer: Layer) -> int:
    sample = np.arange(0, layer.size, layer.size // 512 | 1, dtype=np.int32)
    sample = sample[layer.array("costs")[sample] < math.inf]
    if len(sample) == 0 or not layer.regions_ready:
        return int(sample[0]) if len(sample) else 0
    regions.replace_with_regions(layer, sample)
    # A region is named after its first node.
    return int(Counter(sample.tolist()).most_common(1)[0][0])


def _mend_landmark(meter: Meter, layer: Layer, landmark: int, seeds: Nodes) -> Steps[None]:
    space = workspace.acquire()
    meter.left -= 5 * CALL_WORK
    yield from space.flood(
        meter, layer, workspace.flood_rules(SURVEY, _FARTHEST, landmark, mends=True), seeds
    )
    space.release()
