"""The view that worker threads search, so that the game can edit its own meanwhile.

A mirror has its own copy of the topology, and takes the tables over. While it is lent to threads,
edits wait in a queue. They reach it one at a time and in order, so it does not matter when.
"""

import weakref
from collections import deque
from typing import Any

from pathplugin.accelerators.tables import Tables
from pathplugin.runtime.tasks import Task
from pathplugin.runtime.threads import Shift
from pathplugin.topology.edits import Edit
from pathplugin.worlds.view import View


class Mirror(View):
    def __init__(self, original: View) -> None:
        self._copy = original.copy()
        super().__init__(self._copy.topology)
        self.tables, self.key, self.schedulers = original.tables, original.key, original.schedulers
        self.version, self.is_filled = original.version, False
        self.invalidated_at = original.invalidated_at
        self._original = weakref.ref(original)
        self._filling: Task[None] | None = None
        self._queued: deque[tuple[Any, Edit]] = deque()
        self._shift: Shift | None = None
        self._has_tables_in_work = self._is_void = False
        original.tables = _StandIn(self)  # type: ignore[assignment]

    @property
    def original(self) -> View:
        original = self._original()
        assert original is not None
        return original

    def fill(self, budget: int) -> int:
        if not self.original.is_filled:
            return self.original.fill(budget)
        task, self._filling = self._filling, None  # it is put back only if nothing interrupts
        task = task or Task(self._copy.fill)
        work = task.advance(budget)
        if task.done:
            self.tables.move_to(self.topology)
        self.is_filled, self._filling = task.done, None if task.done else task
        return work

    def lend(self, shift: Shift, *, with_tables: bool) -> None:
        """Threads are about to search it and, `with_tables`, to work on those too."""
        self._shift, self._has_tables_in_work, self.is_lent = shift, with_tables, True

    def follow(self, edit: Edit) -> None:
        has_copy = (self.is_filled or self._filling) and not self._is_void
        self._queued.append((self._copy.excerpt(edit.around) if has_copy else None, edit))
        self._settle_if_free()

    def follow_invalidation(self) -> None:
        self._is_void = True
        self._settle_if_free()

    def settle(self) -> None:
        self._wait()
        if self._is_void:
            self.invalidate()
        try:
            while self._queued:
                excerpt, edit = self._queued[0]
                if excerpt is not None:
                    self._copy.apply(excerpt)
                self.note(edit)
                self._queued.popleft()
        except BaseException:
            self.invalidate()
            raise

    def current_tables(self) -> Tables:
        if self._queued or self._is_void or self._has_tables_in_work:
            self.settle()
        return self.tables

    def invalidate(self) -> None:
        self.is_filled, self._filling, self._is_void = False, None, True
        self._queued.clear()
        super().invalidate()
        self.version, self.invalidated_at = self.original.version, self.original.invalidated_at
        self.tables.move_to(self.original.topology)
        self._is_void = False

    def prepare(self) -> None:
        self.settle()
        super().prepare()

    def detach(self) -> None:
        """Give the tables back."""
        self.settle()
        self.tables.move_to(self.original.topology)
        self.original.tables = self.tables

    def _settle_if_free(self) -> None:
        if not self._shift or self._shift.is_over:
            self.settle()

    def _wait(self) -> None:
        if self._shift:
            self._shift.wait()
        self._shift, self._has_tables_in_work, self.is_lent = None, False, False


class _StandIn:
    """Takes the place of the original view's tables. Reading them may wait for the threads."""

    mirror: Mirror

    def __init__(self, mirror: Mirror) -> None:
        vars(self).update(mirror=mirror, note=mirror.follow, prepare=mirror.prepare)
        vars(self).update(discard=mirror.follow_invalidation)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.mirror.current_tables(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.mirror.current_tables(), name, value)


def mirror_of(view: View) -> Mirror | None:
    tables: object = view.tables
    return (
        tables.mirror if isinstance(tables, _StandIn) and tables.mirror.original is view else None
    )
