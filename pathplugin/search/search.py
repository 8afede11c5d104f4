"""Searches that the caller drives."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from pathplugin.engine.exports import export
from pathplugin.runtime import checks
from pathplugin.runtime.tasks import LONGEST_SLICE, run_to_end
from pathplugin.search.job import PathJob
from pathplugin.search.options import SearchOptions
from pathplugin.search.problem import describe
from pathplugin.search.query import Asker
from pathplugin.search.results import PathResult, PathStatus
from pathplugin.search.rules import BY_ESTIMATE
from pathplugin.topology.numbering import Node, Nodes
from pathplugin.worlds.overlays import OverlaidView
from pathplugin.worlds.world import World


def find_path(world: World, start: Node, goal: Any, **options: Unpack[SearchOptions]) -> PathResult:
    """Run a search to its end.

    `goal` is a node, an `AnyOf` or a `Within`. Repeated calls build the world's tables as they go.
    """
    kind: Any = getattr(world, "path_job", PathJob)
    if kind is not PathJob and not options and (path := kind.at_once(world, start, goal)):
        return path  # type: ignore[no-any-return]
    job: PathJob = kind(world, start, goal, options)
    tables = job.view.tables
    if tables.searched >= tables.due_from:
        job.invest(LONGEST_SLICE)
    while job.result is None:
        job.advance(LONGEST_SLICE)
    job.release()
    if options and isinstance(job.view, OverlaidView):
        job.view.recycle()
    return job.result


@dataclass(frozen=True, eq=False)
class NodeSet:
    """Nodes of a search, shaped like a path's, and what it knows of each."""

    nodes: Nodes
    parents: Nodes
    """The node that each was reached from; the start is its own. After a jump, it is far away."""
    g: NDArray[np.float64]
    """The cost from the start."""
    h: NDArray[np.float64]
    """The estimate of the cost to the goal."""
    f: NDArray[np.float64]
    """`g + heuristic_weight * h`; for greedy search, `h`."""

    def __len__(self) -> int:
        return len(self.nodes)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A search's open and closed nodes, each in order of rising `f`."""

    open: NodeSet
    closed: NodeSet


class Search:
    """One incremental search: stop after any node, and resume later.

    `goal` is a node, an `AnyOf` or a `Within`. The world may be edited between steps.
    """

    _job: PathJob

    def __init__(
        self, world: World, start: Node, goal: Any, **options: Unpack[SearchOptions]
    ) -> None:
        self._job = getattr(world, "path_job", PathJob)(world, start, goal, options)

    def step(self, max_nodes: int | None = None) -> PathStatus:
        """Do at most that much work; with no limit, finish."""
        job = self._job
        left = np.inf if max_nodes is None else checks.whole("max_nodes", max_nodes)
        if job.space is None and job.view.tables.is_due:
            left -= job.invest(int(min(left, 2 * LONGEST_SLICE)) // 2)
        while job.result is None:
            left -= job.advance(int(min(max(left, 1), LONGEST_SLICE)))
            if left <= 0:
                break
        return self.status

    @property
    def status(self) -> PathStatus:
        return self._job.result.status if self._job.result else PathStatus.IN_PROGRESS

    @property
    def result(self) -> PathResult:
        """The path; while in progress, the way to the closest node so far."""
        return self._job.best_so_far()

    def snapshot(self) -> Snapshot:
        """The open and closed nodes, for drawing or debugging."""
        job = self._job
        while job.space is None:
            job.advance(0 if job.view.is_filled else LONGEST_SLICE)  # opens the start, no more
        nodes, parents, g, h, closed = getattr(type(job), "labelled", _labelled)(job)
        rules = job.space.problem.rules
        f = h if rules.order == BY_ESTIMATE else g + rules.weight * h
        order = np.lexsort((h, f.round(9)))
        closed = closed[order]
        return Snapshot(
            *(
                NodeSet(nodes[i], parents[i], g[i], h[i], f[i])
                for i in (order[~closed], order[closed])
            )
        )

    def __del__(self) -> None:
        if hasattr(self, "_job"):
            self._job.release()


def _labelled(job: PathJob) -> tuple[NDArray[Any], ...]:
    """Each node that a search has seen, with its parent, `g`, `h` and whether it is closed."""
    assert job.space
    seen, name = run_to_end(export, job.space), job.world.numbering.nodes
    slots = np.flatnonzero(seen.costs < np.inf)
    nodes, h, closed = seen.nodes(slots), np.empty(len(slots)), np.empty(len(slots), np.bool_)
    describe(job.space.world, job.space.problem, job.space.search, nodes, h, closed)
    if isinstance(job.space.ask, Asker):
        h[:] = [*map(job.space.ask.estimate, nodes.tolist())]
    return name(nodes), name(seen.parents[slots]), seen.costs[slots], h, closed
