"""Many paths on a mesh at once: in compiled code, on threads or within a budget."""

import functools
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.mesh.answering import MeshQuery, result_of
from pathplugin.mesh.sheet import Row, Sheet
from pathplugin.mesh.space import acquire
from pathplugin.runtime import checks
from pathplugin.runtime.tasks import Meter, Steps, Task
from pathplugin.runtime.threads import run_on_threads
from pathplugin.search.goals import AnyOf, Within
from pathplugin.search.paths import Paths
from pathplugin.search.results import PathResult, frozen
from pathplugin.worlds.profile import Profile

_ROWS_AT_ONCE, _SHARES_PER_WORKER = 256, 4
_ROW_WORK = 150  # a guess


class MeshBatchJob(MeshQuery):
    __slots__ = ("_sheet", "_version")

    def __init__(
        self, world: Any, starts: Any, goals: Any, options: Any,
        profile: Profile | None = None, is_scheduled: bool = False,
    ) -> None:  # fmt: skip
        is_set = isinstance(goals, AnyOf | Within)
        super().__init__(world, goals if is_set else None, options, profile, is_scheduled)
        territory = world.numbering
        starts = territory.points("starts", starts)
        if starts.ndim != 2:
            raise ValueError(f"starts must be an array of points, not of the shape {starts.shape}")
        self._sheet, self._version = Sheet(len(starts)), self.view.version
        rows = self._sheet.array("rows")
        rows["start_x"], rows["start_y"] = starts.T
        if not is_set:
            goals = territory.points("goals", checks.array("goals", goals))
            if goals.shape not in ((2,), starts.shape):
                raise ValueError(
                    f"got {len(goals)} goals for {len(starts)} starts: give one, or one each"
                )
            rows["goal_x"], rows["goal_y"] = goals.T
        self._sheet.goals = self.goals

    @property
    def query(self) -> MeshQuery:
        return self

    def advance(self, budget: int) -> int:
        view, sheet = self.view, self._sheet
        if not view.is_filled:
            return view.fill(budget)  # type: ignore[no-any-return]
        task, space = self.task, self.space or acquire()
        self.task = self.space = None  # they are put back only if nothing interrupts
        if task is None:
            self.pose(space, sheet)
            task = Task(self.answer, space, sheet, self._version)
        work: int = task.advance(budget)
        self.task, self.space = task, space
        if task.done:
            self.result = MeshPaths(self.world, view.key, sheet)
            self.release()
        return work

    def share(self, workers: int) -> None:
        """Answer all that is left on several threads, this one among them."""
        sheet = self._sheet
        places = sheet.array("waiting")[sheet.done :]
        if workers < 2 or len(places) < 2 or self.heuristic or not self.view.is_filled:
            return
        self.release()
        size = min(-(-len(places) // (workers * _SHARES_PER_WORKER)), _ROWS_AT_ONCE)
        waiting = deque(places[first : first + size] for first in range(0, len(places), size))
        parts: list[Sheet] = []
        with self.view.tables.lock:
            helping = functools.partial(self._help, waiting, parts)
            run_on_threads(min(workers, len(waiting)), helping)
        sheet.gather(parts)

    def estimate_work(self) -> float:
        return _ROW_WORK * len(self._sheet.rows)

    def best_so_far(self) -> PathResult:
        raise TypeError("only a request for one path has a best path so far")

    def _help(self, waiting: deque[NDArray[Any]], parts: list[Sheet], meter: Meter) -> Steps[None]:
        space = acquire()
        while True:
            try:
                part = self._sheet.part(waiting.popleft())
            except IndexError:
                break
            self.pose(space, part)
            yield from self.run(meter, space, part)
            parts.append(part)
        space.release()


class MeshPaths(Paths):
    def __init__(self, world: Any, key: Any, sheet: Sheet) -> None:
        self._sheet, self._rows = sheet, (sheet.array("rows"), np.empty(0, np.intp))
        self._world, self._key, self._version = world, key, world.views.version
        self._count = len(sheet.rows)

    @functools.cached_property
    def nodes(self) -> Any:
        rows = self._sheet.array("rows")
        shifts = np.repeat(rows["first"] - self.offsets[:-1], rows["length"])
        return frozen(self._sheet.pairs.take(shifts + np.arange(len(shifts)), axis=0))

    def _result(self, index: int) -> PathResult:
        row: Row = self._sheet.rows[index]
        return result_of(self._world, self._key, self._sheet, row, self._version)
