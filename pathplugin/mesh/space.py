"""The memory of one search on a mesh. It is pooled, unless an exception has interrupted it."""

from pathplugin.engine.best_first import LAST_STAMP, MOST_SUCCESSORS, Successor
from pathplugin.engine.workspace import Workspace
from pathplugin.mesh import stages
from pathplugin.mesh.problem import MeshProblem
from pathplugin.mesh.surface import Surface
from pathplugin.runtime.memory import lazy_zeros

_MOST_IDLE = 80
_idle: list["MeshSpace"] = []


class MeshSpace(Workspace):
    __slots__ = ("pose", "room", "row", "sheet")

    problem: MeshProblem

    def __init__(self) -> None:
        super().__init__()
        self.problem, self.room = MeshProblem(), 0
        self.sheet = self.problem.own_sheet
        self.row = self.sheet.rows[0]
        self.pose = stages.pose_one.by_class[MeshProblem]  # type: ignore[attr-defined]
        self.advance = stages.advance.by_class[Surface]  # type: ignore[attr-defined]

    def suit(self, surface: Surface) -> None:
        self.world = surface
        if surface.size > self.room or self.labels.stamp >= LAST_STAMP:
            targets = self.problem.targets
            self.fit()
            targets.fit(surface.mesh)
            count = MOST_SUCCESSORS + len(targets.eye.sorted)
            self.search.successors = lazy_zeros(count, Successor.zeros(0).dtype)
            self.room = max(surface.size, self.room)

    def release(self) -> int:
        self.ask = self.world = self.problem.other_sheet = None  # type: ignore[assignment]
        if len(_idle) * len(self.chunks) < _MOST_IDLE:  # so few are kept that have grown large
            _idle.append(self)
        return 0


def acquire() -> MeshSpace:
    try:
        return _idle.pop()
    except IndexError:
        return MeshSpace()
