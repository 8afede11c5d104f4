"""The results of a batch."""

import functools
from collections.abc import Sequence
from typing import Any, NoReturn, overload

import numpy as np
from numpy.typing import NDArray

from pathplugin.search.answer import COMPLETE
from pathplugin.search.batch import Batch, Row
from pathplugin.search.results import SHORTFALLS, PathResult, as_provisional, frozen
from pathplugin.topology.numbering import Nodes
from pathplugin.worlds.overlays import ViewKey
from pathplugin.worlds.world import World


class Paths(Sequence[PathResult]):
    """One `PathResult` for each start, made as it is read, and arrays of all of them."""

    def __init__(
        self, world: World, key: ViewKey | None, count: int, batches: list[Batch]
    ) -> None:
        self._world, self._key, self._version = world, key, world.views.version
        self._count, self._batches = count, batches
        self._shape = (-1,) if world.is_graph else (-1, world.views.plain.node_length)

    @functools.cached_property
    def costs(self) -> NDArray[np.float64]:
        return frozen(self._rows[0]["cost"].copy())

    @functools.cached_property
    def complete(self) -> NDArray[np.bool_]:
        """Whether each path reaches its goal."""
        return frozen(self._rows[0]["shortfall"] == COMPLETE)

    @functools.cached_property
    def provisional(self) -> NDArray[np.bool_]:
        return frozen(self._rows[0]["is_provisional"].copy())

    @functools.cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Path `i` is `nodes[offsets[i] : offsets[i + 1]]`."""
        return frozen(np.concatenate([[0], self._rows[0]["length"].cumsum(dtype=np.int64)]))

    @functools.cached_property
    def nodes(self) -> Nodes:
        """Every path's nodes, one after another."""
        (rows, owners), nothing = self._rows, np.empty(0, np.int32).reshape(0, *self._shape[1:])
        starts = rows["first"]
        ends = starts + rows["length"]
        # Most rows lie straight after the one before, and are copied together.
        breaks = np.flatnonzero((starts[1:] != ends[:-1]) | (owners[1:] != owners[:-1])) + 1
        runs = zip([0, *breaks], [*breaks, len(rows)], strict=True) if len(rows) else ()
        parts = [self._numbers(owners[a])[starts[a] : ends[b - 1]] for a, b in runs]
        return frozen(np.concatenate([nothing, *parts]))

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> PathResult: ...
    @overload
    def __getitem__(self, index: slice) -> list[PathResult]: ...
    def __getitem__(self, index: int | slice) -> PathResult | list[PathResult]:
        chosen = range(self._count)[index]
        return [*map(self._result, chosen)] if isinstance(chosen, range) else self._result(chosen)

    def __repr__(self) -> str:
        return f"<Paths: {self.complete.sum()} of {self._count} complete>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("Paths cannot be copied or pickled: store its arrays, or list(paths)")

    @functools.cached_property
    def _rows(self) -> tuple[NDArray[Any], NDArray[np.intp]]:
        """Each row, and which batch holds its nodes."""
        rows, owners = Row.zeros(self._count), np.empty(self._count, np.intp)
        for number, batch in enumerate(self._batches):  # a later one replaces an earlier
            done = batch.array("rows")[: batch.done]
            places = done["place"]
            Row.as_bytes(rows)[places], owners[places] = Row.as_bytes(done), number
        return rows, owners

    def _numbers(self, owner: int) -> Nodes:
        batch = self._batches[owner]
        return batch.array("numbers")[: batch.numbers_used].reshape(self._shape)

    def _result(self, index: int) -> PathResult:
        rows, owners = self._rows
        row, owner = Row.from_buffer(Row.as_bytes(rows)[index].data), owners[index]
        nodes = self._numbers(owner)[row.first : row.first + row.length].copy()
        indices = self._batches[owner].array("indices")[row.first_index :]
        links = indices[: row.link_count].astype(np.intp)
        kept = indices[row.link_count :][: row.kept_count].copy() if row.kept_count else None
        reason, world, key = SHORTFALLS[row.shortfall], self._world, self._key
        result = PathResult(
            world, key, reason, nodes, row.cost, row.expanded, links, kept, self._version
        )
        return as_provisional(result) if row.is_provisional else result
