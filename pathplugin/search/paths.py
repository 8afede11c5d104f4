"""The results of a batch."""

import functools
from collections.abc import Sequence
from typing import Any, NoReturn, overload

import numpy as np
from numpy.typing import NDArray

from pathplugin.search.answer import COMPLETE
from pathplugin.search.batch import Batch, Row, copy_nodes
from pathplugin.search.results import SHORTFALLS, PathResult, as_provisional, frozen
from pathplugin.topology.numbering import Nodes
from pathplugin.worlds.overlays import ViewKey
from pathplugin.worlds.world import World


class Paths(Sequence[PathResult]):
    """One `PathResult` for each start, made as it is read, and arrays of all of them."""

    def __init__(self, world: World, key: ViewKey | None, count: int, batches: list[Batch]) -> None:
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
        (rows, owners), batches = self._rows, self._batches
        if len(batches) == 1 and not rows["is_provisional"].any():  # then none has been cut
            return frozen(self._numbers(0))
        size = self._world.views.plain.node_length
        nodes, offsets = np.empty(self.offsets[-1] * size, np.int32), self.offsets
        for number, batch in enumerate(batches):
            copy_nodes(batch, number, owners, offsets, size, nodes)
        return frozen(nodes.reshape(self._shape))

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
    def _rows(self) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """Each row, and which batch holds its nodes."""
        owners = np.zeros(self._count, np.int64)
        if len(self._batches) == 1:
            return self._batches[0].array("rows")[: self._count], owners
        rows = Row.zeros(self._count)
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
