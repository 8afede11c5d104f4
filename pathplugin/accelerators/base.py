"""What every accelerator does: build a slice, hear of an edit, and be ready or not."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

from pathplugin.jit import Struct
from pathplugin.runtime.tasks import Task
from pathplugin.topology.base import Topology
from pathplugin.topology.edits import Edit


class Accelerator(ABC):
    """Kernels read its `record`, which says how much of it can be trusted right now."""

    is_slow: ClassVar[bool] = False  # to build: other views' quick tables come first
    starts_at_once: ClassVar[bool] = True  # otherwise it waits until it has a `price` and is paid
    record: Struct

    def __init__(self, world: Topology) -> None:
        self.world = world
        self.building: Task[None] | None = None
        self.searched = 0  # the work of the searches that a `rebuild` would have sped up

    @staticmethod
    def suits(world: Topology) -> bool:
        return True

    @property
    def is_due(self) -> bool:
        """Whether it has work to do."""
        return self.building is not None

    @property
    def can_wait(self) -> bool:
        """Whether what is due should take no budget from searches."""
        return False

    @property
    def price(self) -> float:
        """It is rebuilt once `searched` is this much; infinite if that would gain nothing."""
        return math.inf

    @abstractmethod
    def rebuild(self) -> None:
        """Start on a new table."""

    @abstractmethod
    def note(self, edit: Edit) -> bool | None:
        """Hear of an edit that has just been made, and stop being trusted if need be.

        It may return True to say that this has given it no work, and has not lowered its price.
        """

    def move_to(self, world: Topology) -> None:
        """Follow a copy of its world from now on."""
        self.world = world
        if self.building:
            self.rebuild()

    def work(self, budget: int) -> int:
        """Do about this much of what is due, and return the work."""
        assert self.building is not None
        work = self.building.advance(budget)
        if self.building.done:
            self.building = None
        return work
