"""The agents that ask a scheduler for paths."""

from typing import Any, Self, Unpack

from numpy.typing import ArrayLike

from pathplugin.runtime import checks
from pathplugin.scheduling.dispatcher import Dispatcher
from pathplugin.scheduling.queue import NOT_PLAIN
from pathplugin.scheduling.rallies import FEWEST_PENDING
from pathplugin.scheduling.requests import Account, Job, PathFuture
from pathplugin.search.batch_job import BatchJob
from pathplugin.search.fields import DistanceField, FieldJob, Reachable
from pathplugin.search.options import FieldOptions, SearchOptions
from pathplugin.search.paths import Paths
from pathplugin.search.results import PathResult
from pathplugin.topology.numbering import Node, Nodes
from pathplugin.traffic.traffic import Traffic
from pathplugin.worlds.profile import Profile

_PRIORITY_RANGE = 1e-6, 1e6  # beyond it, sums of priorities would lose the smaller ones


class Agent:
    """Something that asks for paths; made by `PathScheduler.register`.

    Its requests are independent: none cancels another.
    """

    __slots__ = (
        "__weakref__",
        "_account",
        "_closed",
        "_dispatcher",
        "_priority",
        "_profile",
        "name",
    )

    def __init__(
        self, dispatcher: Dispatcher, name: str | None, priority: float, profile: Profile | None
    ) -> None:
        self.name = name
        self._account, self._dispatcher = Account(dispatcher.queue), dispatcher
        self.priority = priority
        dispatcher.world.views.kept(profile)  # checks it, and lets ticks start on its tables
        self._profile, self._closed = profile, False

    @property
    def priority(self) -> float:
        return self._priority

    @priority.setter
    def priority(self, priority: float) -> None:
        self._priority = checks.positive("priority", priority)
        within_range = min(max(self._priority, _PRIORITY_RANGE[0]), _PRIORITY_RANGE[1])
        self._dispatcher.queue.set_priority(self._account, within_range)

    @property
    def profile(self) -> Profile | None:
        return self._profile

    @property
    def pending(self) -> int:
        """How many of its requests have not settled."""
        return len(self._account.requests)

    def request_path(
        self, start: Node, goal: Any, **options: Unpack[SearchOptions]
    ) -> PathFuture[PathResult]:
        """Queue a search. `goal` is a node, an `AnyOf` or a `Within`."""
        dispatcher = self._dispatcher
        if self._closed or dispatcher.is_closed:
            self._open_dispatcher()
        queue, world, job = dispatcher.queue, dispatcher.world, None
        if options or self._profile is not None or type(goal) not in dispatcher.plain_goals:
            job = dispatcher.path_job(world, start, goal, options, self._profile, True)
            start, goal = NOT_PLAIN, job.goal if type(job.goal) is int else NOT_PLAIN
        else:
            start, goal = world.numbering.index(start), world.numbering.index(goal)
        if options or len(queue.requests) < FEWEST_PENDING:
            return queue.add(self._account, job, start, goal)
        return dispatcher.submit_in_company(self._account, job, start, goal)

    def request_paths(
        self, starts: ArrayLike, goals: Any, **options: Unpack[SearchOptions]
    ) -> PathFuture[Paths]:
        """Queue a `find_paths`, as one request."""
        dispatcher = self._open_dispatcher()
        kind = getattr(dispatcher.world, "batch_job", BatchJob)
        job = kind(dispatcher.world, starts, goals, options, self._profile, True)
        return dispatcher.queue.add(self._account, job)

    def request_field(
        self, goal: Any, *, max_cost: float | None = None, **options: Unpack[FieldOptions]
    ) -> PathFuture[DistanceField]:
        """Queue a `distance_field`."""
        return self._request_flood(DistanceField, goal, max_cost, options)

    def request_reachable(
        self, start: Node, max_cost: float, **options: Unpack[FieldOptions]
    ) -> PathFuture[Reachable]:
        """Queue a `reachable`."""
        return self._request_flood(Reachable, start, max_cost, options)

    def request_step(
        self, traffic: Traffic, positions: ArrayLike, goals: ArrayLike, *, fixed: ArrayLike = ()
    ) -> PathFuture[Nodes]:
        """Queue a `traffic.step`. The traffic takes no other step until this has settled."""
        dispatcher = self._open_dispatcher()
        if not isinstance(traffic, Traffic):
            raise TypeError(f"traffic must be a Traffic, not {type(traffic).__name__}")
        if traffic.world is not dispatcher.world:
            raise ValueError("this traffic is on another world than the scheduler's")
        future = dispatcher.queue.add(self._account, traffic.begin_turn(positions, goals, fixed))
        traffic.wait_for(future)
        return future

    def submit(self, job: Job) -> PathFuture[Any]:
        """For the library's own use: queue a search of another kind."""
        return self._open_dispatcher().queue.add(self._account, job)

    def close(self) -> None:
        """Cancel its requests, and refuse new ones."""
        self._closed, self._profile = True, None
        for request in [*self._account.requests.values()]:
            request.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Agent {self.name!r}>" if self.name else "<Agent>"

    def _request_flood(
        self,
        kind: type[DistanceField | Reachable],
        source: Any,
        max_cost: float | None,
        options: FieldOptions,
    ) -> PathFuture[Any]:
        dispatcher = self._open_dispatcher()
        job = FieldJob(kind, dispatcher.world, source, max_cost, self._profile, True, options)
        return dispatcher.queue.add(self._account, job)

    def _open_dispatcher(self) -> Dispatcher:
        if self._closed or self._dispatcher.is_closed:
            self._dispatcher.check_open()
            raise RuntimeError(f"{self!r} is closed: register a new agent")
        return self._dispatcher
