"""Many requests for one goal, answered by one flood from it once that is the cheaper way."""

from typing import Any

from pathplugin.engine.workspace import Workspace
from pathplugin.search.fields import DistanceField, FieldJob, read_path
from pathplugin.search.goals import as_set
from pathplugin.search.job import PathJob
from pathplugin.search.results import PathResult
from pathplugin.worlds.view import View

FEWEST_PENDING = 32  # with fewer requests in the queue, none is looked at
FEWEST_WAITING = 8  # for one goal: the first few are quicker in runs with the other requests
_FLOOD_WORK = 2  # for each node of the world: twice the usual, so that it surely pays
_READING_WORK, _STEPS_PER_WORK = 150, 12
_SHORT = 64  # an estimate of a search that should not wait for a flood


class Rally:
    """The waiting requests for one goal, and what their own searches have cost."""

    def __init__(self, rallies: dict[Any, "Rally"], key: Any) -> None:
        self._rallies, self._key = rallies, key
        self.waiting = self.searched = self.searches = self.flooded = self.read = 0
        self.flood: FieldJob[DistanceField] | None = None

    def leave(self, future: object) -> None:
        self.waiting -= 1
        if self.waiting <= 0:
            self._rallies.pop(self._key, None)
            if self.flood:
                self.flood.release()

    def flood_for(self, job: PathJob) -> FieldJob[DistanceField] | None:
        """One that is under way or up to date, or else a new one if that will pay."""
        if self.flood and (self.flood.result is None or not self.flood.result.outdated):
            return self.flood
        saved = self.searched / max(self.searches, 1) - _READING_WORK  # by each request
        has_paid = self.flooded <= self.read * saved  # as it does not if edits outdate each at once
        self.flood = None
        is_worth_it = self.waiting * saved > _FLOOD_WORK * job.view.topology.size
        if self.searches and has_paid and is_worth_it:
            self.flood = FieldJob(
                DistanceField, job.world, as_set(job.goal), None, job.profile, True
            )
        return self.flood


class RallyJob:
    """Spends its slices on the rally's flood if there is one, and otherwise on its own search."""

    wants_tables = True

    def __init__(self, job: PathJob, rally: Rally) -> None:
        self._job, self._rally, self._estimate = job, rally, job.estimate_work()
        self.result: PathResult | None = None
        self._chunks = 0  # of the flood, if it was this job that finished it

    @property
    def space(self) -> Workspace | None:
        return self._job.space

    @space.setter
    def space(self, space: Workspace | None) -> None:
        self._job.space = space

    @property
    def view(self) -> View:
        return self._job.view

    @view.setter
    def view(self, view: View) -> None:
        self._job.view = view

    @property
    def can_travel(self) -> bool:
        """The flood is shared, so it stays on the game's thread."""
        return self._job.can_travel and not self._flood()

    def advance(self, budget: int) -> int:
        job, rally = self._job, self._rally
        flood = None if job.view.is_lent else self._flood()
        if flood and flood.result is None:
            work = flood.advance(budget)
            rally.flooded += work
            if flood.result is not None:
                self._chunks += flood.release()
            return work
        if flood and flood.result is not None and (path := read_path(flood.result, job.start)):
            self.result, rally.read = path, rally.read + 1
            return _READING_WORK + len(path.nodes) // _STEPS_PER_WORK
        job.result = None
        return self._note(job.advance(budget))

    def set_out(self, guest: Workspace | None, budget: int) -> Workspace | None:
        self._job.result = None
        return self._job.set_out(guest, budget)

    def come_back(self, space: Workspace, outcome: int, work: int) -> int:
        return self._note(self._job.come_back(space, outcome, work))

    def estimate_work(self) -> float:
        return self._job.estimate_work()

    def best_so_far(self) -> PathResult:
        return self._job.best_so_far()

    def release(self) -> int:
        chunks, self._chunks = self._chunks, 0
        return chunks + self._job.release()

    def _flood(self) -> FieldJob[DistanceField] | None:
        is_worth_it = self._estimate > _SHORT and not self._job.space
        return self._rally.flood_for(self._job) if is_worth_it else None

    def _note(self, work: int) -> int:
        self.result = self._job.result
        self._rally.searched += work
        self._rally.searches += bool(self.result)
        return work


def join(rallies: dict[Any, Rally], key: tuple[View, Any]) -> Rally:
    """The one for a view and a goal."""
    rally = rallies.get(key) or rallies.setdefault(key, Rally(rallies, key))
    rally.waiting += 1
    return rally
