"""The memory of one search on a mesh. It is pooled, unless an exception has interrupted it."""

from typing import Any, ClassVar

from pathplugin.engine.best_first import LAST_STAMP, MOST_SUCCESSORS, Successor
from pathplugin.engine.workspace import Workspace
from pathplugin.mesh import stages
from pathplugin.mesh.problem import MeshProblem
from pathplugin.mesh.surface import Surface
from pathplugin.mesh.targets import Targets
from pathplugin.runtime.memory import lazy_zeros
from pathplugin.search.lanes import Guest, Lane

_MOST_IDLE = 80
_idle: list["MeshSpace"] = []


class MeshSpace(Workspace):
    __slots__ = ("pose", "room", "row", "sheet")

    problem: MeshProblem

    def __init__(self) -> None:
        super().__init__()
        self.take(MeshProblem())
        self.problem.targets, self.room = Targets(), 0

    def take(self, problem: MeshProblem) -> None:
        self.problem, self.sheet, self.row = problem, problem.own_sheet, problem.own_sheet.rows[0]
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


class MeshGuest(Guest, MeshSpace):
    """It has only a question and an answer of its own."""

    __slots__ = ("host",)

    idle: ClassVar[list[Any]] = []

    def __init__(self) -> None:
        self.take(MeshProblem())
        self.ask = None

    def visit(self, host: Any) -> None:
        super().visit(host)
        self.host, self.problem.targets = host, host.problem.targets

    def suit(self, surface: Surface) -> None:
        self.host.suit(surface)
        self.world = surface

    def leave_to(self, host: Any) -> None:
        mine, host.world = self.problem, self.world
        self.take(host.problem)
        host.take(mine)

    def release(self) -> int:
        self.host = self.problem.targets = self.problem.other_sheet = None  # type: ignore[assignment]
        return super().release()


class MeshLane(Lane):
    GUEST, CARRIER, acquire = MeshGuest, MeshProblem, staticmethod(acquire)
