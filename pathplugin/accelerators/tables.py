"""One of each accelerator that suits a world, and when to work on them."""

import math
import threading
from typing import Any, ClassVar

from pathplugin.accelerators.base import Accelerator
from pathplugin.accelerators.components import Components, Forest
from pathplugin.accelerators.first_moves import FirstMoves, FirstMoveTable
from pathplugin.accelerators.jump_points.table import JumpTable
from pathplugin.accelerators.jump_points.upkeep import JumpPoints
from pathplugin.accelerators.landmarks.bound import LandmarkTable
from pathplugin.accelerators.landmarks.upkeep import Landmarks
from pathplugin.jit import Struct, struct
from pathplugin.runtime.tasks import CALL_WORK, LONGEST_SLICE
from pathplugin.topology.base import Topology
from pathplugin.topology.edits import Edit

# Callers with no scheduler pay for tables out of their own time: this much a call, in nodes.
_STEADY_INVESTMENT, _LARGEST_INVESTMENT = 10_000, 200_000


@struct
class Records(Struct):
    """What searches read. Each field is the `record` of the accelerator of its name."""

    components: Forest
    jump_points: JumpTable
    landmarks: LandmarkTable
    first_moves: FirstMoveTable


class Tables:
    """Accelerators are made on first need, so a world that is searched once pays nothing."""

    NOTHING_READY: ClassVar[Any] = Records(
        **{name: field.annotation() for name, field in Records.fields.items()}
    )

    def __init__(self, world: Topology) -> None:
        self._world = world
        self.lock = threading.RLock()  # whoever holds it may read them without the GIL
        self.searched = 0  # the work of all accelerated searches
        self.readied = 0  # counts the times that a table has become ready
        self._searched_when_invested = self._searched_when_told = 0
        self.discard()

    @property
    def is_due(self) -> bool:
        return self.searched >= self.due_from

    @staticmethod
    def make_accelerators(world: Any) -> tuple[Any, dict[str, Accelerator]]:
        """Their records, and they themselves in the order in which they are built."""
        components = Components(world)
        made: dict[str, Accelerator] = {
            "components": components,
            "jump_points": JumpPoints(world),
            "landmarks": Landmarks(world, components.record),
            "first_moves": FirstMoves(world),
        }
        return Records(**{name: each.record for name, each in made.items()}), made

    def move_to(self, world: Topology) -> None:
        """Follow an exact copy of the world from now on."""
        self._world, self.due_from = world, 0.0
        for accelerator in self._accelerators.values():
            accelerator.move_to(world)

    def discard(self) -> None:
        self._accelerators: dict[str, Accelerator] = {}
        self.records, self.due_from = self.NOTHING_READY, 0.0
        self.built: set[str] = set()  # the accelerators that have ever been ready
        self.is_edited = False  # since the accelerators were made

    def note(self, edit: Edit) -> None:
        if self._accelerators:
            self.is_edited = True
            self._tell_of_searches()
            for accelerator in self._accelerators.values():
                if not accelerator.note(edit):
                    self.due_from = 0

    def doubt_components(self) -> None:
        """A search has run dry, so a component may be less connected than it was."""
        if isinstance(components := self._accelerators.get("components"), Components):
            components.is_doubted, self.due_from = True, 0

    def upkeep(self, budget: int, *, with_slow_tables: bool = True, is_spare: bool = True) -> int:
        """Build and repair tables for about `budget` nodes at most, and return the work.

        The budget `is_spare` if no search is waiting for it.
        """
        with self.lock:
            try:
                return self._upkeep(min(budget, LONGEST_SLICE), with_slow_tables, is_spare)
            except BaseException:
                self.discard()  # an interrupt or a lack of memory has ended a task halfway
                raise

    def invest(self, most: int) -> int:
        """Do upkeep in step with the searches so far, once they show that it will pay."""
        if 16 * self.searched <= self._world.size:
            return 0
        recent = self.searched - self._searched_when_invested
        self._searched_when_invested = self.searched
        steady = min(self.searched // 4, _STEADY_INVESTMENT)
        return self.upkeep(min(max(2 * recent, steady), most, _LARGEST_INVESTMENT), is_spare=False)

    def prepare(self) -> None:
        """Finish every table, and rebuild those that would gain by it, whatever the price."""
        self.upkeep(0)
        self.doubt_components()
        for accelerator in self._accelerators.values():
            accelerator.searched += 1 << 62 if accelerator.price < math.inf else 0
        while self.upkeep(LONGEST_SLICE):
            pass
        self.forget_searches()

    def forget_searches(self) -> None:
        self.searched = self._searched_when_invested = self._searched_when_told = 0
        for accelerator in self._accelerators.values():
            accelerator.searched = 0
        self.due_from = 0
        if self._accelerators:
            self.upkeep(0)  # works out when it is next due

    def _upkeep(self, budget: int, with_slow_tables: bool, is_spare: bool) -> int:
        if not self._accelerators:
            self._start()
        self._tell_of_searches()
        for accelerator in self._accelerators.values():
            if accelerator.searched >= accelerator.price:
                accelerator.rebuild()
        work = 0
        for name, accelerator in self._accelerators.items():
            while accelerator.is_due:
                must_wait = accelerator.is_slow and not with_slow_tables
                if work >= budget or must_wait or (accelerator.can_wait and not is_spare):
                    return work
                work += accelerator.work(budget - work) + CALL_WORK
                if not accelerator.is_due:
                    self.readied += 1
                    self.built.add(name)
        unpaid = (each.price - each.searched for each in self._accelerators.values())
        self.due_from = self.searched + min(unpaid)
        return work

    def _start(self) -> None:
        world = self._world
        self.records, made = self.make_accelerators(world)
        self._accelerators = {name: each for name, each in made.items() if each.suits(world)}
        for accelerator in self._accelerators.values():
            if accelerator.starts_at_once:
                accelerator.rebuild()

    def _tell_of_searches(self) -> None:
        recent, self._searched_when_told = self.searched - self._searched_when_told, self.searched
        for accelerator in self._accelerators.values():
            accelerator.searched += recent
