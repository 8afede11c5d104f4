"""Many paths on a mesh at once: in compiled code, on threads or within a budget."""

import functools
from collections import deque
from typing import Any

from numpy.typing import NDArray

from pathplugin.engine.best_first import FOUND
from pathplugin.mesh.answering import MeshQuery
from pathplugin.mesh.paths import MeshPaths
from pathplugin.mesh.sheet import Sheet
from pathplugin.mesh.space import MeshSpace, acquire
from pathplugin.runtime import checks
from pathplugin.runtime.tasks import LONGEST_SLICE, Steps
from pathplugin.runtime.threads import run_on_threads
from pathplugin.search.goals import AnyOf, Within
from pathplugin.search.paths import Paths
from pathplugin.worlds.profile import Profile

_ROWS_AT_ONCE, _SHARES_PER_WORKER = 256, 4
_ROW_WORK = 150  # a guess


class MeshBatchJob(MeshQuery):
    __slots__ = ()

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
        self.sheet, self.version = Sheet(len(starts)), self.view.version
        self.spent, self.repairs = 0, None
        rows = self.sheet.array("rows")
        rows["start_x"], rows["start_y"] = starts.T
        if not is_set:
            goals = territory.points("goals", checks.array("goals", goals))
            if goals.shape not in ((2,), starts.shape):
                raise ValueError(
                    f"got {len(goals)} goals for {len(starts)} starts: give one, or one each"
                )
            rows["goal_x"], rows["goal_y"] = goals.T
        self.sheet.goals = self.goals

    @property
    def query(self) -> MeshQuery:
        return self

    def begin(self, space: MeshSpace) -> None:
        self.pose(space, self.sheet)

    def make_result(self, space: MeshSpace) -> Paths:
        return MeshPaths(self.world, self.view.key, self.sheet)

    def share(self, workers: int) -> None:
        """Answer all that is left on several threads, this one among them."""
        sheet = self.sheet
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
        return _ROW_WORK * len(self.sheet.rows)

    def _help(self, waiting: deque[NDArray[Any]], parts: list[Sheet]) -> Steps[None]:
        space = acquire()
        while True:
            try:
                part = self.sheet.part(waiting.popleft())
            except IndexError:
                break
            self.pose(space, part)
            while space.run(LONGEST_SLICE) != FOUND:
                yield
            parts.append(part)
        space.release()
